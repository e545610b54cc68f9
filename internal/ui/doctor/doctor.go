// Package doctor finds what is lost, broken, cut, skipped, unsupported, unsafe or costly
// in an agent's setup, and says how to mend each. It looks at the request that a turn
// would send, and at the stored state; it calls no model and changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/report"
)

// A Kind says what is the matter.
type Kind string

// The kinds of finding.
const (
	Broken      Kind = "broken"      // something that is switched on cannot work
	Lost        Kind = "lost"        // it worked in OpenClaw, and chela does without it
	Unsafe      Kind = "unsafe"      // a guard is off, or a secret is exposed
	Cut         Kind = "cut"         // the model gets only part of it
	Skipped     Kind = "skipped"     // the model gets none of it, or a setting is passed over
	Unsupported Kind = "unsupported" // chela does not read the setting
	Costly      Kind = "costly"
)

// Kinds are in the order of a report, the gravest first. What a switch from OpenClaw loses comes before all else.
var Kinds = []Kind{Broken, Lost, Unsafe, Cut, Skipped, Unsupported, Costly}

// A Finding is one matter. Its texts are plain, with commands in backquotes, and hold no secret.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject"` // a file, a config key, a skill, a model…
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
	// Agents are those that it concerns, if not all that were checked.
	Agents []string `json:"agents,omitempty"`
	// Keys are all the config keys that it is about, where Problem names only some.
	Keys []string `json:"keys,omitempty"`

	isLoss bool
}

// An identity is the same for findings that say the same.
type identity struct {
	kind                  Kind
	subject, problem, fix string
}

func (f Finding) identity() identity { return identity{f.Kind, f.Subject, f.Problem, f.Fix} }

func (f Finding) rank() int {
	if f.isLoss {
		return slices.Index(Kinds, f.Kind) - len(Kinds)
	}
	return slices.Index(Kinds, f.Kind)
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

// Gravest returns the report with only what is broken or lost.
func (r Report) Gravest() Report {
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Kind != Broken && f.Kind != Lost })
	return r
}

// Surroundings are what only the caller knows.
type Surroundings struct {
	// Channels are as a running gateway has them. One that is off with no Problem only waits for a gateway.
	Channels []report.Channel
	// GatewayFault is why a gateway could not start with this config.
	GatewayFault error
	// GatewayRuns says that one does on this machine, and GatewayProblem why it takes no messages, if it does not.
	GatewayRuns    bool
	GatewayProblem string
	// Quick bounds the checks that can take long, and leaves out those of OpenClaw's own state.
	Quick bool
}

// limit returns the context for a check that can take long.
func (s Surroundings) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.Quick {
		return context.WithTimeout(ctx, quickLimit)
	}
	return context.WithCancel(ctx)
}

// Check examines the session's agent. It runs the agent:bootstrap hooks, as a preview does.
func Check(ctx context.Context, s *agent.Session, around Surroundings) Report {
	c := examineShared(ctx, s, around)
	return c.report(c.examineAgent(ctx, s))
}

// CheckAll is [Check] for the session's agent and each other in the config. Once ctx ends, it starts on no other.
// No turn may use the session's config meanwhile.
func CheckAll(ctx context.Context, s *agent.Session, around Surroundings) Report {
	c := examineShared(ctx, s, around)
	thaw := s.Runtime.Config.Secrets.FreezePaths()
	defer thaw()
	others := slices.DeleteFunc(s.Runtime.Config.Agents.IDs(), func(id string) bool { return id == s.Agent.ID })
	var findings []Finding
	places := map[identity]int{}
	for _, id := range append([]string{s.Agent.ID}, others...) {
		var found []Finding
		if one, err := s.Runtime.Peek(ctx, agent.Address{Agent: id}); err != nil {
			found = []Finding{{Kind: Broken, Subject: "the agent", Problem: s.Runtime.Mask(err.Error()), Fix: "mend what this names"}}
		} else {
			found = c.examineAgent(ctx, one)
		}
		for _, f := range found {
			i, known := places[f.identity()]
			if !known {
				i, findings = len(findings), append(findings, f)
				places[f.identity()] = i
			}
			findings[i].Agents = append(findings[i].Agents, id)
			if len(findings[i].Agents) > len(others) {
				findings[i].Agents = nil
			}
		}
		if ctx.Err() != nil {
			break
		}
	}
	return c.report(findings)
}

// A checkup holds what was found of the things that all agents share.
type checkup struct {
	around            Surroundings
	ofConfig, ofState []Finding
	untriedJobs       map[string][]cron.Job // by agent
}

func (c checkup) examineAgent(ctx context.Context, s *agent.Session) []Finding {
	e := &exam{session: s}
	e.models()
	e.hooks()
	switch preview, err := s.Preview(ctx, ""); {
	case err != nil && errors.Is(s.Runtime.Workspaces.Check(ctx, s.Agent.Workspace), workspaces.ErrGone):
		e.addError(Broken, "the workspace", err.Error(), "put it back")
	case err != nil:
		e.add(Broken, "the prompt", err.Error(), "mend what this names; `chela prompt` then shows the result")
	default:
		e.request(preview, c.ofConfig)
		e.jobCommands(preview, c.untriedJobs[s.Agent.ID])
	}
	limited, cancel := c.around.limit(ctx)
	defer cancel()
	e.sandbox(limited)
	e.heartbeats()
	return e.findings
}

func examineShared(ctx context.Context, s *agent.Session, around Surroundings) checkup {
	e := &exam{session: s}
	e.features(len(around.Channels) > 0)
	e.keys()
	e.drift()
	c := checkup{around: around, ofConfig: e.findings}

	e = &exam{session: s}
	e.servers()
	e.secretFiles()
	e.gateway(around.GatewayFault)
	e.channels(around.Channels)
	e.pairings()
	if e.database(ctx, around) {
		gatewayRuns := around.GatewayRuns || e.gatewayRunsElsewhere(ctx)
		jobs := e.schedules(ctx, gatewayRuns)
		if !around.Quick {
			jobs = append(jobs, e.pendingJobs(ctx)...)
		}
		c.untriedJobs = e.jobsByAgent(jobs)
		e.backlogs(ctx, gatewayRuns)
		e.problems(ctx, gatewayRuns)
	}
	c.ofState = e.findings
	return c
}

func (c checkup) report(ofAgents []Finding) Report {
	findings := slices.Concat(c.ofConfig, ofAgents, c.ofState)
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.rank(), b.rank()) })
	broken := slices.ContainsFunc(findings, func(f Finding) bool { return f.Kind == Broken })
	return Report{OK: !broken, Findings: append([]Finding{}, findings...)}
}

// CannotStart reports the fault, in the config or the database, that left no session to check.
func CannotStart(err error) Report {
	if _, ofStore := errors.AsType[*store.Error](err); ofStore {
		return Report{Findings: []Finding{storeFinding(err)}}
	}
	const fix = "mend what this names; nothing else can be checked until then"
	return Report{Findings: []Finding{{Kind: Broken, Subject: "chela", Problem: err.Error(), Fix: fix}}}
}

type exam struct {
	session  *agent.Session
	findings []Finding
	seen     map[identity]bool
	// warnings are those of a turn that no finding covers yet.
	warnings []string
}

func (e *exam) add(kind Kind, subject, problem, fix string) {
	e.put(Finding{Kind: kind, Subject: subject, Problem: problem, Fix: fix})
}

// put masks a finding's secrets, and adds it unless it is a repeat.
func (e *exam) put(f Finding) {
	f.Subject, f.Problem, f.Fix = e.session.Runtime.Mask(f.Subject), e.session.Runtime.Mask(f.Problem), e.session.Runtime.Mask(f.Fix)
	if e.seen == nil {
		e.seen = map[identity]bool{}
	}
	if !e.seen[f.identity()] {
		e.seen[f.identity()] = true
		e.findings = append(e.findings, f)
	}
}

// key names the place where a change of the agent's setting takes effect.
func (e *exam) key(dotPath string) string {
	return e.session.Runtime.Config.Agents.SettingKey(e.session.Agent.ID, dotPath)
}

// request leaves no warning of a turn unreported, by it or among the known findings, also those that it has no particular fix for.
func (e *exam) request(p agent.Preview, known []Finding) {
	e.warnings = slices.DeleteFunc(slices.Clone(p.Warnings), e.session.Runtime.Config.IsDriftWarning) // which all agents share
	e.files(p)
	e.skills(p)
	e.window(p)
	e.guards(p)
	e.costs(p)
	for _, warning := range e.warnings {
		covers := func(f Finding) bool { return f.Kind == Broken && strings.Contains(warning, f.Problem) }
		if slices.ContainsFunc(known, covers) || slices.ContainsFunc(e.findings, covers) {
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
	verbs := []string{"set", "use", "remove", "shorten", "write", "install", "put"}
	for i := 0; i+2 < len(text); i++ {
		verb, _, _ := strings.Cut(text[i+2:], " ")
		if (text[i:i+2] == ": " || text[i:i+2] == "; ") && slices.Contains(verbs, verb) {
			e.add(kind, subject, text[:i], text[i+2:])
			return
		}
	}
	e.add(kind, subject, text, fallback)
}
