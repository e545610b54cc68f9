package agent

import (
	"context"
	"fmt"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// A plan is all that follows from the sources and the choice of a model. A turn
// and a preview make theirs with the same code, so what is shown is what is sent.
type plan struct {
	session *Session
	sources workspaces.Sources
	model   models.Model
	run     *tool.Run
	tools   *tool.Set
	catalog []prompt.Skill
	draft   window.Draft
}

// planInput is what a plan takes from its turn. A preview leaves all but the mode empty.
type planInput struct {
	mode     prompt.Mode
	message  Message
	state    *tool.State
	sessions tool.Sessions
	warn     func(...string)
}

func newPlan(s *Session, src workspaces.Sources, m models.Model, in planInput) *plan {
	p := &plan{session: s, sources: src, model: m}
	p.run = newRun(p, in)
	sources := s.Runtime.Tools
	if m.NoTools {
		sources = nil
	}
	p.tools = tool.Gather(p.run, sources...)
	if p.tools.Has("read") {
		p.catalog = src.Catalog(in.message.Skill, s.Audience.Shared)
		for i := range p.catalog {
			p.catalog[i].Location = p.run.Env.Access.Show(p.catalog[i].Location)
		}
	}
	p.draft = window.Draft{
		Model:     m.Model,
		Retention: window.Retention(m.Params.CacheRetention),
		Thinking:  thinkingLevel(s, m, in.message.Thinking),
		Budget:    window.Budget{Window: m.ContextWindow, Reserve: s.Agent.Compaction.ReserveTokens},
		Tools:     p.tools.Definitions(),
		NoFolding: !s.Agent.Compaction.Fold || s.isolated(),
		OwnWords:  p.run.OwnWords,
	}
	p.draft = p.draft.Build(promptParams(p, in.mode))
	return p
}

// newRun settles the policy and the execution environment, which the tools are then made for.
func newRun(p *plan, in planInput) *tool.Run {
	s, rt, src := p.session, p.session.Runtime, p.sources
	rules := policy.New(rt.Config, s.Agent, s.Audience, p.model.Name)
	rules.Elevate(s.Elevated(), in.message.Tag == "")
	env := execenv.New(execenv.Params{
		Config: rt.Config, Agent: s.Agent, Policy: rules, Home: rt.Home, Self: rt.Self,
		Files: src.Files, Skills: src.Usable(in.message.Skill), Docs: src.Docs, Code: src.Hooks.Code,
		Instructions: src.Instructions, Mask: rt.Mask, Warn: in.warn, LockFiles: s.Workspace().Sweeper().LockForWrite,
		Grants: granterOf(s, in.state), Exposure: &in.state.Exposure, JobTexts: tool.JobTexts(rt.Store),
		Servers: in.state.Background.Servers,
	})
	if setting := env.ClosedBy(); setting != "" {
		rules.Withhold("exec", setting)
	}
	if s.isolated() { // The gateway tool acts on a user's request, and an isolated run has no user.
		rules.Withhold("gateway", "the rule for heartbeats and isolated jobs")
	}
	run := &tool.Run{
		Config: rt.Config, Store: rt.Store, Now: s.now, Mask: rt.Mask,
		Agent: s.Agent, Conversation: s.Conversation, Policy: rules, Env: env,
		Isolated: s.isolated(), Heartbeat: s.files == workspaces.HeartbeatFiles, Ask: s.Asker,
		State: in.state, Turn: p,
	}
	env.Tell, env.Warn = run.Tell, run.Warn(in.warn)
	if mayStartChildren(s) {
		run.Sessions = in.sessions
	}
	return run
}

// Prompt is part of [tool.Turn], as are the next four.
func (p *plan) Prompt() prompt.Prompt { return p.draft.Prompt }

func (p *plan) Skills() []prompt.Skill { return p.catalog }

func (p *plan) Status() tool.Status {
	return statusCard(p.session, p.draft, p.session.Conversation.Window.Request())
}

func (p *plan) Charge(ctx context.Context, call store.Call) error {
	call.Account = allowanceOf(ctx).account(p.session)
	return p.session.Runtime.Store.Apply(context.WithoutCancel(ctx), store.Charge(call))
}

func (p *plan) RecordApproval(ctx context.Context, name, input, reason string) error {
	return p.run.Store.Commit(ctx, p.run.Conversation, auditEvent(p.run, name, input, store.Approved, reason))
}

// warnings tells the owner which files, skills and tools the model does not get.
func (p *plan) warnings() (warnings []string) {
	built := p.draft.Prompt
	for _, f := range built.Files {
		if f.Cut != nil {
			warnings = append(warnings, workspaces.DescribeCut(f))
		}
	}
	if built.Catalog.Omitted > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d skills do not fit in the prompt, so the model must look them up; "+
			"`chela skills list` names them",
			built.Catalog.Omitted, len(p.catalog)))
	}
	warnings = append(warnings, p.run.Policy.Typos(p.tools.Known())...)
	if p.run.Policy.Unenforced != "" {
		warnings = append(warnings, "exec is off: "+p.run.Policy.Unenforced)
	}
	return append(warnings, p.run.Faults...)
}
