package doctor

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
)

// A Trial is one real exchange with a model or a chat account. The causes of what failed are among a report's findings.
type Trial struct {
	Subject string `json:"subject"`
	Steps   []Step `json:"steps"`
	// Tokens are those of a model's requests and answers, and Cost their price in US dollars if that is known.
	Tokens int      `json:"tokens,omitempty"`
	Cost   *float64 `json:"cost,omitempty"`
}

// A Step is one thing that a trial tested.
type Step struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail,omitempty"`
}

// An Outcome says how a step went.
type Outcome string

// The outcomes.
const (
	Passed    Outcome = "ok"
	Failed    Outcome = "failed"
	Unsettled Outcome = "unknown" // it could not be tried, or its result shows nothing either way
)

func (t *Trial) record(name string, outcome Outcome, detail string) {
	t.Steps = append(t.Steps, Step{Name: name, Outcome: outcome, Detail: detail})
}

// Live adds to a report one small real exchange with each chat account, and with each model of the session's agent or of
// all agents. It spends money, and records that. Each trial is passed to show as soon as it is over.
func Live(ctx context.Context, s *agent.Session, allAgents bool, r Report, show func(Trial)) Report {
	rt, found := s.Runtime, newCollector(s.Runtime.Mask)
	for _, f := range r.Findings { // A trial may meet a fault that is known already.
		found.seen[f.identity()] = true
	}
	trials := []Trial{}
	finish := func(t Trial) {
		for i := range t.Steps {
			t.Steps[i].Detail = rt.Mask(t.Steps[i].Detail)
		}
		if ctx.Err() == nil {
			trials = append(trials, t)
			show(t)
		}
	}
	for _, use := range modelsInUse(s, allAgents) {
		finish((&modelTrial{collector: found, rt: rt, modelUse: use}).run(ctx))
	}
	for _, account := range channel.Accounts(rt.Config, slog.New(slog.DiscardHandler)) {
		finish((&channelTrial{collector: found, cfg: rt.Config, account: account}).run(ctx))
	}
	r = newReport(slices.Concat(r.Findings, found.findings))
	r.Trials = trials
	return r
}

// A modelUse is a model as an agent would call it.
type modelUse struct {
	agent config.Agent
	ref   config.ModelRef
	// gravity is that of its failure: Skipped if it is only ever a fallback, as turns go on without it, and else Broken.
	gravity Kind
}

// modelsInUse lists each model once for each key that it is called with.
func modelsInUse(s *agent.Session, allAgents bool) (uses []modelUse) {
	cfg, places := s.Runtime.Config, map[string]int{}
	add := func(a config.Agent, ref config.ModelRef, gravity Kind) {
		// The trial reports a key that is missing.
		key, _ := cfg.Credentials.Find(a, ref.Provider, s.Runtime.Now(), provider.KeyVariables(ref.Provider)...)
		id := ref.String() + " " + key.Source
		place, listed := places[id]
		switch {
		case !listed:
			places[id], uses = len(uses), append(uses, modelUse{a, ref, gravity})
		case gravity == Broken:
			uses[place].gravity = Broken
		}
	}
	if picked, err := s.Models(""); err == nil {
		add(s.Agent, picked[0], Broken)
	}
	for _, id := range cfg.Agents.IDs() {
		a, err := cfg.Agents.Get(id)
		if err != nil || !allAgents && id != s.Agent.ID { // A faulty agent has a finding of its own.
			continue
		}
		add(a, a.Model, Broken)
		for _, ref := range a.Fallbacks {
			add(a, ref, Skipped)
		}
		for _, ref := range backgroundModels(cfg, a) {
			add(a, ref, Broken)
		}
	}
	return uses
}

// backgroundModels returns those that an agent names for its heartbeats and sub-agents.
func backgroundModels(cfg *config.Config, a config.Agent) (refs []config.ModelRef) {
	for _, name := range []string{a.Heartbeat.Value.Model, a.Subagents.Value.Model} {
		// A name that does not resolve is unset, or was reported with the config.
		if ref, err := cfg.Models.Resolve(name); err == nil {
			refs = append(refs, ref)
		}
	}
	return refs
}

// splitAdvice divides a service's failure, written as "cause; fix", at its first semicolon outside brackets.
// The fix is "" if there is none.
func splitAdvice(text string) (cause, fix string) {
	depth := 0
	for i, r := range text {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case depth == 0 && strings.HasPrefix(text[i:], "; "):
			return text[:i], text[i+2:]
		}
	}
	return text, ""
}
