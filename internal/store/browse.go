package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/chela-agent/chela/window"
)

// Between returns the last entries of a conversation that lie between two
// positions, oldest first, without images or thinking.
func (ss Sessions) Between(ctx context.Context, conversation, after, before int64, limit int) (entries []window.Entry, err error) {
	err = ss.store.read(ctx, func(tx *txn) error {
		entries, err = scanAll(tx, scanEntry, `SELECT seq, at, role, stub, detail, text, '' FROM entries
			WHERE conversation = $1 AND seq > $2 AND seq < $3 ORDER BY seq DESC LIMIT $4`, conversation, after, before, limit)
		return err
	})
	slices.Reverse(entries)
	return entries, err
}

// A KeyedCall is a call with the key of its conversation.
type KeyedCall struct {
	Key string
	Call
}

// CallsSince returns the calls from a time on of the conversations whose keys have a prefix, in the order in which they were made.
func (s *Store) CallsSince(ctx context.Context, keyPrefix string, since time.Time) (calls []KeyedCall, err error) {
	err = s.read(ctx, func(tx *txn) error {
		calls, err = scanAll(tx, scanKeyedCall, `SELECT c.key, calls.call FROM calls JOIN conversations c ON c.id = calls.conversation
			WHERE substr(c.key, 1, length($1)) = $1 AND calls.at >= $2 ORDER BY calls.at, calls.id`, keyPrefix, since.UnixMilli())
		return err
	})
	return calls, err
}

func scanKeyedCall(rows *sql.Rows) (c KeyedCall, err error) {
	var data sql.RawBytes
	err = rows.Scan(&c.Key, &data)
	if err == nil {
		_ = json.Unmarshal(data, &c.Call) // A call that cannot be read counts for nothing.
	}
	return c, err
}
