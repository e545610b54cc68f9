package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"
)

// Why a message was not taken into the inbox.
var (
	ErrDuplicate = errors.New("the message was received before")
	ErrFlood     = errors.New("too many messages are waiting in this conversation")
)

// InboxState is how far a message has come.
type InboxState string

// The states.
const (
	Waiting   InboxState = "waiting"
	Overheard InboxState = "overheard" // It starts no turn, but is context for the next.
	Handled   InboxState = "done"      // It is kept only so that a repeat is noticed.
)

// An Incoming is a message for the inbox.
type Incoming struct {
	Lane   string
	Source string // It is unique to the message, or empty for one that cannot come twice.
	// Written is when the message was written, if its service says. It tells apart messages with
	// one Source, as when another bot takes over an account and numbers its messages from 1 again.
	Written time.Time
	At      time.Time
	State   InboxState
	Body    any
	// Limit is the most that the lane holds in this state. Past it, a Waiting
	// message is refused, and an Overheard one pushes out the oldest.
	Limit int
}

// Receive puts a message in the inbox, or fails with [ErrDuplicate] or [ErrFlood].
func Receive(in Incoming) Change {
	return func(tx *txn) error {
		// Within a lane, ids then rise in the order of their commits, and a repeat sees its original.
		if err := tx.serialize(in.Lane); err != nil {
			return err
		}
		source := in.Source
		if !in.Written.IsZero() {
			source += "@" + strconv.FormatInt(in.Written.Unix(), 10)
		}
		var known bool
		var open int
		// A row from schema 5 has no time in its source, but cannot be the original of a message that was written after it.
		err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM inbox WHERE source = $1 OR source = $2 AND at >= $3),
			(SELECT count(*) FROM inbox WHERE lane = $4 AND state != 'done' AND state = $5)`,
			source, in.Source, in.Written.UnixMilli(), in.Lane, string(in.State)).Scan(&known, &open)
		switch {
		case err != nil:
			return err
		case known:
			return ErrDuplicate
		case in.State == Waiting && open >= in.Limit:
			return ErrFlood
		}
		_, err = tx.Exec(`INSERT INTO inbox (lane, source, at, state, body) VALUES ($1, nullif($2, ''), $3, $4, $5)`,
			in.Lane, source, in.At.UnixMilli(), string(in.State), asJSON(in.Body))
		if err != nil || in.State != Overheard || open < in.Limit {
			return err
		}
		return dropOverheard(tx, in.Lane, open+1-in.Limit)
	}
}

// dropOverheard drops a lane's oldest overheard messages, and has the next one count them.
func dropOverheard(tx *txn, lane string, count int) error {
	const oldest = `SELECT id FROM inbox WHERE lane = $1 AND state != 'done' AND state = 'overheard' ORDER BY id`
	return All(
		statement(`UPDATE inbox SET omitted = (SELECT sum(omitted + 1) FROM inbox WHERE id IN (`+oldest+` LIMIT $2))
			WHERE id IN (`+oldest+` LIMIT 1 OFFSET $2)`, lane, count),
		statement(`UPDATE inbox SET state = 'done', body = '' WHERE id IN (`+oldest+` LIMIT $2)`, lane, count),
	)(tx)
}

// An Item is a message in the inbox or the outbox.
type Item struct {
	ID        int64
	At        time.Time
	Overheard bool
	Attempts  int
	Sent      int // In the outbox, it counts the parts that are done with.
	Omitted   int // It counts the overheard messages before this one that were dropped.
	Body      []byte
}

func scanItem(rows *sql.Rows) (item Item, err error) {
	var at int64
	err = rows.Scan(&item.ID, &at, &item.Overheard, &item.Attempts, &item.Sent, &item.Omitted, &item.Body)
	item.At = time.UnixMilli(at)
	return item, err
}

// Inbox returns the messages of a lane that have not been handled, oldest first.
func (ms Mailboxes) Inbox(ctx context.Context, lane string) ([]Item, error) {
	return readAll(ctx, ms.store, scanItem, `SELECT id, at, state = 'overheard', attempts, 0, omitted, body FROM inbox
		WHERE lane = $1 AND state != 'done' ORDER BY id`, lane)
}

// Attempt counts another try at a message in the inbox.
func Attempt(id int64) Change {
	return statement(`UPDATE inbox SET attempts = attempts + 1 WHERE id = $1`, id)
}

// Handle marks a lane's messages up to an id as dealt with, and drops their text.
func Handle(lane string, through int64) Change {
	return statement(`UPDATE inbox SET state = 'done', body = '' WHERE lane = $1 AND state != 'done' AND id <= $2`, lane, through)
}

// HandleOne is [Handle] for one message.
func HandleOne(id int64) Change {
	return statement(`UPDATE inbox SET state = 'done', body = '' WHERE id = $1`, id)
}

// Prune deletes the messages from before a time that await no answer. It takes only the oldest, to keep the transaction short.
func Prune(before time.Time) Change {
	return statement(`DELETE FROM inbox WHERE id IN (SELECT id FROM inbox WHERE at < $1 AND state != 'waiting' ORDER BY at LIMIT 20000)`,
		before.UnixMilli())
}
