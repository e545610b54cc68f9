package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
)

// Turn answers a message. The message is stored before the model is called, and
// each step before the next begins, so a turn that fails loses nothing.
func (s *Session) Turn(ctx context.Context, m Message, emit func(Event)) (Reply, error) {
	m, err := m.withImages(s.Runtime.Store)
	if err != nil {
		return Reply{}, err
	}
	events := newEmitter(emit)
	if answered := s.Pausing.Answered; answered != nil {
		m = m.afterAnswer(*answered)
	} else if !m.Stateless {
		if err := resetIfDue(ctx, s, events); err != nil {
			return Reply{}, err
		}
	}
	t := newTurn(s, m, events)
	err = t.run(ctx, t.answerWithHooks)
	return *t.reply, err
}

// A turn is the loop of model and tools for one message. Its parts do the rest.
type turn struct {
	session *Session
	message Message
	reply   *Reply
	events  *emitter
	state   *tool.State
	history workspaces.History

	transcript transcript
	planner    *planner
	stepper    *stepper
	compactor  compactor
	tools      toolCaller
	output     outputWriter
	children   *children
	steerer    *steerer
	loops      *loopDetector
}

func newTurn(s *Session, m Message, events *emitter) *turn {
	t := &turn{session: s, message: m, reply: new(Reply), events: events, state: new(tool.State), transcript: transcriptOf(s)}
	t.history, t.state.Background = s.Workspace().History(s.Conversation), backgroundForTools(s)
	t.tools = toolCaller{events: events, history: t.history}
	t.output = outputWriter{events: events, reply: t.reply, forModel: s.depth > 0}
	t.loops = newLoopDetector(s.Agent.LoopDetection)
	t.children = &children{parent: s, events: events, reply: t.reply}
	t.planner = &planner{session: s, events: events}
	t.planner.input = planInput{
		mode: promptMode(s), message: m, state: t.state, warn: events.warn,
		sessions: &sessionTools{session: s, planner: t.planner, children: t.children},
	}
	t.steerer = &steerer{source: m.Steering, planner: t.planner, events: events}
	requests := &requester{planner: t.planner, events: events, reply: t.reply, showThinking: s.Reasoning() != "off"}
	t.compactor = compactor{planner: t.planner, requester: requests, tools: t.tools, transcript: t.transcript, events: events}
	t.stepper = &stepper{
		planner: t.planner, requester: requests, compactor: t.compactor, output: t.output, transcript: t.transcript, events: events,
	}
	return t
}

// plan returns the current plan, which a fallback or a compaction replaces.
func (t *turn) plan() *plan { return t.planner.plan }

// run prepares the turn, does work under the time limit, and leaves nothing running.
func (t *turn) run(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := t.withTimeLimit(withAllowance(ctx, t.session, t.message))
	defer cancel()
	defer func() {
		t.events.warn(t.state.Close(ctx)...)
		t.reply.Notices = t.state.Notices()
	}()

	t.openJournal()
	if err := t.session.Workspace().Sweeper().Sweep(); err != nil {
		t.events.warn("the workspace was not cleared of temporary files: " + err.Error())
	}

	err := t.planner.start(ctx)
	if err == nil {
		err = work(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		accountForTimeout(ctx, t)
	}
	if t.children.cancelAll() { // A failed turn stores what its child runs did, for the next turn to see.
		reportErr := t.reportChildren(context.WithoutCancel(ctx))
		err = cmp.Or(err, reportErr)
	}
	if len(t.reply.Calls) > 0 { // The owner is to hear now of a limit that the last call reached. The next call gets any error.
		_ = allowanceOf(ctx).admit(ctx, t.session)
	}
	t.reply.Model, t.reply.FileFaults = t.planner.model, t.planner.fileFaults
	if passedOn := t.session.depth > 0 || t.message.Tag != ""; passedOn && t.plan() != nil {
		t.reply.Outside = t.plan().run.MarkAnswer(ctx, t.reply.Text())
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// openJournal sets where the turn's changes to files are recorded. A sub-agent uses its parent's
// journal, so that one undo takes back a turn with all that it delegated.
func (t *turn) openJournal() {
	s := t.session
	if s.parent != nil && s.Audience.Key.Kind == policy.Subagent {
		t.state.Journal = s.parent.Journal
		return
	}
	unattended := s.isolated() || t.message.Tag == CronTag
	t.state.Journal = t.history.Journal(unattended, t.message.Ticket)
}

func (t *turn) withTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(t.message.Timeout, t.session.Agent.Timeout)
	setting := "--timeout or agents.defaults.timeoutSeconds"
	if t.session.depth > 0 && t.message.Timeout > 0 {
		setting = "runTimeoutSeconds"
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("the turn ran out of time after %v; %s allows more", limit, setting))
}
