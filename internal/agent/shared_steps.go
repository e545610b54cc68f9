package agent

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/store"
)

// sharedSteps takes the place of a turn's own count once some of a message's work is in the background.
// That work, and the turns that its reports begin, may run in other processes, so the count is in the database.
type sharedSteps struct {
	count store.Allowance
	inUse atomic.Bool
	// extra counts the steps that the turn has taken since the shared ones ran out. Only the turn itself uses it.
	extra int
}

// share moves the count to the database, for work that is to outlive the turn. It fails if no steps
// are left for that, since each report begins a turn, which could otherwise start more such work for ever.
func (a *allowance) share(ctx context.Context, s *Session) error {
	own := a.steps.Load()
	open, err := a.shared.count.Take(ctx, int(own), int(a.childLimit()), s.Runtime.Now())
	if err != nil {
		return err
	}
	a.shared.inUse.Store(true)
	a.steps.Add(-own)
	if !open || own >= a.childLimit() {
		return fmt.Errorf("the %d steps for the user's message are nearly used; tell them what is done and what is left", a.maxSteps)
	}
	return nil
}

// takeShared takes one of the shared steps. When those are used, a turn that answers the user still gets so many extra ones.
func (a *allowance) takeShared(s *Session, extra int) bool {
	taken, err := a.shared.count.Take(context.Background(), 1, int(a.childLimit()), s.Runtime.Now())
	switch {
	case err != nil: // The step's own commit reports the database's fault.
		return a.takeBelow(a.childLimit())
	case taken || s.depth > 0 || a.shared.extra >= extra:
		return taken
	}
	a.shared.extra++
	return true
}
