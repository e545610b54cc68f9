package approval

import (
	"context"

	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/store"
)

// Pausing is what a turn must know if its [Asker] can return [ErrWaiting]. The zero value is for a turn that never pauses.
type Pausing struct {
	// MustPause reports whether the turn is to stop until a question has been answered. It blocks while that is undecided.
	MustPause func(context.Context) bool
	// Answered is set if the turn goes on from one that paused.
	Answered *Answered
	// Unattended says that the turn is a job's or a heartbeat's, so that nobody is there unless they are called.
	Unattended bool
	// Job is the id of the job that the turn is a run of. It holds the turn's grants, in whichever conversation it runs.
	Job string
}

// Answered is a request with the answer that came after its turn had paused.
type Answered struct {
	Request Request
	Answer  Answer
}

// String tells the model of the answer, and how to go on. It does not quote the request, since the
// model wrote much of that, and an address in a job's message counts as one that the owner gave.
func (a Answered) String() string {
	if _, allowed := a.Request.Scope(a.Answer); !allowed {
		return "The owner said no to the request that was waiting. Do not try it another way. " +
			"Finish what you can without it, and say what is left undone."
	}
	return "The owner has allowed the request that was waiting. Go on with that task from where it stopped: " +
		"do the steps that waited for the answer, but nothing that has already taken effect."
}

// Summary says in a few words what is asked for. It is for a report, and is not enough to decide on.
func (r Request) Summary() string {
	if len(r.Grants) == 0 {
		return r.Script
	}
	return describeGrants(r.Grants)
}

// Unattended reports whether the turn is a job's or a heartbeat's, or that of a sub-agent of one.
func (g *Granter) Unattended() bool { return g != nil && g.params.Unattended }

// Resume gives the turn an answer that came while it was paused, and audits it. Grants that outlast the turn were stored with the answer.
func (g *Granter) Resume(ctx context.Context, a Answered) error {
	request := a.Request
	if len(request.Grants) == 0 {
		return nil
	}
	scope, allowed := request.Scope(a.Answer)
	if !allowed {
		g.turn.deny(request.Grants, notGranted(request.Grants, "the owner said no. Do not try it another way."))
		return g.params.Store.Apply(ctx, g.audit(request, store.Refused, string(ByRefusal)))
	}
	once, _ := splitOnce(request.Grants, scope)
	audit := g.audit(request, store.Approved, "allow-"+string(scope))
	if request.Holder != g.holder { // Another agent or conversation asked on this turn's behalf, and its next turn uses them.
		return g.params.Store.Apply(ctx, audit, grant.Add(request.Holder, grant.Once, g.params.Now(), once...))
	}
	g.turn.mu.Lock()
	defer g.turn.mu.Unlock()
	g.turn.once = append(g.turn.once, once...)
	return g.params.Store.Apply(ctx, audit)
}

// Lasting returns those of a request's grants that outlast the turn after an answer, and their scope.
func (r Request) Lasting(answer Answer) (grant.Scope, []grant.Grant) {
	scope, allowed := r.Scope(answer)
	if !allowed {
		return scope, nil
	}
	_, lasting := splitOnce(r.Grants, scope)
	return scope, lasting
}

// splitOnce sorts the grants that were given for a scope into those for once, as every action is, and those that outlast the turn.
func splitOnce(grants []grant.Grant, scope grant.Scope) (once, lasting []grant.Grant) {
	for _, given := range grants {
		if scope == grant.Once || given.Kind == grant.Action {
			once = append(once, given)
		} else {
			lasting = append(lasting, given)
		}
	}
	return once, lasting
}
