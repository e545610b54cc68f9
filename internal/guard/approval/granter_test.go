package approval_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
)

var (
	hostA    = grant.Grant{Kind: grant.Host, Target: "a.example.com"}
	hostB    = grant.Grant{Kind: grant.Host, Target: "b.example.com"}
	anAction = grant.Grant{Kind: grant.Action, Target: "replace SOUL.md"}
)

// An owner answers every question in one way, and remembers what was asked.
type owner struct {
	t      *testing.T
	db     *store.Store
	answer approval.Answer
	err    error
	asked  [][]grant.Grant
}

func newOwner(t *testing.T, answer approval.Answer) *owner {
	return &owner{t: t, db: storetest.New(t).Open(t, t.TempDir()), answer: answer}
}

// conversation returns the stored conversation of a key.
func (o *owner) conversation(key string) *store.Conversation {
	c, err := o.db.Load(o.t.Context(), key, "", false)
	o.check(err)
	o.check(o.db.Commit(o.t.Context(), c))
	return c
}

func (o *owner) params(key string) approval.GranterParams {
	return approval.GranterParams{
		Store: o.db, Agent: strings.Split(key, ":")[1], Key: key, SessionID: o.conversation(key).SessionID,
		Audience: policy.Audience{Owner: true}, Now: func() time.Time { return time.UnixMilli(1000) }, Mask: strings.Clone,
		Ask: func(_ context.Context, r approval.Request) (approval.Answer, error) {
			o.asked = append(o.asked, r.Grants)
			return o.answer, o.err
		},
	}
}

func (o *owner) turn(key string) *approval.Granter { return approval.NewGranter(o.params(key)) }

func (o *owner) check(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *owner) require(g *approval.Granter, needs ...grant.Grant) error {
	return g.Require(o.t.Context(), approval.Request{Grants: needs})
}

func (o *owner) expect(g *approval.Granter, need grant.Grant, want bool, when string) {
	o.t.Helper()
	has, err := g.Has(o.t.Context(), need)
	o.check(err)
	if has != want {
		o.t.Errorf("%s: holds %q is %t", when, need, has)
	}
}

func (o *owner) expectQuestions(want int) {
	o.t.Helper()
	if len(o.asked) != want {
		o.t.Errorf("asked %q, want %d questions", o.asked, want)
	}
}

const mainKey = "agent:main:main"

func TestHowLongAGrantLasts(t *testing.T) {
	for answer, want := range map[approval.Answer]struct{ nextTurn, elsewhere bool }{
		approval.AllowOnce: {}, approval.AllowConversation: {nextTurn: true}, approval.AllowAlways: {true, true},
	} {
		o := newOwner(t, answer)
		turn := o.turn(mainKey)
		o.check(o.require(turn, hostA, anAction))
		child := o.params("agent:main:subagent:1")
		child.Parent = turn
		o.expect(approval.NewGranter(child), hostA, true, "in a sub-agent")
		o.expect(turn, anAction, false, "after its one use")
		o.check(turn.Close(t.Context()))

		o.expect(o.turn(mainKey), hostA, want.nextTurn, "in the next turn")
		o.expect(o.turn(mainKey), anAction, false, "in the next turn")
		o.expect(o.turn("agent:main:explicit:x"), hostA, want.elsewhere, "in another conversation")
		o.expect(o.turn("agent:other:main"), hostA, false, "for another agent")
		shared := o.params(mainKey)
		shared.Audience.Shared = true
		o.expect(approval.NewGranter(shared), hostA, false, "in a shared run")
		o.check(o.db.Commit(t.Context(), o.conversation(mainKey).Successor()))
		o.expect(o.turn(mainKey), hostA, want.elsewhere, "after a reset")
	}
}

func TestDeletingAConversationEndsItsGrantsButNotAJobs(t *testing.T) {
	o := newOwner(t, approval.AllowConversation)
	jobKey := policy.JobKey("main", "Brief")
	o.check(o.require(o.turn(mainKey), hostA))
	o.check(o.require(o.turn(jobKey), hostB))
	sessions, err := o.db.Sessions().All(t.Context())
	o.check(err)
	for _, session := range sessions {
		o.check(o.db.Apply(t.Context(), store.Drop(session)))
	}
	o.expect(o.turn(jobKey), hostB, true, "in the job's next run")
	o.check(o.db.Apply(t.Context(), store.RemoveJob("Brief")))
	if left, err := grant.All(t.Context(), o.db); err != nil || len(left) > 0 {
		t.Errorf("%v are left, with the error %v", left, err)
	}
}

func TestARevocationCountsWithinATurn(t *testing.T) {
	o := newOwner(t, approval.AllowAlways)
	turn := o.turn(mainKey)
	o.check(turn.Require(t.Context(), approval.Request{Grants: []grant.Grant{hostA}}, hostB))
	all, err := grant.All(t.Context(), o.db)
	o.check(err)
	if len(all) != 2 || all[0].LastUsed.IsZero() || !all[1].LastUsed.IsZero() {
		t.Fatalf("got %+v, want one grant that was used and one that was only offered", all)
	}
	o.check(o.db.Apply(t.Context(), store.RemoveGrant(all[0].ID)))
	o.expect(turn, hostA, false, "once revoked")
	o.check(turn.Require(t.Context(), approval.Request{Grants: []grant.Grant{hostB}}, hostA))
	o.expectQuestions(1)
}

func TestANoIsAuditedAndNotAskedAgainInTheTurn(t *testing.T) {
	o := newOwner(t, approval.Refuse)
	turn := o.turn(mainKey)
	for range 2 {
		if _, refused := errors.AsType[policy.Refusal](o.require(turn, hostA)); !refused {
			t.Error("it was not refused")
		}
	}
	o.expectQuestions(1)
	events, err := o.db.Audit().Events(t.Context(), store.AuditFilter{Outcome: store.Refused, Limit: 9})
	if err != nil || len(events) != 1 || events[0].Input != hostA.String() {
		t.Errorf("the audit has %+v, with the error %v", events, err)
	}
}

func TestWhatCannotBeAskedFor(t *testing.T) {
	o := newOwner(t, approval.AllowAlways)
	guest := o.params(mainKey)
	guest.Audience = policy.Audience{Shared: true}
	if o.require(approval.NewGranter(guest), hostA) == nil {
		t.Error("a guest got a grant")
	}
	if o.require(o.turn(mainKey), grant.Grant{Kind: grant.Host, Target: "*.example.com"}) == nil {
		t.Error("a run got a wildcard")
	}
	o.expectQuestions(0)
}

func TestConnectionsAtOnceBringOneQuestion(t *testing.T) {
	o := newOwner(t, approval.AllowOnce)
	turn := o.turn(mainKey)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if err := o.require(turn, hostA); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	o.expectQuestions(1)
}

func TestOnceOutlastsAPauseAndNoMore(t *testing.T) {
	o := newOwner(t, approval.AllowOnce)
	first := o.turn(mainKey)
	o.check(o.require(first, hostA))
	o.err = approval.ErrWaiting
	if err := o.require(first, hostB); !errors.Is(err, approval.ErrWaiting) {
		t.Fatalf("got %v", err)
	}
	o.check(first.Close(t.Context()))
	o.check(o.db.Apply(t.Context(), grant.Add(first.Holder(), grant.Once, time.UnixMilli(1), hostB)))

	resumed := o.turn(mainKey)
	o.check(o.require(resumed, hostA, hostB))
	o.check(resumed.Close(t.Context()))
	o.expect(o.turn(mainKey), hostA, false, "after the resumed turn")
	o.expect(o.turn(mainKey), hostB, false, "after the resumed turn")
}
