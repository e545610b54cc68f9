package store

import (
	"context"
	"slices"
	"time"
)

// Idle returns those of some sessions that have had no message since a time, nor have their
// sub-agents, and in which none waits for its turn. One that never had a message has no age, and is left out.
func (ss Sessions) Idle(ctx context.Context, sessions []Session, since time.Time) (idle []Session, err error) {
	err = ss.store.read(ctx, func(tx *txn) error {
		for _, session := range sessions {
			if session.Updated.IsZero() || !session.Updated.Before(since) {
				continue
			}
			var active bool
			err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM conversations c WHERE id IN `+withSubagents(ofSession)+`
					AND (SELECT at FROM entries WHERE conversation = c.id ORDER BY seq DESC LIMIT 1) >= $4)
				OR EXISTS (SELECT 1 FROM inbox WHERE lane = $1 AND state = 'waiting')`,
				append(session.identity(), since.UnixMilli())...).Scan(&active)
			if err != nil {
				return err
			}
			if !active {
				idle = append(idle, session)
			}
		}
		return nil
	})
	return idle, err
}

// EraseIdle deletes sessions with those of their sub-agents. Unlike [Sessions.Erase] it spares what the gateway has overheard
// in their chats or owes to them, which is newer. The caller holds the lock of each one's key, and ends with [Maintenance.Scrub].
func EraseIdle(redact RunRedactor, sessions []Session) Change {
	return func(tx *txn) error {
		var ids []any
		for _, session := range sessions {
			own, err := scanAll(tx, scanNumber, `SELECT id FROM conversations WHERE `+ofSession, session.identity()...)
			if err != nil {
				return err
			}
			if _, err := tx.Exec(`DELETE FROM notices WHERE key = $1 AND state = 'seen'`, session.Key); err != nil {
				return err
			}
			for _, id := range own {
				ids = append(ids, id)
			}
		}
		const mostParameters = 1000 // Each /new adds a conversation, so a session may have any number.
		for some := range slices.Chunk(ids, mostParameters) {
			where := `id IN ` + placeholders(1, len(some))
			if err := All(redactRuns(redact, where, some...), eraseConversations(where, some...))(tx); err != nil {
				return err
			}
		}
		return nil
	}
}
