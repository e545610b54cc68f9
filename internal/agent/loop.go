package agent

import (
	"context"
	"errors"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// loop has the model take steps until it has answered.
func (t *turn) loop(ctx context.Context) error {
	purpose, retried := store.Reply, false
	for {
		if mustPause(ctx, t.session) {
			return pause(ctx, t)
		}
		if err := allowanceOf(ctx).takeStep(t.session); err != nil {
			return err
		}
		answer, size, err := t.stepper.step(ctx, purpose)
		if err != nil {
			return err
		}
		switch {
		case len(answer.Message.Calls) > 0 || answer.Stop == llm.Paused:
			err = t.runTools(ctx, answer.Message, size)
		case t.children.pending():
			err = t.reportChildren(ctx)
		case !retried && answer.Stop != llm.Cut && answer.Stop != llm.Refused && isEmpty(answer.Message, t.message):
			retried = true
			t.transcript.appendTagged(retryTag, retryRequest(t.reply.Tools))
		default:
			t.finish(answer)
			return nil
		}
		if err != nil {
			return err
		}
		purpose = store.Step
	}
}

// runTools answers each call of a message that followed a request of the given size.
func (t *turn) runTools(ctx context.Context, m llm.Message, size int) error {
	p, w := t.plan(), t.transcript.window()
	size += window.Estimate(llm.Request{Messages: []llm.Message{m}})
	maxTokens := w.ResultRoom(p.draft.Budget, size, len(m.Calls))
	for _, call := range m.Calls {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if mustPause(ctx, t.session) {
			w.Append(notRun(call), t.session.now())
			continue
		}
		t.events.emit(ToolCall{ID: call.ID, Name: call.Name, Arguments: p.run.Mask(call.Arguments)})
		result, event := t.tools.call(ctx, p.run, p.tools, call, maxTokens)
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
	case answer.Stop == llm.Cut:
		t.events.warn("the reply was cut off at the model's output limit; ask it to go on, or raise maxTokens")
	case answer.Stop == llm.Refused:
		t.events.warn("the provider refused to answer")
	case t.reply.Empty:
		t.events.warn("the model gave an empty reply")
	}
}
