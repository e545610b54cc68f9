package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A RunRedactor returns the record of a cron run without the text that it has from the conversations being erased, if it has any.
// wroteBetween reports whether the assistant wrote in those between two times, in Unix milliseconds.
type RunRedactor func(record []byte, wroteBetween func(fromMs, toMs int64) bool) (redacted any, changed bool)

// ErasureRules decide about the rows whose bodies the store does not read.
type ErasureRules struct {
	Run RunRedactor
	// Delivery reports whether a row of the outbox, which is owed to the chat of the conversation with a key,
	// is erased with that conversation. If so, the notices that it carries wait for the owner's next contact.
	Delivery func(key string, body []byte) (erase bool, notices []string)
}

// Erase deletes sessions with those of their sub-agents, and leaves none of their
// text in the database's files. The caller holds the lock of each one's key.
func (ss Sessions) Erase(ctx context.Context, rules ErasureRules, sessions ...Session) error {
	var changes []Change
	for _, session := range sessions {
		identity := session.identity()
		changes = append(changes,
			eraseQueued(rules, session), redactRuns(rules.Run, ofSession, identity...),
			eraseConversations(ofSession, identity...),
			statement(`DELETE FROM questions WHERE key = $1`, session.Key),
			statement(`DELETE FROM notices WHERE key = $1`, session.Key))
	}
	if err := ss.store.Apply(ctx, changes...); err != nil {
		return err
	}
	return ss.store.Maintenance().Scrub(ctx)
}

// Scrub removes what deleted conversations leave behind: their pictures and files, and their text in the database's unused space.
func (m Maintenance) Scrub(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if err := m.store.Blobs().Collect(ctx); err != nil {
		err = fmt.Errorf("deleted, but its pictures may stay in %s until the next deletion: %w", m.store.Blobs().dir(), err)
		return errors.Join(err, m.vacuum(ctx))
	}
	if err := m.vacuum(ctx); err != nil {
		return fmt.Errorf("deleted, but its text may stay in unused parts of %s until the next deletion: %w", m.store, err)
	}
	return nil
}

// withSubagents returns a subquery for the ids of the conversations that match a condition, and of all under them.
func withSubagents(where string) string {
	return `(WITH RECURSIVE tree (id) AS (SELECT id FROM conversations WHERE ` + where + `
		UNION ALL SELECT c.id FROM conversations c JOIN tree ON parent = tree.id) SELECT id FROM tree)`
}

// eraseConversations deletes those that match a condition, and all that hangs on them.
func eraseConversations(where string, args ...any) Change {
	doomed := withSubagents(where)
	return func(tx *txn) error {
		// Of the conversations that have followed each other under one session id, the last has the grants.
		ofDoomed := `(SELECT max(id) FROM conversations c WHERE c.key = grants.key AND c.session_id = grants.session_id) IN ` + doomed
		if _, err := tx.Exec(`DELETE FROM grants WHERE `+ofDoomed, args...); err != nil {
			return err
		}
		const subagents = `(SELECT id FROM background WHERE conversation IN `
		err := All(
			statement(`UPDATE inbox SET state = 'done', body = '' WHERE state != 'done' AND lane IN `+subagents+doomed+`)`, args...),
			statement(`DELETE FROM questions WHERE key IN (SELECT key FROM conversations WHERE parent IN `+doomed+`)`, args...),
		)(tx)
		if err != nil {
			return err
		}
		tables := []string{"entries", "heads", "calls", "audit", "silent_runs", "continuations", "background", "annotations", "bookmarks"}
		for _, table := range tables {
			if _, err := tx.Exec(`DELETE FROM `+table+` WHERE conversation IN `+doomed, args...); err != nil {
				return err
			}
		}
		// The rows stay, lapsed, to tell the collector which blobs to look at. SQLite may use a conversation's id again.
		release := statement(`UPDATE blob_refs SET conversation = 0, seq = 0, held_until = 0 WHERE conversation IN `+doomed, args...)
		return All(release, statement(`DELETE FROM conversations WHERE id IN `+doomed, args...))(tx)
	}
}

// eraseQueued drops what the gateway holds of a session: what it overheard, the
// message of a turn that was cut short, and replies that are owed to its chat. A
// message that no turn has taken yet is left to start the next conversation.
func eraseQueued(rules ErasureRules, session Session) Change {
	return func(tx *txn) error {
		all, err := scanReadable[Settings](tx, `SELECT settings FROM conversations WHERE `+ofSession, session.identity()...)
		if err != nil || len(all) == 0 {
			return err
		}
		taken := slices.MaxFunc(all, func(a, b Settings) int { return cmp.Compare(a.Ticket.ID, b.Ticket.ID) }).Ticket.ID
		if err := Handle(session.Key, taken)(tx); err != nil || session.Named {
			return err
		}
		_, err = tx.Exec(`UPDATE inbox SET state = 'done', body = '' WHERE lane = $1 AND state = 'overheard'`, session.Key)
		if err != nil {
			return err
		}
		return eraseUndelivered(tx, rules, session.Key)
	}
}

// eraseUndelivered removes from the outbox what the rules say goes with a conversation.
func eraseUndelivered(tx *txn, rules ErasureRules, key string) error {
	items, err := owedToChatsOf(tx, key)
	if err != nil {
		return err
	}
	var changes []Change
	for _, item := range items {
		if erase, notices := rules.Delivery(key, item.Body); erase {
			changes = append(changes, Posted(item), MarkNotices(Unseen, notices...))
		}
	}
	return All(changes...)(tx)
}

// owedToChatsOf returns what the outbox holds for the chats that have written to a key. A message's
// source is its chat's name and then its id, and each of a chat's lanes starts with that name.
func owedToChatsOf(tx *txn, key string) ([]Item, error) {
	sources, err := scanAll(tx, scanText, `SELECT source FROM inbox WHERE lane = $1 AND source IS NOT NULL`, key)
	if err != nil {
		return nil, err
	}
	chats := map[string]bool{}
	for _, source := range sources {
		chats[source[:strings.LastIndexByte(source, ' ')+1]] = true
	}
	delete(chats, "")
	var owed []Item
	for chat := range chats {
		items, err := scanAll(tx, scanItem, `SELECT id, at, false, attempts, sent, 0, body FROM outbox
			WHERE substr(lane || ' ', 1, length($1)) = $1`, chat)
		if err != nil {
			return nil, err
		}
		owed = append(owed, items...)
	}
	return owed, nil
}

// redactRuns removes from the records of cron runs what they have from the conversations that match a condition.
func redactRuns(redact RunRedactor, where string, args ...any) Change {
	type row struct {
		id     RunID
		record []byte
	}
	return func(tx *txn) error {
		wrote, err := scanAll(tx, scanNumber, `SELECT at FROM entries
			WHERE role = 'assistant' AND conversation IN (SELECT id FROM conversations WHERE `+where+`) ORDER BY at`, args...)
		if err != nil {
			return err
		}
		wroteBetween := func(from, to int64) bool {
			i, _ := slices.BinarySearch(wrote, from)
			return i < len(wrote) && wrote[i] <= to
		}
		runs, err := scanAll(tx, func(rows *sql.Rows) (r row, err error) {
			err = rows.Scan(&r.id.Job, &r.id.Seq, &r.record)
			return r, err
		}, `SELECT job, seq, run FROM cron_runs`)
		if err != nil {
			return err
		}
		var changes []Change
		for _, run := range runs {
			if redacted, changed := redact(run.record, wroteBetween); changed {
				changes = append(changes, SetRun(run.id, redacted))
			}
		}
		return All(changes...)(tx)
	}
}

// vacuum rewrites the database and empties its log, as deleted text lingers in both.
func (m Maintenance) vacuum(ctx context.Context) error {
	db, err := m.store.open(ctx)
	if err != nil || m.store.IsPostgres() { // PostgreSQL's files, logs and replicas are its operator's
		return m.store.diagnose(err)
	}
	if _, err := db.ExecContext(ctx, "VACUUM"); err != nil {
		return m.store.diagnose(err)
	}
	return checkpoint(ctx, db)
}
