// Package doctor finds what is lost, broken, cut, skipped, unsupported, unsafe or costly
// in an agent's setup, and says how to mend each. It looks at the request that a turn
// would send, and at the stored state. It changes nothing, and
// only [Live] calls a model or a chat service.
package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/report"
)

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

// quickLimit is how long a quick check waits for the database's pages, and for a sandbox.
const quickLimit = 2 * time.Second

// limit returns the context for a check that can take long.
func (s Surroundings) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.Quick {
		return context.WithTimeout(ctx, quickLimit)
	}
	return context.WithCancel(ctx)
}

// Check examines the session's agent. It runs the agent:bootstrap hooks, as a preview does.
func Check(ctx context.Context, s *agent.Session, around Surroundings) Report {
	r, _ := CheckWithPreview(ctx, s, around)
	return r
}

// CheckWithPreview is [Check], and also returns the preview that it examined. That is zero if a finding says why there is none.
func CheckWithPreview(ctx context.Context, s *agent.Session, around Surroundings) (Report, agent.Preview) {
	// The common checks wait for the database, and the dry run for files, hooks and the container, so they run side by side.
	var common commonResults
	done := make(chan error, 1)
	go func() {
		done <- panics.Catch(func() error {
			common = checkCommon(ctx, s.Runtime, s.Agent.Zone, around)
			return nil
		})
	}()
	run := newDryRun(ctx, s, func() error { return around.probe(ctx) })
	if bug := <-done; bug != nil {
		return CannotStart(bug), run.preview
	}
	return common.report(common.checkAgent(ctx, s, run)), run.preview
}

// A dryRun is what an agent's next turn would meet.
type dryRun struct {
	preview agent.Preview
	err     error // why there is no preview
	// containerFault is why its commands cannot be contained, if they are meant to be.
	containerFault error
}

// newDryRun calls probe only for an agent whose commands are meant to be contained.
func newDryRun(ctx context.Context, s *agent.Session, probe func() error) dryRun {
	preview, err := s.Preview(ctx, "")
	run := dryRun{preview: preview, err: err}
	if err == nil && preview.Policy.Permits("exec").Allowed && preview.Env.ContainsByDefault().Allowed {
		run.containerFault = probe()
	}
	return run
}

// CheckAll is [Check] for the session's agent and each other in the config. Once ctx ends, it starts on no other.
// No turn may use the session's config meanwhile.
func CheckAll(ctx context.Context, s *agent.Session, around Surroundings) Report {
	rt := s.Runtime
	common := checkCommon(ctx, rt, s.Agent.Zone, around)
	thaw := rt.Config.Secrets.FreezePaths()
	defer thaw()
	probe := sync.OnceValue(func() error { return around.probe(ctx) })
	others := slices.DeleteFunc(rt.Config.Agents.IDs(), func(id string) bool { return id == s.Agent.ID })
	merged := agentFindings{agents: len(others) + 1, places: map[identity]int{}}
	for _, id := range append([]string{s.Agent.ID}, others...) {
		session, err := rt.Peek(ctx, agent.Address{Agent: id})
		if err != nil {
			merged.add(id, Finding{Kind: Broken, Subject: "the agent", Problem: rt.Mask(err.Error()), Fix: "mend what this names"})
		} else {
			merged.add(id, common.checkAgent(ctx, session, newDryRun(ctx, session, probe))...)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return common.report(merged.findings)
}

// CannotStart reports the fault, in the config or the database, that left no session to check.
func CannotStart(err error) Report {
	if _, ofStore := errors.AsType[*store.Error](err); ofStore {
		return Report{Findings: []Finding{storeFinding(err)}}
	}
	const fix = "mend what this names; nothing else can be checked until then"
	return Report{Findings: []Finding{{Kind: Broken, Subject: "chela", Problem: err.Error(), Fix: fix}}}
}

// agentFindings merges those of several agents. Each finding is listed once, with the agents that have it unless all do.
type agentFindings struct {
	agents   int
	findings []Finding
	places   map[identity]int // in findings
}

func (a *agentFindings) add(agentID string, found ...Finding) {
	for _, f := range found {
		if _, known := a.places[f.identity()]; !known {
			a.places[f.identity()] = len(a.findings)
			a.findings = append(a.findings, f)
		}
		merged := &a.findings[a.places[f.identity()]]
		merged.Agents = append(merged.Agents, agentID)
		if len(merged.Agents) == a.agents {
			merged.Agents = nil
		}
	}
}

// commonResults hold what was found of the things that all agents have in common.
type commonResults struct {
	around Surroundings
	// In a report, the agents' findings come between these two, if they are equally grave.
	ofKeys, ofRest []Finding
	enabledJobs    map[string][]cron.Job // by agent
}

// checkCommon gives times in a zone.
func checkCommon(ctx context.Context, rt *agent.Runtime, zone *time.Location, around Surroundings) commonResults {
	keys := configChecker{newCollector(rt.Mask), rt.Config}
	keys.features(len(around.Channels) > 0)
	keys.keys()
	keys.drift()

	rest := configChecker{newCollector(rt.Mask), rt.Config}
	rest.servers(rt.Version)
	rest.secretFiles()
	rest.webhooks()
	rest.gateway(around.GatewayFault)
	rest.channels(around.Channels)
	rest.pairings(rt.Now())
	state := stateChecker{collector: rest.collector, cfg: rt.Config, store: rt.Store, now: rt.Now(), zone: zone}
	enabledJobs := state.check(ctx, around)
	return commonResults{around: around, ofKeys: keys.findings, ofRest: rest.findings, enabledJobs: enabledJobs}
}

func (r commonResults) checkAgent(ctx context.Context, s *agent.Session, run dryRun) []Finding {
	rt := s.Runtime
	c := agentChecker{collector: newCollector(rt.Mask), cfg: rt.Config, agent: s.Agent}
	c.models(s, rt.Models)
	c.hooks(s.Hooks())
	checkVoice(c.collector, s)
	checkBrowser(c.collector, rt.Config)
	c.budget(ctx, rt)
	preview, err := run.preview, run.err
	switch {
	case err != nil && errors.Is(rt.Workspaces.Check(ctx, s.Agent.Workspace), workspaces.ErrGone):
		c.addError(Broken, "the workspace", err.Error(), "put it back")
	case err != nil:
		c.add(Broken, "the prompt", err.Error(), "mend what this names; `chela prompt` then shows the result")
	default:
		request := requestChecker{agentChecker: c}
		request.check(preview, r.ofKeys)
		c.jobNeeds(ctx, rt.Store, preview, r.enabledJobs[s.Agent.ID])
		c.container(run.containerFault)
		c.retiredPrograms(ctx, preview.Env, rt.Store)
	}
	limited, cancel := r.around.limit(ctx)
	defer cancel()
	c.sandbox(limited)
	c.heartbeats(s.Workspace(), s.Audience.Shared)
	return c.findings
}

func (r commonResults) report(ofAgents []Finding) Report {
	return newReport(slices.Concat(r.ofKeys, ofAgents, r.ofRest))
}
