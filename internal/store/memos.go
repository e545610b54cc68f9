package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// Memos reads the small facts that are kept by name, such as the time of the next heartbeat.
type Memos struct{ store *Store }

// Memos returns the store's memos.
func (s *Store) Memos() Memos { return Memos{s} }

// Remember sets a memo.
func Remember(name string, value any) Change {
	return statement(`INSERT INTO memos VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2 WHERE memos.value != $2`,
		name, asJSON(value))
}

// Recall reads a memo into value, and reports whether there is one. One that cannot be read counts as none.
func (ms Memos) Recall(ctx context.Context, name string, value any) (found bool, err error) {
	err = ms.store.read(ctx, func(tx *txn) error {
		var data []byte
		err := tx.QueryRow(`SELECT value FROM memos WHERE name = $1`, name).Scan(&data)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		found = json.Unmarshal(data, value) == nil
		return nil
	})
	return found, err
}

// Forget deletes a memo.
func Forget(name string) Change { return statement(`DELETE FROM memos WHERE name = $1`, name) }

// Revise changes a memo as it now stands, starting from T's zero value. No other process can change it in between.
func Revise[T any](name string, revise func(*T) error) Change {
	return func(tx *txn) error {
		// Reading by an update locks the row, in any database.
		var data []byte
		err := tx.QueryRow(`INSERT INTO memos VALUES ($1, 'null')
			ON CONFLICT (name) DO UPDATE SET value = memos.value RETURNING value`, name).Scan(&data)
		if err != nil {
			return err
		}
		var value T
		_ = json.Unmarshal(data, &value) // A memo that cannot be read counts as none.
		if err := revise(&value); err != nil {
			return err
		}
		return Remember(name, value)(tx)
	}
}
