package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

const (
	maxAttempts  = 4
	firstBackoff = 500 * time.Millisecond
	// A provider that asks for a longer wait than this is out of service, as far as a turn goes.
	longestWait = time.Minute

	// defaultMaxTokens is far above any chat reply; providers count the allowance against rate limits.
	defaultMaxTokens = 32_000
	leastMaxTokens   = 64
)

// A requester sends a turn's requests to the model of its plan, and counts their cost.
type requester struct {
	planner *planner
	events  *emitter
	reply   *Reply
	// showThinking says that the user asked to see the model's reasoning.
	showThinking bool
}

// send makes a request of the estimated size, and retries it if the failure may be transient. Only replies and steps are shown
// to the user.
func (r *requester) send(ctx context.Context, purpose store.Purpose, request llm.Request, size int) (llm.Response, store.Call, error) {
	p, allowed := r.planner.plan, allowanceOf(ctx)
	r.configure(&request, size)
	if purpose == store.Reply {
		r.reply.Renewals = renewalsBeforeTurn(ctx, p.session)
	}
	for attempt := 1; ; attempt++ {
		call := store.Call{At: p.session.Runtime.Now(), Purpose: purpose, Model: p.model.Ref(), Account: allowed.account(p.session)}
		if err := allowed.admit(ctx, p.session); err != nil {
			return llm.Response{}, call, err
		}
		if p.run.Heartbeat {
			call.Purpose = store.Heartbeat
		}
		answer, err := r.attempt(ctx, purpose, request)
		r.reply.Usage = r.reply.Usage.Add(answer.Usage)
		if err == nil {
			call.Usage, call.LongWrite = answer.Usage, answer.Usage.LongWrite > 0
			call.Cost, call.Flex = p.model.Cost(answer), answer.Flex
			r.reply.Calls = append(r.reply.Calls, call)
			return answer, call, nil
		}
		if err := chargeFailure(ctx, p, call, answer); err != nil {
			r.events.warn("a failed call was not counted against the budget: " + err.Error())
		}
		if ctx.Err() != nil {
			return answer, call, err
		}
		r.events.emit(MessageRestart{})
		if !r.waitToRetry(ctx, err, attempt) {
			if ctx.Err() != nil {
				err = ctx.Err()
			}
			return llm.Response{}, call, err
		}
	}
}

// configure adds the settings that do not affect the cached prefix.
func (r *requester) configure(request *llm.Request, size int) {
	p := r.planner.plan
	request.MaxTokens = outputLimit(p, p.run.Conversation.Window.State.Cache.Corrected(size))
	request.Temperature = p.model.Params.Temperature
	if p.model.Reasoning {
		request.Thinking, request.ShowThinking = p.draft.Thinking, r.showThinking
	}
	if request.Cache.TTL > 0 {
		request.Cache.Key = cacheKey(p.session)
	}
	request.Flex = p.session.Routine.CanWait
}

// cacheKey is the same for the conversations of an agent and an audience, since a provider may keep the caches of different keys apart.
func cacheKey(s *Session) string {
	sum := sha256.Sum256(fmt.Append(nil, s.Agent.ID, " ", s.Audience.Shared))
	return hex.EncodeToString(sum[:16])
}

// outputLimit returns the output to allow after a request of about that size.
func outputLimit(p *plan, size int) int {
	budget := p.draft.Budget
	half := (budget.Window - budget.Input()) / 2
	wanted := cmp.Or(p.model.Params.MaxTokens, min(p.model.MaxTokens, defaultMaxTokens))
	left := budget.Window - size - min(size/10, half) // the size is an estimate
	if left < wanted && p.model.Reasoning {
		left = min(left, half) // a thinking budget follows this, and each change of one loses the cache
	}
	return min(wanted, max(left, leastMaxTokens))
}

// attempt makes a request once, and repairs the calls in its answer. What the filter holds back of a failed one is dropped.
func (r *requester) attempt(ctx context.Context, purpose store.Purpose, request llm.Request) (llm.Response, error) {
	if purpose == store.Summary {
		return r.planner.client.Stream(ctx, request, func(provider.Delta) {})
	}
	p := r.planner.plan
	finder := p.tools.Finder(request)
	shown := &stream{events: r.events, showThinking: r.showThinking, filter: reply.Filter{Finder: finder}}
	shown.whole = thinksUnmarked(r.planner.session.Conversation.Window.Entries)
	if purpose == store.Notes {
		shown.events = newEmitter(func(Event) {})
	}
	answer, err := r.planner.client.Stream(ctx, request, shown.write)
	if err == nil || ctx.Err() != nil {
		shown.close()
	}
	text, written := reply.SplitCalls(finder, answer.Message.Text)
	answer.Message.Text = text
	if err == nil {
		answer.Message.Calls = p.tools.Repair(ctx, p.model.Model, request, answer, written)
	}
	return answer, err
}

// waitToRetry reports whether another attempt is worth making, once it is time for it.
func (r *requester) waitToRetry(ctx context.Context, err error, attempt int) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return false
	}
	wait := firstBackoff << (attempt - 1)
	wait = cmp.Or(failure.RetryAfter, wait-rand.N(wait/4))
	switch {
	case failure.Kind == llm.Unreachable && attempt == 1:
		// One retry covers a server that is restarting. One that is down should be reported soon.
	case failure.Kind == llm.Transient && attempt < maxAttempts && wait <= longestWait:
		r.events.emit(Progress{fmt.Sprintf("%v; trying again", failure)})
	default:
		return false
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
