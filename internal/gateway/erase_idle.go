package gateway

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/store"
)

// pruneBatch bounds the locks that are held at once, and how long other writers wait for one deletion.
const pruneBatch = 100

// PruneSessions is [Erase] for any number of sessions, of which it takes only those that have been idle since a time.
// It waits for no turn, since a session that has one is not idle. It returns what it deleted, even if it then fails.
func PruneSessions(ctx context.Context, rt *agent.Runtime, sessions []store.Session, since time.Time) ([]store.Session, error) {
	var deleted []store.Session
	var err error
	for batch := range slices.Chunk(sessions, pruneBatch) {
		batch, err = pruneSome(ctx, rt, batch, since)
		if err != nil {
			break
		}
		deleted = append(deleted, batch...)
	}
	if len(deleted) > 0 {
		err = errors.Join(err, rt.Store.Maintenance().Scrub(ctx), forgetIndexed(ctx, rt))
	}
	rt.Store.Locks().RemoveIdle()
	return deleted, err
}

func pruneSome(ctx context.Context, rt *agent.Runtime, sessions []store.Session, since time.Time) ([]store.Session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	held := map[string]func(){}
	defer func() {
		for _, unlock := range held {
			unlock()
		}
	}()
	var locked []store.Session
	for _, session := range sessions {
		if held[session.Key] == nil {
			unlock, err := rt.Store.Locks().LockNow(ctx, session.Key)
			if errors.Is(err, store.ErrLocked) {
				continue
			}
			if err != nil {
				return nil, err
			}
			held[session.Key] = unlock
		}
		locked = append(locked, session)
	}
	idle, err := rt.Store.Sessions().Idle(ctx, locked, since)
	if err != nil || len(idle) == 0 {
		return nil, err
	}
	if err := eraseElsewhere(ctx, rt, idle); err != nil {
		return nil, err
	}
	return idle, rt.Store.Apply(ctx, store.EraseIdle(cronstore.RedactRun, idle))
}
