package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// IdleWork is what falls due while a conversation pauses. Its JSON form is stored.
type IdleWork struct {
	// Sender and Channel are those of the last turn, whose audience the work has.
	Sender  string `json:"sender,omitempty"`
	Channel string `json:"channel,omitempty"`
	// Due has the time of each task, by its name.
	Due map[string]time.Time `json:"due,omitempty"`
}

// Set gives a task its time. The zero time cancels it.
func (w *IdleWork) Set(task string, at time.Time) {
	if at.IsZero() {
		delete(w.Due, task)
		return
	}
	if w.Due == nil {
		w.Due = map[string]time.Time{}
	}
	w.Due[task] = at.UTC().Truncate(time.Second)
}

// earliest returns the first of the times in Unix milliseconds, or zero.
func (w IdleWork) earliest() (ms int64) {
	for _, at := range w.Due {
		if ms == 0 || at.UnixMilli() < ms {
			ms = at.UnixMilli()
		}
	}
	return ms
}

// decodeIdleWork takes work that cannot be read for none, since the next turn plans it anew.
func decodeIdleWork(data []byte) (w IdleWork) {
	if json.Unmarshal(data, &w) != nil {
		return IdleWork{}
	}
	return w
}

// IdleConversations finds those that have [IdleWork]. It names each by an id.
type IdleConversations struct{ store *Store }

// IdleConversations returns the store's conversations that have idle work.
func (s *Store) IdleConversations() IdleConversations { return IdleConversations{s} }

// Due returns those that have work by a time, the longest waiting first.
func (q IdleConversations) Due(ctx context.Context, now time.Time) ([]int64, error) {
	return readAll(ctx, q.store, scanNumber, `SELECT id FROM conversations
		WHERE idle_at > 0 AND idle_at <= $1 ORDER BY idle_at`, now.UnixMilli())
}

// Next returns the earliest time at which any has work, or the zero time.
func (q IdleConversations) Next(ctx context.Context) (time.Time, error) {
	var ms int64
	err := q.store.read(ctx, func(tx *txn) error {
		return tx.QueryRow(`SELECT coalesce(min(idle_at), 0) FROM conversations WHERE idle_at > 0`).Scan(&ms)
	})
	if ms == 0 {
		return time.Time{}, err
	}
	return time.UnixMilli(ms), err
}

// With calls use with a conversation, under the lock that lock takes for its key. It does not if the conversation has been
// deleted, or a new one has taken its place; that one's work is then dropped.
func (q IdleConversations) With(
	ctx context.Context, id int64, lock func(context.Context, string) (func(), error), use func(*Conversation) error,
) error {
	var key, sessionID string
	var shared bool
	err := q.store.read(ctx, func(tx *txn) error {
		err := tx.QueryRow(`SELECT key, CASE named WHEN 0 THEN '' ELSE session_id END, shared FROM conversations WHERE id = $1`, id).
			Scan(&key, &sessionID, &shared)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	if err != nil || key == "" {
		return err
	}
	unlock, err := lock(ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := q.store.Load(ctx, key, sessionID, shared)
	if err != nil {
		return err
	}
	if c.id != id || c.Damage != "" { // Damage is for the next turn to report, before any commit hides it.
		return q.store.Apply(ctx, statement(`UPDATE conversations SET idle = '{}', idle_at = 0 WHERE id = $1`, id))
	}
	return use(c)
}

// ErrDeleted says that a snapshot's conversation is gone, so the work on it must stop.
var ErrDeleted = errors.New("the conversation has been deleted")

// commitSnapshot stores a snapshot's records. If its conversation has been deleted, it stores only their cost and returns [ErrDeleted].
func commitSnapshot(ctx context.Context, s *Store, c *Conversation, records []Record) error {
	var exists bool
	err := s.Apply(ctx, func(tx *txn) error {
		// SQLite may have given the id to a new conversation.
		err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM conversations WHERE id = $1 AND key = $2 AND session_id = $3)`,
			c.id, c.Key, c.SessionID).Scan(&exists)
		if err != nil {
			return err
		}
		for _, record := range records {
			if exists {
				err = record.insert(tx, c.id)
			} else if call, isCall := record.(Call); isCall {
				err = call.charge(tx, c.id)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && !exists {
		return ErrDeleted
	}
	return err
}
