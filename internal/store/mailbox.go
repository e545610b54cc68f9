package store

import (
	"context"
	"time"
)

// A Mailbox is the inbox or the outbox. Each consists of lanes, whose messages are worked in order.
type Mailbox int

// The mailboxes.
const (
	Inbox  Mailbox = iota // A lane is a conversation's key.
	Outbox                // A lane is a chat.
)

// Mailboxes reads the inbox and the outbox.
type Mailboxes struct{ store *Store }

// Mailboxes returns the store's inbox and outbox.
func (s *Store) Mailboxes() Mailboxes { return Mailboxes{s} }

// Owed returns the lanes of the inbox and of the outbox that have work waiting, those with the oldest first.
func (ms Mailboxes) Owed(ctx context.Context) (turns, deliveries []string, err error) {
	err = ms.store.read(ctx, func(tx *txn) error {
		turns, err = scanAll(tx, scanText, `SELECT lane FROM inbox WHERE state = 'waiting' GROUP BY lane ORDER BY min(id)`)
		if err != nil {
			return err
		}
		deliveries, err = scanAll(tx, scanText, `SELECT lane FROM outbox GROUP BY lane ORDER BY min(id)`)
		return err
	})
	return turns, deliveries, err
}

// HasWork reports whether a lane has a message to answer or to deliver.
func (ms Mailboxes) HasWork(ctx context.Context, box Mailbox, lane string) (has bool, err error) {
	err = ms.store.read(ctx, func(tx *txn) error {
		has, err = hasWork(tx, box, lane)
		return err
	})
	return has, err
}

// IfHasWork makes a change only if [Mailboxes.HasWork] holds at that point of the transaction.
func IfHasWork(box Mailbox, lane string, then Change) Change {
	return func(tx *txn) error {
		has, err := hasWork(tx, box, lane)
		if err != nil || !has {
			return err
		}
		return then(tx)
	}
}

func hasWork(tx *txn, box Mailbox, lane string) (has bool, err error) {
	query := `SELECT EXISTS (SELECT 1 FROM inbox WHERE lane = $1 AND state = 'waiting')`
	if box == Outbox {
		query = `SELECT EXISTS (SELECT 1 FROM outbox WHERE lane = $1)`
	}
	err = tx.QueryRow(query, lane).Scan(&has)
	return has, err
}

// A Backlog is the messages that wait in the inbox or the outbox.
type Backlog struct {
	Count  int
	Oldest time.Time
}

// Backlogs returns the messages from before a time that still wait for a turn, and those that wait for delivery.
// A sub-agent's task is not among them, as it may rightly take an hour.
func (ms Mailboxes) Backlogs(ctx context.Context, before time.Time) (turns, deliveries Backlog, err error) {
	err = ms.store.read(ctx, func(tx *txn) error {
		const unanswered = `inbox WHERE state = 'waiting' AND lane NOT IN (SELECT id FROM background) AND`
		for rows, into := range map[string]*Backlog{unanswered: &turns, `outbox WHERE`: &deliveries} {
			var oldest int64
			err := tx.QueryRow(`SELECT count(*), coalesce(min(at), 0) FROM `+rows+` at < $1`, before.UnixMilli()).Scan(&into.Count, &oldest)
			if err != nil {
				return err
			}
			into.Oldest = time.UnixMilli(oldest)
		}
		return nil
	})
	return turns, deliveries, err
}
