package store

import (
	"context"
	"time"
)

// A Backlog is the messages that wait in the inbox or the outbox.
type Backlog struct {
	Count  int
	Oldest time.Time
}

// Backlogs returns the messages from before a time that still wait for a turn, and those that wait for delivery.
func (s *Store) Backlogs(ctx context.Context, before time.Time) (turns, deliveries Backlog, err error) {
	err = s.read(ctx, func(tx *txn) error {
		for rows, into := range map[string]*Backlog{`inbox WHERE state = 'waiting' AND`: &turns, `outbox WHERE`: &deliveries} {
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
