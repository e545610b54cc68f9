package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/chela-agent/chela/window"
)

// A Listing describes a conversation without loading it.
type Listing struct {
	Key       string
	SessionID string
	Shared    bool
	Settings  Settings
	Updated   time.Time
	// Depth is 0 for the conversation that was asked about, more for its
	// sub-agents and theirs, and -1 for all others.
	Depth int

	id int64
}

// List returns conversations, latest first: c, those under it and, with others,
// all that have a message. One that /new replaced is left out.
func (ss Sessions) List(ctx context.Context, c *Conversation, others bool) ([]Listing, error) {
	from := "tree JOIN conversations c USING (id)"
	if others {
		from = "conversations c LEFT JOIN tree USING (id)"
	}
	return readAll(ctx, ss.store, scanListing, `
		WITH RECURSIVE tree (id, depth) AS (
			SELECT CAST($1 AS BIGINT), 0 UNION ALL SELECT c.id, depth + 1 FROM conversations c JOIN tree ON parent = tree.id)
		SELECT * FROM (
			SELECT c.id, key, session_id, shared, settings, coalesce(depth, -1) AS depth,
				coalesce((SELECT at FROM entries WHERE conversation = c.id ORDER BY seq DESC LIMIT 1), 0) AS updated
			FROM `+from+` WHERE NOT `+isReplaced+`
		) AS latest WHERE updated > 0 OR depth > 0 ORDER BY updated DESC, id DESC`, c.id)
}

func scanListing(rows *sql.Rows) (l Listing, err error) {
	var settings sql.RawBytes
	var updated int64
	err = rows.Scan(&l.id, &l.Key, &l.SessionID, &l.Shared, &settings, &l.Depth, &updated)
	if err == nil {
		l.Updated = time.UnixMilli(updated)
		_ = json.Unmarshal(settings, &l.Settings) // A row that cannot be read must not hide the others.
	}
	return l, err
}

// History returns a conversation's latest entries, oldest first, without
// images or thinking. Tool results are among them only if asked for.
func (ss Sessions) History(ctx context.Context, l Listing, limit int, results bool) (entries []window.Entry, err error) {
	entries, err = readAll(ctx, ss.store, scanEntry, `SELECT seq, at, role, stub, detail, text, '' FROM entries
		WHERE conversation = $1 AND ($2 = 1 OR role != 'tool' AND text != '') ORDER BY seq DESC LIMIT $3`, l.id, results, limit)
	slices.Reverse(entries)
	return entries, err
}

// Between returns the last entries of a conversation that lie between two
// positions, oldest first, without images or thinking.
func (ss Sessions) Between(ctx context.Context, conversation, after, before int64, limit int) (entries []window.Entry, err error) {
	entries, err = readAll(ctx, ss.store, scanEntry, `SELECT seq, at, role, stub, detail, text, '' FROM entries
		WHERE conversation = $1 AND seq > $2 AND seq < $3 ORDER BY seq DESC LIMIT $4`, conversation, after, before, limit)
	slices.Reverse(entries)
	return entries, err
}
