// Package doctor finds what is broken, cut, skipped, unsupported, unsafe or
// costly in an agent's setup, and says how to mend each. It looks at the request
// that a turn would send; it calls no model and changes nothing.
package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/report"
)

// A Kind says what is the matter.
type Kind string

// The kinds of finding.
const (
	Broken      Kind = "broken"      // something that is switched on cannot work
	Unsafe      Kind = "unsafe"      // a guard is off, or a secret is exposed
	Cut         Kind = "cut"         // the model gets only part of it
	Skipped     Kind = "skipped"     // the model gets none of it, or a setting is passed over
	Unsupported Kind = "unsupported" // chela has no such feature
	Costly      Kind = "costly"
)

// Kinds are in the order of a report, the gravest first.
var Kinds = []Kind{Broken, Unsafe, Cut, Skipped, Unsupported, Costly}

// A Finding is one matter. Its texts are plain, with commands in backquotes, and hold no secret.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject"` // a file, a config key, a skill, a model…
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
	// Agents are those that it concerns, if not all that were checked.
	Agents []string `json:"agents,omitempty"`
}

func (f Finding) same(other Finding) bool {
	return f.Kind == other.Kind && f.Subject == other.Subject && f.Problem == other.Problem && f.Fix == other.Fix
}

// Title is the subject, with the agents that it is limited to.
func (f Finding) Title() string {
	if len(f.Agents) == 0 {
		return f.Subject
	}
	return f.Subject + " (agent " + strings.Join(f.Agents, ", ") + ")"
}

// A Report is the outcome of a check.
type Report struct {
	OK       bool      `json:"ok"` // nothing is Broken
	Findings []Finding `json:"findings"`
}

// Surroundings are what only the caller knows.
type Surroundings struct {
	// Channels are as a running gateway has them. One that is off with no Problem only waits for a gateway.
	Channels []report.Channel
	// GatewayFault is why a gateway could not start with this config.
	GatewayFault error
}

// Check examines the session's agent. It runs the agent:bootstrap hooks, as a preview does.
func Check(ctx context.Context, s *agent.Session, around Surroundings) Report {
	return newReport(append(examineAgent(ctx, s), examineRest(s, around)...))
}

// CheckAll is [Check] for the session's agent and each other in the config. Once ctx ends, it starts on no other.
func CheckAll(ctx context.Context, s *agent.Session, around Surroundings) Report {
	others := slices.DeleteFunc(s.Config.AgentIDs(), func(id string) bool { return id == s.Agent.ID })
	var findings []Finding
	for _, id := range append([]string{s.Agent.ID}, others...) {
		var found []Finding
		if one, err := s.Peek(ctx, agent.Address{Agent: id}); err != nil {
			found = []Finding{{Kind: Broken, Subject: "the agent", Problem: s.Mask(err.Error()), Fix: "mend what this names"}}
		} else {
			found = examineAgent(ctx, one)
		}
		for _, f := range found {
			i := slices.IndexFunc(findings, f.same)
			if i < 0 {
				i, findings = len(findings), append(findings, f)
			}
			if findings[i].Agents = append(findings[i].Agents, id); len(findings[i].Agents) > len(others) {
				findings[i].Agents = nil
			}
		}
		if ctx.Err() != nil {
			break
		}
	}
	return newReport(append(findings, examineRest(s, around)...))
}

func examineAgent(ctx context.Context, s *agent.Session) []Finding {
	e := &exam{Session: s}
	e.keys()
	e.models()
	e.hooks()
	if preview, err := s.Preview(ctx, ""); err != nil {
		e.add(Broken, "the prompt", err.Error(), "mend what this names; `chela prompt` then shows the result")
	} else {
		e.request(preview)
	}
	e.sandbox(ctx)
	e.heartbeats()
	return e.findings
}

// examineRest looks at what all agents share.
func examineRest(s *agent.Session, around Surroundings) []Finding {
	e := &exam{Session: s}
	e.servers()
	e.secretFiles()
	e.gateway(around.GatewayFault)
	e.channels(around.Channels)
	return e.findings
}

func newReport(findings []Finding) Report {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind))
	})
	broken := len(findings) > 0 && findings[0].Kind == Broken
	return Report{OK: !broken, Findings: append([]Finding{}, findings...)}
}

// CannotStart reports the fault, in the config or the database, that left no session to check.
func CannotStart(err error) Report {
	return Report{Findings: []Finding{{Kind: Broken, Subject: "chela", Problem: err.Error(), Fix: "mend what this names; nothing else can be checked until then"}}}
}

type exam struct {
	*agent.Session
	findings []Finding
	// warnings are those of a turn that no finding covers yet.
	warnings []string
}

func (e *exam) add(kind Kind, subject, problem, fix string) {
	f := Finding{Kind: kind, Subject: e.Mask(subject), Problem: e.Mask(problem), Fix: e.Mask(fix)}
	if !slices.ContainsFunc(e.findings, f.same) {
		e.findings = append(e.findings, f)
	}
}

// key names the place where a change of the agent's setting takes effect.
func (e *exam) key(dotPath string) string { return e.Config.AgentKey(e.Agent, dotPath) }

// request leaves no warning of a turn unreported, also those that it has no particular fix for.
func (e *exam) request(p agent.Preview) {
	e.warnings = slices.Clone(p.Warnings)
	e.drift()
	e.files(p)
	e.skills(p)
	e.window(p)
	e.guards(p)
	e.costs(p)
	for _, warning := range e.warnings {
		if slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Kind == Broken && strings.Contains(warning, f.Problem) }) {
			continue
		}
		subject, problem, found := strings.Cut(warning, ": ")
		if !found {
			subject, problem = "the agent", warning
		}
		e.add(Skipped, subject, strings.TrimPrefix(problem, "skipped: "), "mend or remove it; every turn warns of it until then")
	}
}

// explain takes the first warning with a prefix, and returns the rest of it.
func (e *exam) explain(prefix string) string {
	for i, warning := range e.warnings {
		if rest, found := strings.CutPrefix(warning, prefix); found {
			e.warnings = slices.Delete(e.warnings, i, i+1)
			return rest
		}
	}
	return ""
}

// addError reports an error of the form "cause: fix" or "cause; fix" where the
// fix starts with one of chela's usual verbs, and else gives the fallback.
func (e *exam) addError(kind Kind, subject, text, fallback string) {
	for i := 0; i+2 < len(text); i++ {
		verb, _, _ := strings.Cut(text[i+2:], " ")
		if (text[i:i+2] == ": " || text[i:i+2] == "; ") && slices.Contains([]string{"set", "use", "remove", "shorten", "write", "install"}, verb) {
			e.add(kind, subject, text[:i], text[i+2:])
			return
		}
	}
	e.add(kind, subject, text, fallback)
}
