package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/chela-agent/chela/llm"
)

// A Purpose says why a model was called.
type Purpose string

// The purposes.
const (
	Reply   Purpose = "reply" // The call is the first of a turn.
	Step    Purpose = "step"  // The call is a later one of a turn.
	Notes   Purpose = "notes" // The call lets the model save notes before a compaction.
	Summary Purpose = "summary"
	// Heartbeat is every call of one, so that their cost can be shown apart.
	Heartbeat  Purpose = "heartbeat"
	Renewal    Purpose = "renewal"    // The call has no output, and keeps the conversation in the provider's cache.
	Search     Purpose = "search"     // The call is a provider's own search of the web.
	Transcript Purpose = "transcript" // The call turns a recording into text.
	Check      Purpose = "check"      // The call only tests that the model works.
)

// A Call is the record of one answered request to a model.
type Call struct {
	At      time.Time `json:"at"`
	Purpose Purpose   `json:"purpose"`
	Model   string    `json:"model"`
	Usage   llm.Usage `json:"usage"`
	// Cost is in US dollars, of input and output; nil if the price is unknown.
	Cost *float64 `json:"cost,omitempty"`
	// LongWrite says that the cache was written for an hour, at the higher price.
	LongWrite bool `json:"longWrite,omitempty"`
	// Flex says that a slower tier gave the answer, at half the price.
	Flex bool `json:"flex,omitempty"`
	// Spared is how many more tokens the request would have had without folds, and OfFold says that it was made for one.
	Spared int  `json:"spared,omitempty"`
	OfFold bool `json:"ofFold,omitempty"`
	// Cause says why the cache was missed; empty after a hit.
	Cause string `json:"cause,omitempty"`
	// Diff is how the head had changed by then. It can hold retracted text, so no model may see it.
	Diff string `json:"diff,omitempty"`
	// Account is charged when the call is stored.
	Account Account `json:"-"`
}

func (call Call) insert(tx *txn, conversation int64) error {
	_, err := tx.Exec(`INSERT INTO calls (conversation, at, call) VALUES ($1, $2, $3)`, conversation, call.At.UnixMilli(), asJSON(call))
	if err != nil {
		return err
	}
	return call.charge(tx, conversation)
}

// Calls reads the records of the calls to models.
type Calls struct{ store *Store }

// Calls returns the store's records of calls.
func (s *Store) Calls() Calls { return Calls{s} }

// Latest returns a conversation's latest calls, oldest first.
func (cs Calls) Latest(ctx context.Context, c *Conversation, limit int) (calls []Call, err error) {
	err = cs.store.read(ctx, func(tx *txn) error {
		calls, err = scanReadable[Call](tx, `SELECT call FROM calls WHERE conversation = $1 ORDER BY id DESC LIMIT $2`, c.id, limit)
		return err
	})
	slices.Reverse(calls)
	return calls, err
}

// A KeyedCall is a call with the key of its conversation.
type KeyedCall struct {
	Key string
	Call
}

// Since returns the calls from a time on of the conversations whose keys have a prefix, in the order in which they were made.
func (cs Calls) Since(ctx context.Context, keyPrefix string, since time.Time) ([]KeyedCall, error) {
	return readAll(ctx, cs.store, scanKeyedCall, `SELECT c.key, calls.call FROM calls JOIN conversations c ON c.id = calls.conversation
		WHERE substr(c.key, 1, length($1)) = $1 AND calls.at >= $2 ORDER BY calls.at, calls.id`, keyPrefix, since.UnixMilli())
}

func scanKeyedCall(rows *sql.Rows) (c KeyedCall, err error) {
	var data sql.RawBytes
	err = rows.Scan(&c.Key, &data)
	if err == nil {
		_ = json.Unmarshal(data, &c.Call) // A call that cannot be read counts for nothing.
	}
	return c, err
}
