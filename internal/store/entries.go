package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

func insertEntries(tx *txn, blobs Blobs, conversation int64, entries []window.Entry, after int64) error {
	for _, e := range entries {
		if e.Seq <= after {
			continue
		}
		images, save := blobs.saveImages(e.Images, conversation, e.Seq)
		if err := save(tx); err != nil {
			return err
		}
		attached := llm.Message{Images: images, Replay: e.Replay}
		e.Images, e.Replay = nil, nil
		if _, err := tx.Exec(`INSERT INTO entries VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, conversation, e.Seq, e.At.UnixMilli(),
			string(e.Role), e.Stub, jsonValue{e, true}, e.Text, jsonValue{attached, true}); err != nil {
			return err
		}
	}
	return nil
}

// windowEntries leaves out what the window will not send again, so that a turn
// costs what it sends, and not what the conversation has ever held.
// Unreadable is the last of them that could not be decoded, or 0.
func windowEntries(tx *txn, blobs Blobs, conversation int64, state window.State) (entries []window.Entry, unreadable int64, err error) {
	scan := func(rows *sql.Rows) (window.Entry, error) {
		e, whole, err := decodeEntry(rows)
		if !whole {
			unreadable = e.Seq
		} else if err == nil {
			e.Message, err = blobs.LoadImages(e.Message)
		}
		return e, err
	}
	const mostReserved = 1 << 16 // The stored positions may be damaged.
	entries = slices.Grow(entries, int(min(max(state.Last-state.Start+1, 0), mostReserved)))
	entries, err = appendScanned(entries, tx, scan, `SELECT seq, at, role, stub, detail,
			CASE WHEN seq <= $3 AND role = 'tool' AND stub != '' THEN '' ELSE text END,
			CASE WHEN seq <= $3 OR seq <= $4 AND role = 'assistant' THEN '' ELSE attached END
		FROM entries WHERE conversation = $1 AND seq >= $2 ORDER BY seq`, conversation, state.Start, state.Tidied, state.Rebuilt)
	if err != nil {
		return nil, 0, err
	}
	return entries, unreadable, loadSkillsInUse(tx, conversation, state, entries)
}

// loadSkillsInUse fills in the text of the results that are sent whole although they lie in the tidied part.
func loadSkillsInUse(tx *txn, conversation int64, state window.State, entries []window.Entry) error {
	for i, e := range entries {
		if e.Seq > state.Tidied || !state.InUse(e) {
			continue
		}
		row := tx.QueryRow(`SELECT text FROM entries WHERE conversation = $1 AND seq = $2`, conversation, e.Seq)
		if err := row.Scan(&entries[i].Text); err != nil {
			return err
		}
	}
	return nil
}

// scanWholeEntry also reads the entry's pictures.
func (bs Blobs) scanWholeEntry(rows *sql.Rows) (window.Entry, error) {
	e, err := scanEntry(rows)
	if err == nil {
		e.Message, err = bs.LoadImages(e.Message)
	}
	return e, err
}

// scanEntry gives an entry whose JSON cannot be read with only its role, time and text.
func scanEntry(rows *sql.Rows) (window.Entry, error) {
	e, _, err := decodeEntry(rows)
	return e, err
}

func decodeEntry(rows *sql.Rows) (e window.Entry, whole bool, err error) {
	var at int64
	var role string
	var detail, attached sql.RawBytes
	if err := rows.Scan(&e.Seq, &at, &role, &e.Stub, &detail, &e.Text, &attached); err != nil {
		return e, false, err
	}
	e.At, e.Role = time.UnixMilli(at), llm.Role(role)
	for _, part := range [][]byte{detail, attached} {
		if len(part) > 0 && json.Unmarshal(part, &e) != nil {
			return e, false, nil
		}
	}
	return e, true, nil
}
