package store

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/base/sessionkey"
	"github.com/chela-agent/chela/llm"
)

// A reconciler makes salvaged rows agree with one another, so that every conversation can go on.
type reconciler struct {
	tx     *txn
	result *Repaired
}

// reconcile needs the table named expected, which lists the entries that there should be.
// Unless that list is whole, any number that a transcript skips counts as a lost message.
func (m reconciler) reconcile(agentID string) error {
	if err := m.adoptTranscripts(agentID); err != nil {
		return err
	}
	if err := m.dropDangling(); err != nil {
		return err
	}
	if slices.Contains(m.result.Incomplete, "blob_refs") {
		if err := m.restoreBlobRefs(); err != nil {
			return err
		}
	}
	if !slices.Contains(m.result.Incomplete, "entries") {
		return nil
	}
	if !m.result.GapsAreExact {
		_, err := m.tx.Exec(`INSERT OR IGNORE INTO expected WITH RECURSIVE n (conversation, seq) AS (
			SELECT conversation, min(max(seq), 1000000) FROM entries GROUP BY conversation
			UNION ALL SELECT conversation, seq - 1 FROM n WHERE seq > 1) SELECT * FROM n`)
		if err != nil {
			return err
		}
	}
	return m.markGaps()
}

// adoptTranscripts gives a conversation to the entries that have none. Its audience is unknown, so only the owner can read it.
func (m reconciler) adoptTranscripts(agentID string) (err error) {
	m.result.Recovered, err = scanAll(m.tx, scanText, `INSERT INTO conversations (id, key, session_id, shared, named, settings, state)
		SELECT conversation, $1 || conversation, 'recovered-' || conversation, 0, 1, '{}', json_object('last', max(seq))
		FROM entries WHERE conversation NOT IN (SELECT id FROM conversations) GROUP BY conversation RETURNING key`,
		sessionkey.Prefix(agentID)+sessionkey.Local+":recovered-")
	m.result.Recovered = append([]string{}, m.result.Recovered...)
	return err
}

// dropDangling deletes what refers to a lost conversation, whose id a new one may get.
func (m reconciler) dropDangling() error {
	if _, err := m.tx.Exec(`UPDATE conversations SET parent = NULL WHERE parent NOT IN (SELECT id FROM conversations)`); err != nil {
		return err
	}
	dangling, err := scanAll(m.tx, scanText, `SELECT DISTINCT "table" FROM pragma_foreign_key_check`)
	if err != nil {
		return err
	}
	for _, table := range append(dangling, "expected") {
		if _, err := m.tx.Exec(`DELETE FROM ` + table + ` WHERE conversation NOT IN (SELECT id FROM conversations)`); err != nil {
			return err
		}
	}
	return nil
}

// restoreBlobRefs has each picture that an entry shows held for that entry again.
func (m reconciler) restoreBlobRefs() error {
	found, err := scanAll(m.tx, func(rows *sql.Rows) (refs []blobRef, err error) {
		var ref blobRef
		var attached sql.RawBytes
		err = rows.Scan(&ref.conversation, &ref.seq, &attached)
		for _, ref.blob = range blob.Find(attached) {
			refs = append(refs, ref)
		}
		return refs, err
	}, `SELECT conversation, seq, attached FROM entries WHERE attached != ''`)
	if err != nil {
		return err
	}
	for _, ref := range slices.Concat(found...) {
		if err := ref.insert(m.tx); err != nil { // A second row for the same entry does no harm.
			return err
		}
	}
	return nil
}

// A stretch is a run of lost entries.
type stretch struct {
	key                       string
	conversation, first, last int64
}

func (m reconciler) markGaps() error {
	// Along a run of consecutive numbers, the difference from the row's number stays the same.
	stretches, err := scanAll(m.tx, func(rows *sql.Rows) (s stretch, err error) {
		err = rows.Scan(&s.key, &s.conversation, &s.first, &s.last)
		return s, err
	}, `SELECT key, conversation, min(seq), max(seq) FROM (
			SELECT conversation, seq, seq - row_number() OVER (PARTITION BY conversation ORDER BY seq) AS run FROM expected e
			WHERE NOT EXISTS (SELECT 1 FROM entries WHERE conversation = e.conversation AND seq = e.seq))
		JOIN conversations ON id = conversation GROUP BY conversation, run ORDER BY key, conversation, run`)
	if err != nil {
		return err
	}
	for _, s := range stretches {
		if n := len(m.result.Gaps); n == 0 || m.result.Gaps[n-1].Key != s.key {
			m.result.Gaps = append(m.result.Gaps, Gap{Key: s.key})
		}
		m.result.Gaps[len(m.result.Gaps)-1].Messages += int(s.last - s.first + 1)
		if err := m.markGap(s); err != nil {
			return err
		}
	}
	return nil
}

// markGap tells the reader and the model what is missing. Providers refuse a tool result that answers
// no call, so the results that follow the gap get a stand-in for the message that made their calls.
func (m reconciler) markGap(s stretch) error {
	var before int64
	err := m.tx.QueryRow(`SELECT coalesce((SELECT at FROM entries WHERE conversation = $1 AND seq < $2 ORDER BY seq DESC LIMIT 1),
		(SELECT min(at) FROM entries WHERE conversation = $1), 0)`, s.conversation, s.first).Scan(&before)
	if err != nil {
		return err
	}
	calls, err := m.renameResults(s.conversation, s.last+1)
	if err != nil {
		return err
	}
	insert := func(seq int64, role llm.Role, text string, calls []llm.ToolCall) Change {
		detail := jsonValue{llm.Message{Calls: calls}, true}
		return statement(`INSERT INTO entries (conversation, seq, at, role, stub, detail, text, attached)
			VALUES ($1, $2, $3, $4, '', $5, $6, '')`, s.conversation, seq, before, string(role), detail, text)
	}
	text := fmt.Sprintf("[Messages lost here to damage in the database: %d]", s.last-s.first+1)
	mark := insert(s.first, llm.User, text, nil)
	if len(calls) > 0 && s.first == s.last {
		mark = insert(s.last, llm.Assistant, text, calls)
	} else if len(calls) > 0 {
		mark = All(mark, insert(s.last, llm.Assistant, "", calls))
	}
	if err := mark(m.tx); err != nil {
		return err
	}
	// The next turn then leaves out replayed thinking, whose signatures no longer match what is before it.
	return statement(`UPDATE conversations SET state = json_set(state, '$.suspect', json('true'), '$.last', max($1, state ->> '$.last'))
		WHERE id = $2`, s.last, s.conversation)(m.tx)
}

// renameResults gives new ids to the tool results in a row from seq on, and returns calls with those ids.
func (m reconciler) renameResults(conversation, seq int64) (calls []llm.ToolCall, err error) {
	for ; ; seq++ {
		id := fmt.Sprint("lost_", seq)
		result, err := m.tx.Exec(`UPDATE entries SET detail = json_set(coalesce(nullif(detail, ''), '{}'), '$.callId', $1)
			WHERE conversation = $2 AND seq = $3 AND role = 'tool'`, id, conversation, seq)
		if err != nil {
			return nil, err
		}
		if changed, err := result.RowsAffected(); err != nil || changed == 0 {
			return calls, err
		}
		calls = append(calls, llm.ToolCall{ID: id, Name: "unknown", Arguments: "{}"})
	}
}
