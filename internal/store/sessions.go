package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/chela-agent/chela/window"
)

// A Session is all that was said under one key and session id to one audience.
// Each /new starts another conversation in it.
type Session struct {
	Key       string `json:"key"`
	SessionID string `json:"sessionId"`
	Shared    bool   `json:"shared"`
	// Named says that it takes the session id to reach it, not the key alone.
	Named         bool      `json:"named"`
	Conversations int       `json:"conversations"`
	Messages      int64     `json:"messages"`
	Updated       time.Time `json:"updatedAt,omitzero"`
}

// ofSession picks a session's conversations, given [Session.identity] as the first three arguments.
const ofSession = `key = $1 AND session_id = $2 AND shared = $3`

func (s Session) identity() []any { return []any{s.Key, s.SessionID, s.Shared} }

// Sessions lists, reads and erases stored conversations, without loading their windows.
type Sessions struct{ store *Store }

// Sessions returns the store's conversations.
func (s *Store) Sessions() Sessions { return Sessions{s} }

// All returns every session, latest first.
func (ss Sessions) All(ctx context.Context) ([]Session, error) { return ss.where(ctx, "") }

// WithID returns those that have a session id.
func (ss Sessions) WithID(ctx context.Context, id string) ([]Session, error) {
	return ss.where(ctx, `WHERE session_id = $1`, id)
}

// Current returns those that a key alone means, one for each audience.
func (ss Sessions) Current(ctx context.Context, key string) ([]Session, error) {
	return ss.where(ctx, `WHERE key = $1 AND named = 0`, key)
}

func (ss Sessions) where(ctx context.Context, where string, args ...any) ([]Session, error) {
	return readAll(ctx, ss.store, scanSession, `
		SELECT key, session_id, shared, min(named), count(*), coalesce(sum(seq), 0), coalesce(max(at), 0) AS updated
		FROM conversations c LEFT JOIN entries ON conversation = c.id AND seq = (SELECT max(seq) FROM entries WHERE conversation = c.id)
		`+where+` GROUP BY key, session_id, shared ORDER BY updated DESC, key, session_id`, args...)
}

func scanSession(rows *sql.Rows) (s Session, err error) {
	var updated int64
	err = rows.Scan(&s.Key, &s.SessionID, &s.Shared, &s.Named, &s.Conversations, &s.Messages, &updated)
	if updated != 0 {
		s.Updated = time.UnixMilli(updated)
	}
	return s, err
}

// Transcript passes a session's entries to use, one at a time and in order, after
// skipping some. Each of its conversations starts again at Seq 1.
func (ss Sessions) Transcript(ctx context.Context, session Session, skip int64, use func(window.Entry) error) error {
	return ss.store.read(ctx, func(tx *txn) error {
		_, err := scanAll(tx, func(rows *sql.Rows) (struct{}, error) {
			e, err := ss.store.Blobs().scanWholeEntry(rows)
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				return struct{}{}, err
			}
			return struct{}{}, use(e)
		}, `SELECT seq, at, role, stub, detail, text, attached FROM entries
			WHERE conversation IN (SELECT id FROM conversations WHERE `+ofSession+`) ORDER BY conversation, seq LIMIT $4 OFFSET $5`,
			append(session.identity(), int64(1<<62), skip)...)
		return err
	})
}

// Keys returns the keys of the conversations that have a session id, newest first.
func (ss Sessions) Keys(ctx context.Context, sessionID string) ([]string, error) {
	return readAll(ctx, ss.store, scanText, `SELECT key FROM conversations WHERE session_id = $1 ORDER BY id DESC`, sessionID)
}

// HasKey reports whether anything is stored under a key.
func (ss Sessions) HasKey(ctx context.Context, key string) (stored bool, err error) {
	err = ss.store.read(ctx, func(tx *txn) error {
		return tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM conversations WHERE key = $1)`, key).Scan(&stored)
	})
	return stored, err
}
