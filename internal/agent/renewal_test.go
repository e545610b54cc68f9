package agent_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

func (client) Renews(llm.Thinking) bool { return true }

// runIdleWork does what is due, as a tick does, and returns the renewals that it sent.
func (r *rig) runIdleWork(script ...move) (renewals []llm.Request) {
	r.t.Helper()
	ctx, before := r.t.Context(), len(r.requests)
	r.script, r.events = script, nil
	own := r.address
	r.address.SessionID = "elsewhere" // The work needs the lock of the rig's own conversation.
	r.check(r.with(ctx, func(s *agent.Session) error {
		rt := s.Runtime
		r.address = own
		ids, err := rt.Store.IdleConversations().Due(ctx, r.now)
		for _, id := range ids {
			err = errors.Join(err, agent.DoIdleWork(ctx, rt, id, r.emit))
		}
		tick, _ := store.Ticks{}.Add(r.now)
		return errors.Join(err, rt.Store.Apply(ctx, tick))
	}))
	return slices.DeleteFunc(slices.Clone(r.requests[before:]), func(request llm.Request) bool { return !request.Renewal })
}

// renewalDue returns a rig whose messages have come 90 minutes apart, at the time of a renewal.
func renewalDue(t *testing.T) *rig {
	r := newRig(t, t.TempDir())
	r.configure(200_000, "compaction: {fold: false}")
	r.write("MEMORY.md", prose(330))
	r.model = func(request llm.Request) (answer llm.Response, _ error) {
		answer.Usage.CacheWrite = window.Estimate(request)
		if request.Renewal || len(r.requests) > 1 && r.requests[len(r.requests)-2].Renewal {
			answer.Usage = llm.Usage{CacheRead: window.Estimate(request)}
		}
		if !request.Renewal {
			answer.Message = says("OK.").Message
		}
		return answer, nil
	}
	for range 8 {
		r.runIdleWork()
		r.wait(32 * time.Minute)
		r.send("Hi.")
		r.wait(58 * time.Minute)
	}
	return r
}

func TestARenewalKeepsThePrefixThroughAPause(t *testing.T) {
	r := renewalDue(t)
	turn := r.last()
	renewals := r.runIdleWork()
	if len(renewals) != 1 {
		t.Fatalf("%d renewals were sent", len(renewals))
	}
	sent := renewals[0]
	stable := len(sent.Messages) - 1
	if sent.System != turn.System || sent.Thinking != turn.Thinking || sent.Cache != turn.Cache ||
		!sent.Messages[stable-1].Breakpoint || !reflect.DeepEqual(sent.Messages[:stable], turn.Messages[:stable]) {
		t.Errorf("the renewal is not the stable prefix of the last request:\n%s", transcript(sent))
	}
	if len(r.runIdleWork()) > 0 {
		t.Error("it was sent twice")
	}
	r.wait(32 * time.Minute)
	if r.send("Again."); r.lastCause() != "" {
		t.Errorf("the next turn missed: %s", r.lastCause())
	}
}

func TestAFailedTrialEndsRenewalsForGood(t *testing.T) {
	for name, trial := range map[string]move{
		"missed the cache": answers(llm.Response{Usage: llm.Usage{CacheWrite: 9000}}),
		"returned output":  answers(llm.Response{Usage: llm.Usage{CacheRead: 9000, Output: 1}}),
		"was refused": func(context.Context, llm.Request) (llm.Response, error) {
			return llm.Response{}, &llm.Error{Kind: llm.Rejected, Message: "max_tokens must be positive"}
		},
	} {
		r := renewalDue(t)
		if r.runIdleWork(trial); !r.warned(name) {
			t.Errorf("%s: events %v", name, r.events)
		}
		for range 3 {
			r.wait(32 * time.Minute)
			r.send("Hi.")
			r.wait(58 * time.Minute)
			if len(r.runIdleWork()) > 0 {
				t.Fatalf("%s: there was another", name)
			}
		}
	}
}

func TestAnOverloadedProviderIsAskedAgainWhileTheCacheLasts(t *testing.T) {
	overloaded := func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{}, &llm.Error{Kind: llm.Transient, Message: "overloaded"}
	}
	r, tries := renewalDue(t), 0
	for range 10 {
		tries += len(r.runIdleWork(overloaded))
		r.wait(50 * time.Second)
	}
	if tries != 3 {
		t.Errorf("%d tries in the cache's last two minutes", tries)
	}
}

func TestNoRenewalIsSentForAPrefixThatWillNotBeUsed(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"late":          func(r *rig) { r.wait(5 * time.Minute) },
		"another model": func(r *rig) { r.configure(200_000, `model: "test/spare"`) },
		"turned off":    func(r *rig) { r.configure(200_000, `models: {"test/main": {params: {cacheRetention: "short"}}}`) },
		"/new": func(r *rig) {
			r.check(r.with(t.Context(), func(s *agent.Session) error {
				_, err := s.Reset(t.Context(), "new", r.emit)
				return err
			}))
		},
	} {
		r := renewalDue(t)
		if change(r); len(r.runIdleWork()) > 0 {
			t.Errorf("%s: a renewal was sent", name)
		}
	}
}

func TestATurnNeedNotWaitForARenewal(t *testing.T) {
	r := renewalDue(t)
	r.runIdleWork(func(_ context.Context, request llm.Request) (llm.Response, error) {
		r.wait(time.Second)
		r.send("Meanwhile.")
		return r.model(request)
	})
	r.wait(58 * time.Minute)
	if len(r.runIdleWork()) != 1 {
		t.Error("the turn's own plan for a renewal was lost")
	}
	if got := transcript(r.send("Afterwards.")); !strings.Contains(got, "Meanwhile.") {
		t.Errorf("the turn was lost:\n%s", got)
	}
}
