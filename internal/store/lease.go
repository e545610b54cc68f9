package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chela-agent/chela/internal/base/timespan"
)

// ErrEvicted says that others took this process for dead, and have its claims. It can write no more until it has let go of them.
var ErrEvicted = errors.New("this process was out of touch for longer than its lease, so others have taken over its work")

// A node is one process's membership of a PostgreSQL database: a row that it
// keeps renewing, from its first claim on. Whoever finds the row expired deletes
// it, and its claims with it. Each write locks the row first, so an evicted node cannot write.
type node struct {
	store  *Store
	config *pgx.ConnConfig
	lease  time.Duration

	mu   sync.Mutex
	id   string
	stop func()

	// unconfirmed has the names whose claim or release failed. Nothing here uses them, but they may still have a row.
	unconfirmed sync.Map

	evict   sync.Once
	evicted chan struct{}
}

// Evicted is closed once writes fail with [ErrEvicted].
func (s *Store) Evicted() <-chan struct{} {
	if s.node == nil {
		return nil
	}
	return s.node.evicted
}

func (n *node) currentID() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.id
}

func (n *node) join(ctx context.Context) (id string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.id != "" {
		return n.id, nil
	}
	id = rand.Text()
	insert := statement(`INSERT INTO nodes VALUES ($1, now() + make_interval(secs => $2))`, id, n.lease.Seconds())
	if err := n.store.transact(ctx, false, insert); err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() { n.keepAlive(ctx, id) })
	n.id, n.stop = id, func() {
		cancel()
		renewing.Wait()
	}
	return id, nil
}

func (n *node) leave() {
	n.mu.Lock()
	id, stop := n.id, n.stop
	n.mu.Unlock()
	if id != "" {
		stop()
		// If the row cannot be deleted, it expires.
		_ = n.store.transact(context.Background(), false, statement(`DELETE FROM nodes WHERE id = $1`, id))
	}
}

func (n *node) forget() {
	n.leave()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.id = ""
}

// keepAlive renews the lease, and evicts the nodes whose leases have expired.
// After a restart of the database, every node gets one lease's time to come back.
func (n *node) keepAlive(ctx context.Context, id string) {
	for {
		err := n.store.Apply(ctx,
			statement(`UPDATE nodes SET expires = now() + make_interval(secs => $1) WHERE id = $2`, n.lease.Seconds(), id),
			statement(`DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE expires < now()
				AND pg_postmaster_start_time() + make_interval(secs => $1) < now() FOR UPDATE SKIP LOCKED)`, n.lease.Seconds()))
		if err == nil {
			n.releaseUnconfirmed()
		}
		if !timespan.Wait(ctx, n.lease/5) {
			return
		}
	}
}

// fence keeps this node from being evicted during a transaction, or fails if it has been.
func (n *node) fence(tx *txn) error {
	id := n.currentID()
	if id == "" {
		return nil // A process that has claimed nothing has nothing to lose.
	}
	err := tx.QueryRow(`SELECT id FROM nodes WHERE id = $1 FOR KEY SHARE`, id).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		n.evict.Do(func() { close(n.evicted) })
		return ErrEvicted
	}
	return err
}

// claim takes a name that is already marked as held in this process, and unmarks it if that surely failed.
func (n *node) claim(ctx context.Context, name string) error {
	err := n.insertClaim(ctx, name)
	if errors.Is(err, ErrEvicted) && n.holdsOnly(name) {
		n.forget() // It held nothing, like a terminal that was suspended between turns, so it may join again.
		err = n.insertClaim(ctx, name)
	}
	switch {
	case errors.Is(err, sql.ErrNoRows):
		n.store.claimed.Delete(name)
		return ErrLocked
	case err != nil:
		n.unconfirmed.Store(name, true) // The commit may have reached the database.
	}
	return err
}

// insertClaim fails with [sql.ErrNoRows] if another node has the name. It succeeds if this node
// has a row for the name already, which an earlier claim or release left when it failed.
func (n *node) insertClaim(ctx context.Context, name string) error {
	id, err := n.join(ctx)
	if err != nil {
		return err
	}
	return n.store.write(ctx, func(tx *txn) error {
		return tx.QueryRow(`WITH made AS (INSERT INTO claims VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING node)
			SELECT node FROM made UNION SELECT node FROM claims WHERE name = $1 AND node = $2`, name, id).Scan(&id)
	})
}

// holdsOnly reports whether this process uses no claim but the one with that name.
func (n *node) holdsOnly(name string) bool {
	for other := range n.store.claimed.Range {
		if _, unconfirmed := n.unconfirmed.Load(other); other != name && !unconfirmed {
			return false
		}
	}
	return true
}

func (n *node) release(name string) {
	remove := statement(`DELETE FROM claims WHERE name = $1 AND node = $2`, name, n.currentID())
	if err := n.store.transact(context.Background(), false, remove); err != nil {
		n.unconfirmed.Store(name, true)
		return
	}
	n.store.claimed.Delete(name)
}

// takeUnconfirmed reports whether the name was unconfirmed. If so, the caller alone must now claim or release it.
func (n *node) takeUnconfirmed(name string) bool {
	_, unconfirmed := n.unconfirmed.LoadAndDelete(name)
	return unconfirmed
}

func (n *node) releaseUnconfirmed() {
	for key := range n.unconfirmed.Range {
		if name, _ := key.(string); n.takeUnconfirmed(name) {
			n.release(name)
		}
	}
}
