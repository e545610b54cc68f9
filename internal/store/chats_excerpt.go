package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// maxAnnotations bounds those of one [Excerpt], since commands add them without adding an entry.
const maxAnnotations = 200

// An Excerpt is a stretch of a conversation, as it was at one moment.
type Excerpt struct {
	// Entries are in order. They have no thinking, and their pictures are only named.
	Entries []window.Entry
	// Annotations are those that follow the entries, in order.
	Annotations []Annotation
	// Edits are the whole conversation's annotations of that kind.
	Edits []Annotation
	// HasEarlier says that entries come before these.
	HasEarlier bool
	State      window.State
	// Inbox has what waits in the conversation's lane. Taken is the id of the last of those that is in the transcript.
	Inbox []Item
	Taken int64
}

// Excerpt returns at most limit entries of a conversation: the last that come before a position. It begins with no tool result if it can.
func (c Chats) Excerpt(ctx context.Context, conversation, before int64, limit int) (x Excerpt, err error) {
	err = c.store.read(ctx, func(tx *txn) error {
		if err := x.readState(tx, conversation); err != nil {
			return err
		}
		if err := x.readEntries(tx, conversation, before, limit); err != nil {
			return err
		}
		return x.readAnnotations(tx, conversation, before)
	})
	return x, err
}

func (x *Excerpt) readState(tx *txn, conversation int64) error {
	var key string
	var settingsJSON, stateJSON []byte
	err := tx.QueryRow(`SELECT key, settings, state FROM conversations WHERE id = $1`, conversation).Scan(&key, &settingsJSON, &stateJSON)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	// The transcript can be read even if these cannot.
	var settings Settings
	_ = json.Unmarshal(settingsJSON, &settings)
	_ = json.Unmarshal(stateJSON, &x.State)
	x.Taken = settings.Ticket.ID
	x.Inbox, err = scanAll(tx, scanItem, `SELECT id, at, false, attempts, 0, 0, body FROM inbox
		WHERE lane = $1 AND state = 'waiting' ORDER BY id`, key)
	return err
}

func (x *Excerpt) readEntries(tx *txn, conversation, before int64, limit int) error {
	entries, err := scanAll(tx, scanEntry, `SELECT seq, at, role, stub, detail, text, CASE WHEN role = 'assistant' THEN '' ELSE attached END
		FROM entries WHERE conversation = $1 AND seq < $2 ORDER BY seq DESC LIMIT $3`, conversation, before, limit+1)
	slices.Reverse(entries)
	x.HasEarlier = len(entries) > limit
	if x.HasEarlier {
		entries = entries[1:]
		first := slices.IndexFunc(entries, func(e window.Entry) bool { return e.Role != llm.ToolResult })
		entries = entries[max(first, 0):]
	}
	x.Entries = entries
	return err
}

func (x *Excerpt) readAnnotations(tx *txn, conversation, before int64) (err error) {
	const ofConversation = `SELECT id, seq, at, kind, body FROM annotations WHERE conversation = $1 AND `
	var from int64
	if x.HasEarlier {
		from = x.Entries[0].Seq
	}
	x.Annotations, err = scanAll(tx, scanAnnotation, ofConversation+`seq >= $2 AND seq < $3 ORDER BY seq DESC, id DESC LIMIT $4`,
		conversation, from, before, maxAnnotations)
	if err != nil {
		return err
	}
	slices.Reverse(x.Annotations)
	x.Edits, err = scanAll(tx, scanAnnotation, ofConversation+`kind = $2 ORDER BY seq`, conversation, string(AnnotatedEdit))
	return err
}
