package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// ask gets the model's next message and stores it. On the way it makes room, or
// moves to a fallback, as it must. It also returns the request's estimated size.
func (t *turn) ask(ctx context.Context, purpose store.Purpose) (llm.Response, int, error) {
	w, overflowed := t.window(), false
	for {
		request, size, err := t.requestThatFits(ctx)
		var answer llm.Response
		if err == nil {
			answer, err = t.step(ctx, purpose, request, size)
		}
		failure, fromProvider := errors.AsType[*llm.Error](err)
		switch {
		case !fromProvider:
			return answer, size, err
		case failure.Kind == llm.Rejected:
			if w.State.Cause == window.AfterRejection {
				err = fmt.Errorf("%w; if the fault is in the history, /new starts afresh", err)
			}
			w.State.Suspect = true
			return answer, size, errors.Join(err, t.Save(ctx))
		case failure.Kind == llm.Overflow:
			err, overflowed = t.recoverFromOverflow(ctx, failure, size, overflowed), true
		default:
			err = t.fallBack(ctx, failure)
		}
		if err != nil {
			return answer, size, err
		}
	}
}

// step sends a request of the conversation, and stores what comes of it.
func (t *turn) step(ctx context.Context, purpose store.Purpose, request llm.Request, size int) (llm.Response, error) {
	answer, call, err := t.send(ctx, purpose, request, size)
	if err != nil {
		if ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrSuspended) { // the user has seen this much
			err = errors.Join(err, t.record(ctx, llm.Message{Text: answer.Message.Text}))
		}
		return answer, err
	}
	seen := t.window().Observe(t.draft, size, call.At, call.Usage)
	if call.Cause, call.Diff = seen.Cause, seen.Diff; seen.Truncated {
		t.warnOfTruncation(call.Usage.Input(), size)
	}
	if len(answer.Message.Calls) > 0 {
		t.files.observe(t.plan, t.window(), request)
	}
	return answer, t.record(ctx, answer.Message, call)
}

func (t *turn) warnOfTruncation(counted, estimated int) {
	sign := fmt.Sprintf("the server counted %d tokens of about %d sent", counted, estimated)
	if counted >= estimated*9/10 { // within the estimate's error, so the sign was that the count stalled
		sign = fmt.Sprintf("the request grew, but the server's count of it (%d tokens) did not", counted)
	}
	t.warn(fmt.Sprintf("%s, so it seems to drop part of the prompt in silence; "+
		"give it a larger context (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size), or set contextWindow for %s to the size that it really has",
		sign, t.model.Ref()))
}

func (t *turn) requestThatFits(ctx context.Context) (llm.Request, int, error) {
	w := t.window()
	request := w.Request()
	size := window.Estimate(request)
	if !w.Full(t.draft.Budget, size) {
		return request, size, nil
	}
	var err error
	switch {
	case t.standIn:
		t.warn(t.model.Ref() + " has too small a window for this conversation, so it sees only the latest turns")
		w.Squeeze(t.draft)
		request = w.Trim(w.Request(), t.draft.Budget.Input())
		w.State.Cause = "trimmed for a smaller window"
	case w.Squeeze(t.draft):
		request = w.Request()
	default:
		_, err = t.compact(ctx, window.NearLimit, t.draft.Budget.Input(), "")
		request = w.Request()
	}
	return request, window.Estimate(request), err
}

// recoverFromOverflow compacts to well under the size that the provider refused. It gets one try.
func (t *turn) recoverFromOverflow(ctx context.Context, failure error, size int, again bool) error {
	if !again && !t.standIn {
		limit := min(t.draft.Budget.Input(), t.window().Corrected(size)*3/4)
		if compacted, err := t.compact(ctx, window.Overflowed, limit, ""); compacted || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s refused about %d tokens as too long, though its window is taken to be %d; set its contextWindow in models.providers to the real size (%w)",
		t.model.Ref(), size, t.model.ContextWindow, failure)
}
