package store

import (
	"context"
	"strings"
)

// GatewayClaim names the claim that the gateway with an id holds for as long as it runs.
func GatewayClaim(id string) string { return "gateway " + id }

// GatewayRunsElsewhere reports whether another process is a gateway on this PostgreSQL database.
func (ls Locks) GatewayRunsElsewhere(ctx context.Context) (bool, error) {
	claims, err := ls.ClaimedElsewhere(ctx)
	for name := range claims {
		if strings.HasPrefix(name, GatewayClaim("")) {
			return true, err
		}
	}
	return false, err
}

// Claim takes a name among all gateways on the database, or fails with [ErrLocked].
// It lasts until release, or until the process is gone.
func (ls Locks) Claim(ctx context.Context, name string) (release func(), err error) {
	if _, held := ls.store.claimed.LoadOrStore(name, true); held && (ls.store.node == nil || !ls.store.node.takeUnconfirmed(name)) {
		return nil, ErrLocked
	}
	if ls.store.node == nil {
		return func() { ls.store.claimed.Delete(name) }, nil
	}
	if err := ls.store.node.claim(ctx, name); err != nil {
		return nil, err
	}
	return func() { ls.store.node.release(name) }, nil
}

// Claimed reports whether any gateway has claimed the name.
func (ls Locks) Claimed(ctx context.Context, name string) (claimed bool, err error) {
	_, claimed = ls.store.claimed.Load(name)
	if claimed || ls.store.node == nil {
		return claimed, nil
	}
	err = ls.store.read(ctx, func(tx *txn) error {
		return tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM claims WHERE name = $1)`, name).Scan(&claimed)
	})
	return claimed, err
}

// ClaimedElsewhere returns the names that other processes have claimed.
func (ls Locks) ClaimedElsewhere(ctx context.Context) (map[string]bool, error) {
	if ls.store.node == nil {
		return nil, nil
	}
	claimed := map[string]bool{}
	return claimed, ls.store.read(ctx, func(tx *txn) error {
		names, err := scanAll(tx, scanText, `SELECT name FROM claims WHERE node != $1`, ls.store.node.currentID())
		for _, name := range names {
			claimed[name] = true
		}
		return err
	})
}
