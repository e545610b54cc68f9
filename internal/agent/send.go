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

// send makes a request of the estimated size, again if the failure may pass.
// Only replies and steps are shown to the user.
func (t *turn) send(ctx context.Context, purpose store.Purpose, request llm.Request, size int) (llm.Response, store.Call, error) {
	t.configure(&request, size)
	for attempt := 1; ; attempt++ {
		call := store.Call{At: t.Now(), Purpose: t.recorded(purpose), Model: t.model.Ref()}
		answer, err := t.attempt(ctx, purpose, request)
		t.reply.Usage = t.reply.Usage.Add(answer.Usage)
		if err == nil {
			call.Usage, call.LongWrite = answer.Usage, request.Cache.TTL == llm.LongTTL && t.draft.MarksCache()
			call.Cost = t.model.cost(call.Usage, call.LongWrite)
			t.reply.Calls = append(t.reply.Calls, call)
			return answer, call, nil
		}
		if ctx.Err() != nil {
			return answer, call, err
		}
		t.emit(Event{Kind: Restart})
		if !t.waitToRetry(ctx, err, attempt) {
			return llm.Response{}, call, cmp.Or(ctx.Err(), err)
		}
	}
}

// configure adds the settings that have no bearing on the prefix.
func (t *turn) configure(request *llm.Request, size int) {
	request.MaxTokens = t.maxTokens(t.window().Corrected(size))
	request.Temperature = t.model.params.Temperature
	if t.model.Reasoning {
		request.Thinking, request.ShowThinking = t.draft.Thinking, t.Reasoning() != "off"
	}
	if request.Cache.TTL > 0 {
		sum := sha256.Sum256([]byte(t.Conversation.Key)) // the key can hold a phone number
		request.Cache.Key = hex.EncodeToString(sum[:16])
	}
}

// maxTokens returns the output to allow after a request of about that size.
func (t *turn) maxTokens(size int) int {
	budget := t.draft.Budget
	half := (budget.Window - budget.Input()) / 2
	wanted := cmp.Or(t.model.params.MaxTokens, min(t.model.MaxTokens, defaultMaxTokens))
	left := budget.Window - size - min(size/10, half) // the size is an estimate
	if left < wanted && t.model.Reasoning {
		left = min(left, half) // a thinking budget follows this, and each change of one loses the cache
	}
	return min(wanted, max(left, leastMaxTokens))
}

// attempt makes a request once. What the filter holds back of a failed one is dropped.
func (t *turn) attempt(ctx context.Context, purpose store.Purpose, request llm.Request) (llm.Response, error) {
	if purpose == store.Notes || purpose == store.Summary {
		return t.client.Stream(ctx, request, func(llm.Delta) {})
	}
	shown := &stream{turn: t, whole: t.thinksUnmarked()}
	answer, err := t.client.Stream(ctx, request, shown.write)
	if err == nil || ctx.Err() != nil {
		shown.close()
	}
	return answer, err
}

// waitToRetry reports whether another attempt is worth making, once it is time for it.
func (t *turn) waitToRetry(ctx context.Context, err error, attempt int) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return false
	}
	wait := firstBackoff << (attempt - 1)
	wait = cmp.Or(failure.RetryAfter, wait-rand.N(wait/4))
	switch {
	case failure.Kind == llm.Unreachable && attempt == 1: // a server may be restarting; one that is down should be named soon
	case failure.Kind == llm.Transient && attempt < maxAttempts && wait <= longestWait:
		t.emit(Event{Progress, fmt.Sprintf("%v; trying again", failure)})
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
