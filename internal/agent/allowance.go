package agent

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// ownSteps of a turn's steps, or half if that is less, are kept from child runs, so that it can still report what they did.
const ownSteps = 5

// A Budget limits what the calls to models cost.
type Budget interface {
	// Admit fails if an agent may make no more calls. It also warns the owner of a limit that is near.
	Admit(ctx context.Context, agent config.Agent, unattended bool) error
}

// An allowance is what a turn shares with all of its child runs. It is safe for concurrent use.
type allowance struct {
	// unattended says that no person's message began the turn.
	unattended bool
	// maxSteps bounds the model calls that answer one message, those of sub-agents and of other
	// sessions included, so that a model in a loop cannot run up a bill.
	maxSteps int64
	steps    atomic.Int64
	shared   sharedSteps
}

type allowanceKey struct{}

// withAllowance returns the context of a session's turn. A child run's already has the allowance of the turn that started it.
func withAllowance(ctx context.Context, s *Session, m Message) context.Context {
	if s.depth > 0 && allowanceOf(ctx) != nil {
		return ctx
	}
	scheduled := m.Tag == CronTag || m.Tag == HeartbeatTag || s.isolated()
	a := &allowance{unattended: scheduled || s.Conversation.Snapshot, maxSteps: int64(s.Agent.MaxSteps)}
	a.shared.count = s.Runtime.Store.Allowance(s.Background.Allowance)
	a.shared.inUse.Store(s.Background.Inherited)
	return context.WithValue(ctx, allowanceKey{}, a)
}

func allowanceOf(ctx context.Context) *allowance {
	a, _ := ctx.Value(allowanceKey{}).(*allowance)
	return a
}

// takeStep counts one step of a session's work, and reports false if none is left for it. A turn's last is kept for its account.
func (a *allowance) takeStep(s *Session) bool {
	switch {
	case a.shared.inUse.Load():
		return a.takeShared(s, ownSteps-1)
	case s.depth > 0:
		return a.takeBelow(a.childLimit())
	}
	return a.takeBelow(max(a.maxSteps-1, 1))
}

// takeLastStep is takeStep for the account with which a run ends.
func (a *allowance) takeLastStep(s *Session) bool {
	switch {
	case s.depth > 0:
		return a.takeStep(s)
	case a.shared.inUse.Load():
		return a.takeShared(s, ownSteps)
	}
	return a.takeBelow(a.maxSteps)
}

// childLimit is the count at which child runs stop.
func (a *allowance) childLimit() int64 { return a.maxSteps - min(ownSteps, a.maxSteps/2) }

func (a *allowance) takeBelow(limit int64) bool {
	for taken := a.steps.Load(); taken < limit; taken = a.steps.Load() {
		if a.steps.CompareAndSwap(taken, taken+1) {
			return true
		}
	}
	return false
}

// outOfSteps returns the error of a session's run that has no step left.
func (a *allowance) outOfSteps(s *Session) error {
	if s.depth > 0 {
		return fmt.Errorf("%w, as the %d steps that a turn shares with its sub-agents are nearly used; "+
			"start no other, and tell the user what is done and what is left", ErrUnfinished, a.maxSteps)
	}
	return fmt.Errorf("%w after %d steps; the work so far is kept, so send another message to go on, or raise agents.defaults.maxSteps",
		ErrUnfinished, a.maxSteps)
}

// admit fails if the budget forbids a session another call.
func (a *allowance) admit(ctx context.Context, s *Session) error {
	return s.Runtime.Budget.Admit(ctx, s.Agent, a.unattended)
}

// account returns whose spending a call of a session's is, if it is made now.
func (a *allowance) account(s *Session) store.Account {
	return store.Account{Agent: s.Agent.ID, Day: s.now().Format(time.DateOnly), Unattended: a.unattended}
}

// Charge adds to the agent's spending a call that a person's message has caused before its turn.
func (s *Session) Charge(ctx context.Context, call store.Call) error {
	call.Account = new(allowance).account(s)
	return s.Runtime.Store.Apply(context.WithoutCancel(ctx), store.Charge(call))
}

// chargeFailure counts what a provider billed for a request that gave no answer, and so leaves no record of a call.
func chargeFailure(ctx context.Context, p *plan, call store.Call, partial llm.Response) error {
	if partial.Usage == (llm.Usage{}) {
		return nil
	}
	call.Usage, call.Cost = partial.Usage, p.model.Cost(partial)
	return p.Charge(ctx, call)
}
