package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// A Change is one write of several that [Store.Apply] makes together.
type Change func(*txn) error

// Apply commits the changes, all or none.
func (s *Store) Apply(ctx context.Context, changes ...Change) error {
	return s.write(ctx, All(changes...))
}

// All makes one change of several.
func All(changes ...Change) Change {
	return func(tx *txn) error {
		for _, change := range changes {
			if err := change(tx); err != nil {
				return err
			}
		}
		return nil
	}
}

// Fail returns a change that fails its transaction.
func Fail(err error) Change { return func(*txn) error { return err } }

// Ignoring makes a change, and takes one of its errors for success. The change must have written nothing when it returns that error.
func Ignoring(expected error, change Change) Change {
	return func(tx *txn) error {
		if err := change(tx); !errors.Is(err, expected) {
			return err
		}
		return nil
	}
}

// WithTx lets the queue write to its own tables in the transaction of other changes.
func WithTx(write func(ctx context.Context, tx *sql.Tx) error) Change {
	return func(tx *txn) error { return write(tx.ctx, tx.tx) }
}

func statement(query string, args ...any) Change {
	return func(tx *txn) error {
		_, err := tx.Exec(query, args...)
		return err
	}
}

// Remember sets a memo.
func Remember(name string, value any) Change {
	return statement(`INSERT INTO memos VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2 WHERE memos.value != $2`, name, asJSON(value))
}

// Recall reads a memo into value, and reports whether there is one. One that cannot be read counts as none.
func (s *Store) Recall(ctx context.Context, name string, value any) (found bool, err error) {
	err = s.read(ctx, func(tx *txn) error {
		var data []byte
		if err := tx.QueryRow(`SELECT value FROM memos WHERE name = $1`, name).Scan(&data); errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		found = json.Unmarshal(data, value) == nil
		return nil
	})
	return found, err
}

// Revise changes a memo as it now stands, starting from T's zero value. No other process can change it in between.
func Revise[T any](name string, revise func(*T) error) Change {
	return func(tx *txn) error {
		// Reading by an update locks the row, in any database.
		var data []byte
		err := tx.QueryRow(`INSERT INTO memos VALUES ($1, 'null') ON CONFLICT (name) DO UPDATE SET value = memos.value RETURNING value`, name).Scan(&data)
		if err != nil {
			return err
		}
		var value T
		_ = json.Unmarshal(data, &value) // as in [Store.Recall]
		if err := revise(&value); err != nil {
			return err
		}
		return Remember(name, value)(tx)
	}
}
