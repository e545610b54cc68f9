package store

import (
	"context"
	"database/sql"
	"time"
)

// A GrantHolder says whose a grant is. With only Agent set, it is all of that agent's conversations.
type GrantHolder struct {
	Agent string `json:"agent"`
	Key   string `json:"sessionKey,omitempty"`
	// SessionID is empty for a job or a heartbeat, whose grants outlast their transcripts.
	SessionID string `json:"sessionId,omitempty"`
	Job       string `json:"job,omitempty"` // It is in lower case.
}

// A GrantRow is a grant as it is stored. The store does not read its body. Times are in Unix milliseconds.
type GrantRow struct {
	ID int64
	GrantHolder
	Scope    string
	Body     string
	At, Used int64
}

// Grants reads the table of grants.
type Grants struct{ store *Store }

// Grants returns the store's grants.
func (s *Store) Grants() Grants { return Grants{s} }

// All returns every agent's grants, oldest first.
func (g Grants) All(ctx context.Context) ([]GrantRow, error) { return g.rows(ctx, "") }

// Of returns the grants that count for a holder: its own, and those of all its agent's conversations.
func (g Grants) Of(ctx context.Context, h GrantHolder) ([]GrantRow, error) {
	return g.rows(ctx, `WHERE agent = $1 AND (key = '' OR key = $2 AND session_id = $3)`, h.Agent, h.Key, h.SessionID)
}

func (g Grants) rows(ctx context.Context, where string, args ...any) ([]GrantRow, error) {
	query := `SELECT id, agent, key, session_id, job, scope, body, at, used FROM grants ` + where + ` ORDER BY id`
	return readAll(ctx, g.store, scanGrant, query, args...)
}

func scanGrant(rows *sql.Rows) (r GrantRow, err error) {
	err = rows.Scan(&r.ID, &r.Agent, &r.Key, &r.SessionID, &r.Job, &r.Scope, &r.Body, &r.At, &r.Used)
	return r, err
}

// AddGrant stores a grant, unless its holder has the same one for as long.
func AddGrant(r GrantRow) Change {
	return statement(`INSERT INTO grants (agent, key, session_id, job, scope, body, at, used)
		SELECT $1, $2, $3, $4, $5, $6, CAST($7 AS BIGINT), CAST($8 AS BIGINT)
		WHERE NOT EXISTS (SELECT 1 FROM grants WHERE agent = $1 AND key = $2 AND session_id = $3 AND scope = $5 AND body = $6)`,
		r.Agent, r.Key, r.SessionID, r.Job, r.Scope, r.Body, r.At, r.Used)
}

// UseGrant records when a grant was last used.
func UseGrant(id int64, at time.Time) Change {
	return statement(`UPDATE grants SET used = $1 WHERE id = $2`, at.UnixMilli(), id)
}

// RemoveGrant deletes a grant, if there is one with that id.
func RemoveGrant(id int64) Change { return statement(`DELETE FROM grants WHERE id = $1`, id) }

// endGrants deletes the grants that last for a conversation.
func endGrants(key, sessionID string) Change {
	return statement(`DELETE FROM grants WHERE key = $1 AND session_id = $2`, key, sessionID)
}
