package store

import (
	"context"
	"database/sql"
	"errors"
)

// A Change is one write of several that [Store.Apply] makes together.
type Change func(*txn) error

// insert makes a change a [Record], for one that must be stored together with a conversation.
func (c Change) insert(tx *txn, _ int64) error { return c(tx) }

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
