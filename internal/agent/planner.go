package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/llm"
)

// A planner holds a turn's plan. It makes another when the turn moves to a fallback model, or the files have changed.
type planner struct {
	session *Session
	input   planInput
	events  *emitter

	plan   *plan
	client models.Client
	// untried models are described only when their turn comes, since that may ask a server.
	untried []config.ModelRef
	// temporary says that the model answers for this turn only, so that it must not shrink the conversation to its size.
	temporary bool
	// model is the latest model that could be connected to.
	model llm.Model
	// fileFaults becomes [Reply.FileFaults].
	fileFaults map[string]string
}

// start plans for the first model that can be used.
func (p *planner) start(ctx context.Context) error {
	s, picked := p.session, p.input.message.Model
	refs, err := s.Models(picked)
	if err != nil {
		return err
	}
	p.untried, p.temporary = refs, picked != ""
	return p.useNext(ctx)
}

// fallBack moves to the next model, or returns the failure if there is none.
func (p *planner) fallBack(ctx context.Context, failure error) error {
	if len(p.untried) == 0 {
		return failure
	}
	p.events.warn(fmt.Sprintf("%v; falling back to %s", failure, p.untried[0]))
	p.temporary = true
	return p.useNext(ctx)
}

// useNext takes the first untried model that can be called, and has room for the message.
func (p *planner) useNext(ctx context.Context) error {
	m := p.session.Runtime.Models.Describe(p.session.Agent, p.untried[0])
	p.untried = p.untried[1:]
	err := p.use(ctx, m)
	_, ofWorkspace := errors.AsType[workspaces.Error](err) // Another model would fail on that too.
	if err == nil || ofWorkspace {
		return err
	}
	return p.fallBack(ctx, err)
}

func (p *planner) use(ctx context.Context, m models.Model) (err error) {
	s, message := p.session, p.input.message
	p.client, err = s.Runtime.Models.Connect(s.Agent, m)
	if err != nil {
		return err
	}
	if client, ok := p.client.(models.Preconnector); ok {
		client.Preconnect()
	}
	created, err := s.Workspace().Ensure(ctx)
	if err != nil {
		return err
	}
	if created {
		p.events.emit(Progress{"created a workspace in " + s.Agent.Workspace})
	}
	p.model = m.Model
	if err := p.load(ctx, m); err != nil {
		return err
	}
	if m.Warning != "" {
		p.events.warn(m.Warning)
	}
	if len(message.Images) > 0 && !m.Images {
		p.events.warn(m.Ref() + ` is taken to read only text, so the image is left out; ` +
			`if it can see, give it input: ["text", "image"] in models.providers`)
	}
	return p.plan.draft.Check(message.forModel())
}

// load reads the files as they are now, and plans for a model.
func (p *planner) load(ctx context.Context, m models.Model) error {
	s := p.session
	sources, err := s.Workspace().Load(ctx, s.reader())
	if err != nil {
		return err
	}
	p.plan = newPlan(s, sources, m, p.input)
	p.plan.draft.Interval, p.plan.draft.Renews = s.Routine.Interval, mayRenew(ctx, s, p.client, p.plan.draft)
	if err := p.plan.run.Env.Prepare(); err != nil {
		p.events.warn("the sandbox has no working directory: " + err.Error())
	}
	p.events.warn(sources.Warnings...)
	p.events.warn(p.plan.warnings()...)
	if !p.temporary {
		p.fileFaults = sources.FileFaults(p.plan.draft.Prompt)
	}
	return nil
}
