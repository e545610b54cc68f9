package store

import (
	"context"
	"slices"
	"time"
)

// An Outcome is what became of a tool call, or of a request to run a command.
type Outcome string

// The outcomes.
const (
	Done     Outcome = "ok"
	Failed   Outcome = "failed"
	Pending  Outcome = "pending" // The chat service had not taken the message yet.
	Refused  Outcome = "refused"
	Approved Outcome = "approved" // It is recorded on its own, before the command starts.
)

// An AuditEvent is a line of the audit record. Its writer masks the secrets in it.
type AuditEvent struct {
	At      time.Time `json:"at"`
	Key     string    `json:"sessionKey"`
	Sender  string    `json:"sender,omitempty"` // It is empty for the local user.
	Tool    string    `json:"tool"`
	Input   string    `json:"input"`
	Outcome Outcome   `json:"outcome"`
	Detail  string    `json:"detail,omitempty"`
}

func (e AuditEvent) insert(tx *txn, conversation int64) error {
	_, err := tx.Exec(`INSERT INTO audit (conversation, at, outcome, event) VALUES ($1, $2, $3, $4)`,
		conversation, e.At.UnixMilli(), string(e.Outcome), asJSON(e))
	return err
}

// An AuditFilter chooses events. Its empty fields match all.
type AuditFilter struct {
	KeyPrefix, Key string
	Outcome        Outcome
	Limit          int
}

// Audit reads the audit record.
type Audit struct{ store *Store }

// Audit returns the store's audit record.
func (s *Store) Audit() Audit { return Audit{s} }

// Events returns the latest events that match, oldest first.
func (a Audit) Events(ctx context.Context, f AuditFilter) (events []AuditEvent, err error) {
	err = a.store.read(ctx, func(tx *txn) error {
		events, err = scanReadable[AuditEvent](tx, `SELECT event FROM audit JOIN conversations ON conversations.id = conversation
			WHERE substr(key, 1, length($1)) = $1 AND $2 IN ('', key) AND $3 IN ('', outcome) ORDER BY audit.id DESC LIMIT $4`,
			f.KeyPrefix, f.Key, string(f.Outcome), f.Limit)
		return err
	})
	slices.Reverse(events)
	return events, err
}

// AddAuditEvent adds to the audit record of the newest conversation with the event's key and a session id, if one is stored.
// Unlike [Store.Commit], it may be used while that conversation's turn goes on in another goroutine.
func AddAuditEvent(sessionID string, e AuditEvent) Change {
	return func(tx *txn) error {
		ids, err := scanAll(tx, scanNumber, `SELECT id FROM conversations WHERE key = $1 AND session_id = $2 ORDER BY id DESC LIMIT 1`,
			e.Key, sessionID)
		if err != nil || len(ids) == 0 {
			return err
		}
		return e.insert(tx, ids[0])
	}
}
