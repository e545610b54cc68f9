package store

import (
	"context"
	"time"
)

// Post puts a message in the outbox.
func Post(lane string, at time.Time, body any) Change { return PostAs(new(int64), lane, at, body) }

// PostAs is [Post], and sets id to the new row's.
func PostAs(id *int64, lane string, at time.Time, body any) Change {
	return func(tx *txn) error {
		return tx.QueryRow(`INSERT INTO outbox (lane, at, body) VALUES ($1, $2, $3) RETURNING id`,
			lane, at.UnixMilli(), asJSON(body)).Scan(id)
	}
}

// NextPost returns the oldest message of an outbox lane, if it has any.
func (ms Mailboxes) NextPost(ctx context.Context, lane string) (item Item, found bool, err error) {
	return ms.post(ctx, `lane = $1 ORDER BY id LIMIT 1`, lane)
}

// FindPost returns the message with an id, if it is still in the outbox.
func (ms Mailboxes) FindPost(ctx context.Context, id int64) (item Item, found bool, err error) {
	return ms.post(ctx, `id = $1`, id)
}

func (ms Mailboxes) post(ctx context.Context, where string, arg any) (item Item, found bool, err error) {
	err = ms.store.read(ctx, func(tx *txn) error {
		items, err := scanAll(tx, scanItem, `SELECT id, at, false, attempts, sent, 0, body FROM outbox WHERE `+where, arg)
		found = len(items) > 0
		if found {
			item = items[0]
		}
		return err
	})
	return item, found, err
}

// Progress records an outbox item's Attempts and Sent, with its lane and body as they now are.
func Progress(item Item, lane string, body any) Change {
	return statement(`UPDATE outbox SET attempts = $1, sent = $2, lane = $3, body = $4 WHERE id = $5`,
		item.Attempts, item.Sent, lane, asJSON(body), item.ID)
}

// Posted takes an item out of the outbox.
func Posted(item Item) Change { return statement(`DELETE FROM outbox WHERE id = $1`, item.ID) }
