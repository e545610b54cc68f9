package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A stepper gets the model's next message, and compacts the conversation or falls back to another model if it must.
type stepper struct {
	planner    *planner
	requester  *requester
	compactor  compactor
	output     outputWriter
	transcript transcript
	events     *emitter
	// before is the window as the turn found it.
	before window.Window
	// opening is the entry with which the turn began.
	opening int64
}

// step gets the model's next message and stores it. It also returns the request's estimated size.
func (s *stepper) step(ctx context.Context, purpose store.Purpose) (llm.Response, int, error) {
	if err := s.compactor.foldIfOverdue(ctx); err != nil {
		return llm.Response{}, 0, err
	}
	recovery := recovery{stepper: s, rejection: rejection{window: s.transcript.window(), opening: s.opening}}
	for {
		request, size, err := s.requestThatFits(ctx)
		var answer llm.Response
		if err == nil {
			answer, err = s.attempt(ctx, purpose, request, size)
		}
		if err == nil && recovery.rejection.retried {
			s.planner.plan.run.Tell(ctx, recovery.rejection.finding)
		}
		failure, fromProvider := errors.AsType[*llm.Error](err)
		if !fromProvider {
			return answer, size, err
		}
		if err := recovery.handle(ctx, failure, request, size); err != nil {
			return answer, size, err
		}
	}
}

// attempt sends a request of the conversation, and stores what comes of it.
func (s *stepper) attempt(ctx context.Context, purpose store.Purpose, request llm.Request, size int) (llm.Response, error) {
	answer, call, err := s.requester.send(ctx, purpose, request, size)
	if err != nil {
		if ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrSuspended) { // the user has seen this much
			err = errors.Join(err, s.record(ctx, llm.Message{Text: answer.Message.Text}))
		}
		return answer, err
	}
	p := s.planner.plan
	observed := s.transcript.window().Observe(p.draft, size, call.At, call.Usage)
	call.Cause, call.Diff, call.Spared = observed.Cause, observed.Diff, observed.Spared
	if observed.Truncated {
		s.warnOfTruncation(call.Usage.Input(), size)
	}
	if len(answer.Message.Calls) > 0 {
		p.run.Observe(request)
	}
	if answer.Stop == llm.Refused {
		return answer, s.recordRefusal(ctx, answer.Message, call)
	}
	return answer, s.record(ctx, answer.Message, call)
}

// recordRefusal is record for a refused message. It withholds the whole turn in the same commit, as refusals go on while that is sent.
func (s *stepper) recordRefusal(ctx context.Context, m llm.Message, call store.Call) error {
	w := s.transcript.window()
	turn := window.Withheld{First: s.opening, Last: w.State.Last}
	if !m.IsBlank() {
		turn.Last++
	}
	w.Withhold(turn)
	w.State.Cause = "a refused turn was left out"
	return s.record(ctx, m, call)
}

func (s *stepper) warnOfTruncation(counted, estimated int) {
	sign := fmt.Sprintf("the server counted %d tokens of about %d sent", counted, estimated)
	if counted >= estimated*9/10 { // within the estimate's error, so the sign was that the count stalled
		sign = fmt.Sprintf("the request grew, but the server's count of it (%d tokens) did not", counted)
	}
	s.events.warn(fmt.Sprintf("%s, so it seems to drop part of the prompt in silence; "+
		"give it a larger context (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size), "+
		"or set contextWindow for %s to the size that it really has",
		sign, s.planner.plan.model.Ref()))
}

// requestThatFits returns the next request and its estimated size, after pruning or compacting if the window is full.
func (s *stepper) requestThatFits(ctx context.Context) (llm.Request, int, error) {
	w, p := s.transcript.window(), s.planner.plan
	request := w.Request()
	size := window.Estimate(request)
	if !w.Room(p.draft.Budget.Input()).Full(size) {
		return request, size, nil
	}
	pruned := w.Prune(p.draft)
	var err error
	switch {
	case s.planner.temporary:
		s.events.warn(p.model.Ref() + " has too small a window for this conversation, so it sees only the latest turns")
		request = w.View().Trim(w.Request(), p.draft.Budget.Input())
		w.State.Cause = "trimmed for a smaller window"
	case pruned:
		request = w.Request()
	default:
		_, err = s.compactor.compact(ctx, window.NearLimit, p.draft.Budget.Input(), "")
		request = w.Request()
	}
	return request, window.Estimate(request), err
}

// fallBack moves a turn that has begun to the next model, if there is one.
func (s *stepper) fallBack(ctx context.Context, failure error) error {
	if err := s.planner.fallBack(ctx, failure); err != nil {
		return err
	}
	w, draft := s.transcript.window(), s.planner.plan.draft
	w.Rewind(s.before, draft)
	w.Sync(draft, s.transcript.now())
	return nil
}

// record adds the model's message to the transcript and the reply.
func (s *stepper) record(ctx context.Context, m llm.Message, records ...store.Record) error {
	s.output.add(ctx, s.planner.plan.run, m)
	m.Role = llm.Assistant
	if !m.IsBlank() {
		s.transcript.window().Append(m, s.transcript.now())
	}
	scheduleIdleWork(s.planner.plan)
	return s.transcript.commit(ctx, records...)
}
