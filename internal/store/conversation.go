package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A Conversation is a chat's transcript and window. Changes to it are kept by [Store.Commit].
type Conversation struct {
	Key       string
	SessionID string
	// Shared is part of a conversation's identity, so that what was said in
	// private is never the history of a chat that others can read.
	Shared   bool
	Settings Settings
	Window   window.Window
	// Unsaved says that new entries are not stored, as a heartbeat's are not.
	Unsaved bool
	// Snapshot says that its holder does not have the lock, so that a commit stores only the records.
	Snapshot bool
	Idle     IdleWork

	// Damage says what follows from a part of it that could not be read, or is "". The next commit stores it without that part.
	Damage string

	parent    int64 // It is the id of the parent of a sub-agent that is not yet stored.
	named     bool
	succeeds  bool  // It takes the place of another, whose grants end when it is stored.
	id        int64 // It is zero until the first commit.
	committed int64 // It is the number of the last entry that is stored.
}

// Settings are what the user chose for one conversation. Empty means the default.
type Settings struct {
	Model     string       `json:"model,omitempty"`
	Thinking  llm.Thinking `json:"thinking,omitempty"`
	Reasoning string       `json:"reasoning,omitempty"`
	Elevated  string       `json:"elevated,omitempty"`
	Verbose   string       `json:"verbose,omitempty"`
	Usage     string       `json:"usage,omitempty"` // It chooses the footer on replies.
	Queue     string       `json:"queue,omitempty"` // It says what becomes of a message in mid-turn.
	// A sub-agent's assignment.
	Task  string `json:"task,omitempty"`
	Label string `json:"label,omitempty"`

	// Untold is what went wrong with the last reply, until the next turn tells the model.
	Untold string `json:"untold,omitempty"`

	Ticket Ticket `json:"ticket,omitzero"`
}

// A Ticket ties the last message taken from the inbox to its entry. The two are
// stored together, so after a crash it is certain whether its turn had begun.
type Ticket struct {
	ID  int64 `json:"id"`
	Seq int64 `json:"seq"`
}

// ID returns the number by which an [Archive] knows the conversation, or zero before its first commit.
// SQLite may give the number of a deleted conversation to a new one.
func (c *Conversation) ID() int64 { return c.id }

// Session returns the identity of the session that the conversation is part of.
func (c *Conversation) Session() Session {
	return Session{Key: c.Key, SessionID: c.SessionID, Shared: c.Shared}
}

// Successor returns an empty conversation that, once committed, takes c's place.
func (c *Conversation) Successor() *Conversation {
	next := &Conversation{Key: c.Key, SessionID: c.SessionID, Shared: c.Shared, Settings: c.Settings, named: c.named, succeeds: true}
	next.Window.State.Cache.Rhythm = c.Window.State.Cache.Rhythm // The user's habits are the same.
	next.Settings.Untold = ""
	return next
}

// Child returns an empty conversation for a sub-agent of c, with c's audience.
func (c *Conversation) Child(key string, settings Settings) *Conversation {
	return &Conversation{Key: key, SessionID: newSessionID(), Shared: c.Shared, Settings: settings, parent: c.id}
}

func newSessionID() string { return strings.ToLower(rand.Text()) }

// Load returns the conversation that a key has for an audience, or a new one.
// With a session id it returns the one of that name, which may be another.
func (s *Store) Load(ctx context.Context, key, sessionID string, shared bool) (*Conversation, error) {
	c := &Conversation{Key: key, SessionID: cmp.Or(sessionID, newSessionID()), Shared: shared, named: sessionID != ""}
	return c, s.read(ctx, func(tx *txn) error {
		var settings, state, head, idle []byte
		err := tx.QueryRow(`SELECT id, session_id, named, settings, state, coalesce(head, '{}'), idle
			FROM conversations LEFT JOIN heads ON conversation = id
			WHERE key = $1 AND shared = $2 AND (session_id = $3 OR $3 = '' AND named = 0)
			ORDER BY id DESC LIMIT 1`, key, shared, sessionID).
			Scan(&c.id, &c.SessionID, &c.named, &settings, &state, &head, &idle)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		c.Idle = decodeIdleWork(idle)
		return loadWindow(tx, s.Blobs(), c, settings, state, head)
	})
}

// loadWindow decodes a conversation's row and reads its entries. It leaves out what it cannot read,
// and says so in Damage, since the conversation could otherwise take no message again, not even /new.
func loadWindow(tx *txn, blobs Blobs, c *Conversation, settings, state, head []byte) (err error) {
	w := &c.Window
	if json.Unmarshal(settings, &c.Settings) != nil {
		c.Settings, c.Damage = Settings{}, "its settings, such as the model, are back at their defaults"
	}
	if json.Unmarshal(state, &w.State) != nil {
		w.State, c.Damage = window.State{}, "the model is sent all of it again"
		err := tx.QueryRow(`SELECT coalesce(max(seq), 0) FROM entries WHERE conversation = $1`, c.id).Scan(&w.State.Last)
		if err != nil {
			return err
		}
	}
	if json.Unmarshal(head, &w.Head) != nil {
		w.Head, c.Damage = window.Head{}, "any summary of its earlier part is lost"
		w.State.Cache.Used = time.Time{} // With a cold cache, the next turn builds a new head.
	}
	c.committed = w.State.Last
	var unreadable int64
	w.Entries, unreadable, err = windowEntries(tx, blobs, c.id, w.State)
	if unreadable > 0 {
		c.Damage = fmt.Sprintf("the model no longer sees its first %d messages", w.StartAfter(unreadable))
	}
	return err
}

// A Record is a [Call] or an [AuditEvent].
type Record interface {
	insert(tx *txn, conversation int64) error
}

// Commit stores what changed in a conversation, and the records of that, all or nothing.
func (s *Store) Commit(ctx context.Context, c *Conversation, records ...Record) error {
	if c.Snapshot {
		return commitSnapshot(ctx, s, c, records)
	}
	id := c.id
	err := s.write(ctx, func(tx *txn) (err error) {
		id, err = saveConversation(tx, c)
		if err != nil {
			return err
		}
		if c.Window.HeadChanged {
			_, err := tx.Exec(`INSERT INTO heads VALUES ($1, $2) ON CONFLICT (conversation) DO UPDATE SET head = excluded.head`,
				id, asJSON(c.Window.Head))
			if err != nil {
				return err
			}
		}
		for _, record := range records {
			if err := record.insert(tx, id); err != nil {
				return err
			}
		}
		if c.Unsaved {
			return nil
		}
		return insertEntries(tx, s.Blobs(), id, c.Window.Entries, c.committed)
	})
	if err == nil {
		c.id, c.committed, c.Window.HeadChanged = id, c.Window.State.Last, false
	}
	return err
}

func saveConversation(tx *txn, c *Conversation) (id int64, err error) {
	settings, state := asJSON(c.Settings), asJSON(c.Window.State)
	if c.id != 0 {
		_, err = tx.Exec(`UPDATE conversations SET settings = $1, state = $2, idle = $3, idle_at = $4 WHERE id = $5`,
			settings, state, asJSON(c.Idle), c.Idle.earliest(), c.id)
		return c.id, err
	}
	if c.succeeds {
		if err := endGrants(c.Key, c.SessionID)(tx); err != nil {
			return 0, err
		}
	}
	err = tx.QueryRow(`INSERT INTO conversations (key, session_id, shared, named, settings, state, parent, idle, idle_at)
		VALUES ($1, $2, $3, $4, $5, $6, nullif(CAST($7 AS BIGINT), 0), $8, $9) RETURNING id`,
		c.Key, c.SessionID, c.Shared, c.named, settings, state, c.parent, asJSON(c.Idle), c.Idle.earliest()).Scan(&id)
	return id, err
}
