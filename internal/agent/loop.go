package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// loop has the model take steps until it has answered. The turn began with the entry opening.
func (t *turn) loop(ctx context.Context, opening int64) error {
	t.stepper.opening = opening
	allowed, empties := allowanceOf(ctx), 0
	for purpose := store.Reply; ; purpose = store.Step {
		switch verdict := t.loops.verdict; {
		case mustPause(ctx, t.session):
			return pause(ctx, t)
		case verdict != "":
			return stopEarly(ctx, t, "your calls bring nothing new", fmt.Errorf("%w, as %s", ErrUnfinished, verdict))
		case !allowed.takeStep(t.session):
			return stopEarly(ctx, t, "it has used all of its steps", allowed.outOfSteps(t.session))
		}
		answer, size, err := t.step(ctx, purpose)
		if err != nil {
			return err
		}
		done := false
		switch {
		case answer.Stop == llm.Refused:
			done = true
		case len(answer.Message.Calls) > 0 || answer.Stop == llm.Paused:
			empties, err = 0, t.runTools(ctx, answer, size)
		case t.children.pending():
			err = t.reportChildren(ctx)
		case isEmpty(answer.Message, t.message):
			empties++
			done = !retryEmpty(ctx, t, answer.Stop, empties)
		default:
			done = true
		}
		if done {
			t.finish(answer)
		}
		if done || err != nil {
			return err
		}
	}
}

// step adds any message that has come since the last step, and gets the model's next one.
func (t *turn) step(ctx context.Context, purpose store.Purpose) (_ llm.Response, size int, err error) {
	steered, err := t.steerer.take(ctx)
	if err != nil {
		return llm.Response{}, 0, err
	}
	if steered { // The user may well have asked for a call to be made again.
		t.loops = newLoopDetector(t.session.Agent.LoopDetection)
	}
	return t.stepper.step(ctx, purpose)
}

// runTools answers each call of a message that followed a request of the given size.
func (t *turn) runTools(ctx context.Context, answer llm.Response, size int) error {
	p, w, m := t.plan(), t.transcript.window(), answer.Message
	size += window.Estimate(llm.Request{Messages: []llm.Message{m}})
	maxTokens := w.Room(p.draft.Budget.Input()).PerResult(size, len(m.Calls))
	t.loops.beginStep(answer.Stop)
	if t.session.Interim != nil {
		t.session.Interim(ctx, t.reply.Outputs)
	}
	for _, call := range m.Calls {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if mustPause(ctx, t.session) {
			w.Append(skipped(call, approval.ErrWaiting.Error()), t.session.now())
			continue
		}
		if t.steerer.waiting(ctx) {
			w.Append(skipped(call, skippedForSteer), t.session.now())
			continue
		}
		t.events.emit(ToolCall{ID: call.ID, Name: call.Name, Arguments: p.run.Mask(call.Arguments)})
		began := time.Now()
		result, event := t.tools.call(ctx, p.run, p.tools, call, maxTokens)
		failed := result.Failed || event.Outcome == store.Failed
		result.Text += t.loops.observe(tool.Unwrap(call), result, failed, time.Since(began))
		t.reply.Tools = append(t.reply.Tools, event)
		t.state.Annotate(w.Append(result, t.session.now()))
		if err := t.transcript.commit(ctx, event); err != nil {
			return err
		}
		t.events.emit(ToolResult{ID: call.ID, Name: call.Name, Text: result.Text, Failed: result.Failed})
	}
	return nil
}

// reportChildren waits for the child runs, and puts their outcomes to the model as one message.
func (t *turn) reportChildren(ctx context.Context) error {
	draft := t.plan().draft
	outcomes, mark := t.children.collectAll(ctx, draft.Budget.Input()/8)
	t.transcript.window().Begin(draft, window.Input{Tag: reportTag, Text: outcomes}, t.session.now())
	t.transcript.mark(mark)
	return errors.Join(t.transcript.commit(ctx), ctx.Err())
}

// finish records how the last message ended, and tells the owner of an ending that its text does not show.
func (t *turn) finish(answer llm.Response) {
	t.reply.Stop, t.reply.Empty = answer.Stop, isEmpty(answer.Message, t.message)
	switch {
	case answer.Stop == llm.Cut && t.reply.Empty:
		t.events.warn("the model spent all of its output limit on reasoning; lower /think, or raise maxTokens")
	case answer.Stop == llm.Cut:
		t.events.warn("the reply was cut off at the model's output limit; ask it to go on, or raise maxTokens")
	case answer.Stop == llm.Refused:
		t.reply.Refusal = answer.Refusal
		t.events.warn(t.reply.DescribeRefusal())
	case t.reply.Empty:
		t.events.warn("the model gave an empty reply")
	}
}
