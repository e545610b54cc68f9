package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/sessionkey"
)

// openingLength is the most characters of a [Chat.Opening].
const openingLength = 400

// isReplaced is the SQL for [Chat.Replaced], of a conversation named c.
const isReplaced = `EXISTS (
	SELECT 1 FROM conversations n WHERE n.key = c.key AND n.session_id = c.session_id AND n.shared = c.shared AND n.id > c.id)`

// Chats reads conversations as a person browses them, those that /new has replaced included.
type Chats struct{ store *Store }

// Chats returns the store's conversations, for browsing.
func (s *Store) Chats() Chats { return Chats{s} }

// A Chat describes one conversation.
type Chat struct {
	ID        int64
	Key       string
	SessionID string
	Shared    bool
	Named     bool // It takes the session id to reach it, not the key alone.
	Replaced  bool // A later conversation has taken its place.
	Settings  Settings
	// Updated is zero if it has nothing to show.
	Updated time.Time
	// Title is the one that the owner gave it, and Opening the first lines of the user's or the job's first message
	// that no edit has taken back. Either may be empty.
	Title, Opening string
	// Extent grows with each thing that the assistant or the runtime says there.
	Extent int64
	// Unread says that it has grown since it was last read or, if it never was, since the owner first read any.
	Unread bool
}

// Latest returns the conversations that have something to show, and whose keys have a prefix. The latest comes first.
// The limit applies to those of jobs and sub-agents and to the others apart, so that neither kind crowds out the other.
func (c Chats) Latest(ctx context.Context, prefix string, limit int) ([]Chat, error) {
	return c.list(ctx, `substr(key, 1, length($2)) = $2`, `updated > 0`, limit, prefix)
}

// WithKey returns the latest conversations that have a key, also those with nothing to show.
func (c Chats) WithKey(ctx context.Context, key string, limit int) ([]Chat, error) {
	return c.list(ctx, `key = $2 AND NOT `+isReplaced, `true`, limit, key)
}

// WithIDs returns some conversations, the latest first.
func (c Chats) WithIDs(ctx context.Context, ids ...int64) ([]Chat, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	args := make([]any, len(ids))
	for i, id := range ids {
		args[i] = id
	}
	return c.list(ctx, `id IN `+placeholders(2, len(ids)), `true`, len(ids), args...)
}

// list picks conversations by their row and then by their time, and only then looks up the rest. The args are numbered from $2.
func (c Chats) list(ctx context.Context, where, having string, limit int, args ...any) (chats []Chat, err error) {
	err = c.store.read(ctx, func(tx *txn) error {
		chats, err = scanAll(tx, scanChat, `
			WITH timed AS MATERIALIZED (
				SELECT id, `+automaticSQL(tx)+` AS automatic,
					coalesce((SELECT at FROM entries WHERE conversation = c.id ORDER BY seq DESC LIMIT 1), 0) AS spoken,
					coalesce((SELECT at FROM annotations WHERE conversation = c.id ORDER BY seq DESC, id DESC LIMIT 1), 0) AS annotated
				FROM conversations c WHERE `+where+`),
			dated AS (SELECT id, automatic, CASE WHEN spoken > annotated THEN spoken ELSE annotated END AS updated FROM timed),
			picked AS MATERIALIZED (
				SELECT * FROM (SELECT * FROM dated WHERE automatic AND `+having+` ORDER BY updated DESC, id DESC LIMIT $1) AS jobs UNION ALL
				SELECT * FROM (SELECT * FROM dated WHERE NOT automatic AND `+having+` ORDER BY updated DESC, id DESC LIMIT $1) AS others)
			SELECT c.id, key, session_id, shared, named, settings, updated,
				coalesce(title, ''), seen, (SELECT min(opened) FROM bookmarks),
				`+isReplaced+`,
				`+openingSQL(tx)+`,
				(SELECT count(*) FROM annotations WHERE conversation = c.id) + coalesce((SELECT seq FROM entries e
					WHERE conversation = c.id AND role = 'assistant' AND text != '' AND NOT EXISTS (
						SELECT 1 FROM silent_runs WHERE conversation = c.id AND e.seq BETWEEN first_entry AND last_entry)
					ORDER BY seq DESC LIMIT 1), 0)
			FROM picked JOIN conversations c USING (id) LEFT JOIN bookmarks ON conversation = c.id
			ORDER BY updated DESC, c.id DESC`, append([]any{limit}, args...)...)
		return err
	})
	return chats, err
}

// automaticSQL returns the SQL that tells whether a key is a job's or a sub-agent's, by the word after the agent's id.
func automaticSQL(tx *txn) string {
	find := "instr"
	if tx.postgres {
		find = "strpos"
	}
	rest := fmt.Sprintf(`substr(key, %[1]d + %[2]s(substr(key, %[1]d), ':'))`, len(sessionkey.Start)+1, find)
	return fmt.Sprintf(`(%[1]s LIKE '%[2]s:%%' OR %[1]s LIKE '%[3]s:%%')`, rest, sessionkey.Job, sessionkey.Subagent)
}

// openingSQL returns the SQL for [Chat.Opening], of a conversation named c. It skips the messages that an edit has taken back.
// It looks at only 20 entries beyond those, so that a long conversation without a user's message is not read whole.
func openingSQL(tx *txn) string {
	firstEdited := `CASE WHEN json_valid(body) THEN body ->> 'first' END`
	if tx.postgres {
		firstEdited = `CASE WHEN kind = 'edit' THEN CAST(CAST(body AS JSON) ->> 'first' AS BIGINT) END`
	}
	const edits = `FROM annotations a WHERE a.conversation = c.id AND kind = 'edit'`
	return `coalesce((SELECT substr(text, 1, ` + strconv.Itoa(openingLength) + `) FROM entries e
		WHERE conversation = c.id AND seq <= 20 + (SELECT coalesce(max(a.seq), 0) ` + edits + `)
			AND role = 'user' AND (automatic OR detail NOT LIKE '%"tag":%')
			AND NOT EXISTS (SELECT 1 ` + edits + ` AND a.seq >= e.seq AND ` + firstEdited + ` <= e.seq)
		ORDER BY seq LIMIT 1), '')`
}

func scanChat(rows *sql.Rows) (c Chat, err error) {
	var settings sql.RawBytes
	var updated int64
	var seen, firstOpened sql.NullInt64
	err = rows.Scan(&c.ID, &c.Key, &c.SessionID, &c.Shared, &c.Named, &settings, &updated, &c.Title, &seen, &firstOpened,
		&c.Replaced, &c.Opening, &c.Extent)
	if err != nil {
		return c, err
	}
	_ = json.Unmarshal(settings, &c.Settings) // A row that cannot be read must not hide the others.
	if end := strings.LastIndexByte(c.Opening, '\n'); end > 0 && utf8.RuneCountInString(c.Opening) == openingLength {
		c.Opening = c.Opening[:end] // Half of the line that stands for a file would pass for the user's words.
	}
	if updated > 0 {
		c.Updated = time.UnixMilli(updated)
	}
	c.Unread = c.Extent > seen.Int64 && (seen.Valid || firstOpened.Valid && updated > firstOpened.Int64)
	return c, nil
}

// MarkRead records that the owner has read a conversation as far as a [Chat.Extent].
func MarkRead(conversation, extent int64, now time.Time) Change {
	return All(addBookmark(conversation, now), statement(
		`UPDATE bookmarks SET seen = $2, revision = revision + 1 WHERE conversation = $1 AND seen < $2`, conversation, extent))
}

// SetTitle sets a [Chat.Title].
func SetTitle(conversation int64, title string, now time.Time) Change {
	return All(addBookmark(conversation, now), statement(
		`UPDATE bookmarks SET title = $2, revision = revision + 1 WHERE conversation = $1`, conversation, title))
}

func addBookmark(conversation int64, now time.Time) Change {
	return statement(`INSERT INTO bookmarks SELECT id, '', 0, CAST($2 AS BIGINT), 0 FROM conversations WHERE id = $1
		ON CONFLICT (conversation) DO NOTHING`, conversation, now.UnixMilli())
}

// Revision returns a text that changes whenever a transcript, its annotations, a bookmark, a question or the inbox does, in any process.
// A message that is written without a gateway shows in it only once the model has answered.
func (c Chats) Revision(ctx context.Context) (revision string, err error) {
	sums := []string{
		`count(*) FROM conversations`, `max(id) FROM calls`, `max(id) FROM audit`, `max(id) FROM annotations`,
		`sum(revision) FROM bookmarks`, `max(id) FROM inbox`, `count(*) FROM inbox WHERE state = 'waiting'`,
		`max(seq) FROM questions`, `count(*) FROM questions WHERE open = 1`,
	}
	for i, sum := range sums {
		sums[i] = fmt.Sprintf(`CAST(coalesce((SELECT %s), 0) AS TEXT)`, sum)
	}
	err = c.store.read(ctx, func(tx *txn) error {
		return tx.QueryRow(`SELECT ` + strings.Join(sums, ` || ' ' || `)).Scan(&revision)
	})
	return revision, err
}

// Busy returns the keys of the conversations for which the inbox has work.
func (c Chats) Busy(ctx context.Context) (keys []string, err error) {
	err = c.store.read(ctx, func(tx *txn) error {
		keys, err = scanAll(tx, scanText, `SELECT DISTINCT lane FROM inbox WHERE state = 'waiting'`)
		return err
	})
	return keys, err
}
