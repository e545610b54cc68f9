package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/chela-agent/chela/window"
)

// An Archive reads the transcripts of all conversations but sub-agents', also those that /new has replaced.
// It is for the caller to decide who may see which.
type Archive struct{ store *Store }

// Archive returns the store's transcripts.
func (s *Store) Archive() Archive { return Archive{s} }

// An Archived is a conversation that has entries.
type Archived struct {
	ID        int64
	Key       string
	SessionID string
	Shared    bool
	Began     int64 // It is the time of the first entry, in Unix milliseconds.
	Last      int64 // It is the number of the last entry.
}

// WithPrefix returns the conversations whose keys have a prefix, oldest first.
func (a Archive) WithPrefix(ctx context.Context, prefix string) ([]Archived, error) {
	return a.list(ctx, `substr(key, 1, length($1)) = $1`, prefix)
}

// WithKey returns the conversations that have a key, oldest first.
func (a Archive) WithKey(ctx context.Context, key string) ([]Archived, error) {
	return a.list(ctx, `key = $1`, key)
}

// Find returns the conversation with an id.
func (a Archive) Find(ctx context.Context, id int64) (c Archived, found bool, err error) {
	all, err := a.list(ctx, `id = $1`, id)
	if len(all) == 0 {
		return Archived{}, false, err
	}
	return all[0], true, err
}

func (a Archive) list(ctx context.Context, where string, arg any) (all []Archived, err error) {
	scan := func(rows *sql.Rows) (c Archived, err error) {
		err = rows.Scan(&c.ID, &c.Key, &c.SessionID, &c.Shared, &c.Began, &c.Last)
		return c, err
	}
	all, err = readAll(ctx, a.store, scan, `SELECT id, key, session_id, shared,
			coalesce((SELECT at FROM entries WHERE conversation = c.id ORDER BY seq LIMIT 1), 0),
			coalesce((SELECT max(seq) FROM entries WHERE conversation = c.id), 0)
		FROM conversations c WHERE parent IS NULL AND `+where+` ORDER BY id`, arg)
	return slices.DeleteFunc(all, func(c Archived) bool { return c.Last == 0 }), err
}

// Entries returns at most limit entries of a conversation, from first to last. They have no images or
// thinking, and a tool result that has a stub has no text.
func (a Archive) Entries(ctx context.Context, conversation, first, last int64, limit int) ([]window.Entry, error) {
	return readAll(ctx, a.store, scanEntry, `SELECT seq, at, role, stub, detail,
			CASE WHEN role = 'tool' AND stub != '' THEN '' ELSE text END, ''
		FROM entries WHERE conversation = $1 AND seq BETWEEN $2 AND $3 ORDER BY seq LIMIT $4`, conversation, first, last, limit)
}

// Entry returns an entry of a conversation, whole.
func (a Archive) Entry(ctx context.Context, conversation, seq int64) (window.Entry, error) {
	var found []window.Entry
	err := a.store.read(ctx, func(tx *txn) (err error) {
		found, err = scanAll(tx, a.store.Blobs().scanWholeEntry, `SELECT seq, at, role, stub, detail, text, attached FROM entries
			WHERE conversation = $1 AND seq = $2`, conversation, seq)
		return err
	})
	if err != nil {
		return window.Entry{}, err
	}
	if len(found) == 0 {
		return window.Entry{}, fmt.Errorf("this conversation has no entry %d", seq)
	}
	return found[0], nil
}

// Silent returns a function that reports whether an entry of a conversation belongs to a job's run that sent nothing.
// Such entries are deleted in time.
func (a Archive) Silent(ctx context.Context, conversation int64) (func(seq int64) bool, error) {
	var spans []Span
	err := a.store.read(ctx, func(tx *txn) (err error) {
		spans, err = scanAll(tx, func(rows *sql.Rows) (s Span, err error) {
			err = rows.Scan(&s.first, &s.last)
			return s, err
		}, `SELECT first_entry, last_entry FROM silent_runs WHERE conversation = $1`, conversation)
		return err
	})
	return func(seq int64) bool {
		return slices.ContainsFunc(spans, func(s Span) bool { return s.first <= seq && seq <= s.last })
	}, err
}
