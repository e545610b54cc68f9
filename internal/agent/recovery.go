package agent

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A recovery decides what follows each failure of the provider within one step.
type recovery struct {
	stepper   *stepper
	rejection rejection
	// shrunk says that the step has had its one compaction.
	shrunk bool
}

// handle returns nil if something has changed, so that the step can be tried again.
func (r *recovery) handle(ctx context.Context, failure *llm.Error, request llm.Request, size int) error {
	s, w := r.stepper, r.stepper.transcript.window()
	if failure.Kind != llm.Rejected && failure.Kind != llm.Overflow {
		return s.fallBack(ctx, failure)
	}
	var err error
	tooLong := looksTooLong(failure, w, request, size, s.planner.plan.model.ContextWindow)
	switch {
	case failure.Kind == llm.Overflow || tooLong && failure.Blame == llm.BlameBytes:
		err = r.overflowed(ctx, failure, size)
	case failure.Blame == llm.BlameForm:
		err = s.fallBack(ctx, failure)
		if err != nil {
			err = markRejected(w, err)
		}
	case tooLong:
		compacted, _ := r.shrink(ctx, size) // If the summary fails too, the first failure says more.
		if !compacted {
			err = r.rejection.handle(failure)
		}
	default:
		err = r.rejection.handle(failure)
	}
	if err != nil {
		return errors.Join(err, s.transcript.commit(ctx)) // The next turn must know what to leave out.
	}
	return nil
}

// overflowed compacts the conversation. If the request is too long even so, it goes to the next model. If there
// is none, what is new in it is withheld, so that the next message can be answered.
func (r *recovery) overflowed(ctx context.Context, failure error, size int) error {
	compacted, err := r.shrink(ctx, size)
	if compacted || err != nil {
		return err
	}
	s, m := r.stepper, r.stepper.planner.plan.model
	temporary := s.planner.temporary
	err = s.fallBack(ctx, fmt.Errorf("%s refused about %d tokens as too long, though its window is taken to be %d; "+
		"set its contextWindow in models.providers to the real size (%w)", m.Ref(), size, m.ContextWindow, failure))
	if err == nil || temporary { // What one turn's model cannot take, the usual one may.
		return err
	}
	return fmt.Errorf("%w; %s will not be sent again", err, withholdUnaccepted(s.transcript.window(), s.opening, true))
}

// shrink compacts to well under a size that the provider refused, and to less if the request for the summary is too long as well.
func (r *recovery) shrink(ctx context.Context, size int) (compacted bool, err error) {
	const tries = 3
	s := r.stepper
	if r.shrunk || s.planner.temporary {
		return false, nil
	}
	r.shrunk = true
	limit := min(s.planner.plan.draft.Budget.Input(), s.transcript.window().State.Cache.Corrected(size)*3/4)
	for range tries {
		compacted, err = s.compactor.compact(ctx, window.Overflowed, limit, "")
		failure, fromProvider := errors.AsType[*llm.Error](err)
		if !fromProvider || failure.Kind != llm.Overflow && failure.Blame != llm.BlameBytes {
			break
		}
		limit /= 2
	}
	return compacted, err
}

// looksTooLong reports whether a rejected request of an estimated size has probably overflowed, though the provider did not say so.
func looksTooLong(failure *llm.Error, w *window.Window, request llm.Request, size, contextWindow int) bool {
	const smallestWindow = 8192
	switch failure.Blame {
	case llm.BlameBytes:
		return !slices.ContainsFunc(request.Messages, func(m llm.Message) bool { return len(m.Images) > 0 })
	case llm.BlameContent, llm.BlameForm:
		return false
	}
	// A server's real window is often less than is assumed, and is nearly always a power of two.
	tokens, accepted := w.State.Cache.Corrected(size), w.State.Cache.Input
	passedPowerOfTwo := accepted > 0 && tokens >= smallestWindow && bits.Len(uint(tokens)) > bits.Len(uint(accepted))
	return (tokens >= contextWindow/2 || passedPowerOfTwo) && !slices.ContainsFunc(unacceptedEntries(w), hasImages)
}
