package store

import (
	"database/sql"
	"slices"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A Span is the entries of one turn. The zero value is none.
type Span struct{ conversation, first, last int64 }

// TurnSpan returns the entries of the turn that took an inbox item, if that is the
// conversation's latest ticket. They end before any message that a person wrote.
func (c *Conversation) TurnSpan(ticket int64) Span {
	first, entries := c.Settings.Ticket.Seq, c.Window.Entries
	start := slices.IndexFunc(entries, func(e window.Entry) bool { return e.Seq == first })
	if c.Settings.Ticket.ID != ticket || start < 0 {
		return Span{}
	}
	span := Span{conversation: c.id, first: first}
	for _, e := range entries[start:] {
		if e.Role == llm.User && e.Tag == "" {
			break
		}
		span.last = e.Seq
	}
	return span
}

// MarkSilent has the entries of a run that sent nothing deleted with its record. Those of a run that
// was not isolated also wait until they have left the window, which must only grow while it is cached.
func MarkSilent(id RunID, span Span, isolated bool) Change {
	return statement(`INSERT INTO silent_runs
		SELECT CAST($1 AS TEXT), CAST($2 AS BIGINT), id, CAST($3 AS BIGINT), CAST($4 AS BIGINT), CAST($5 AS BIGINT)
		FROM conversations WHERE id = $6`, id.Job, id.Seq, span.first, span.last, isolated, span.conversation)
}

// ForgetSilentRuns deletes the records of a job's silent runs, and their entries as [PruneSilentRuns] does.
func ForgetSilentRuns(job string) Change {
	records := statement(`DELETE FROM cron_runs WHERE job = $1 AND seq IN (SELECT seq FROM silent_runs WHERE job = $1)`, job)
	return All(records, PruneSilentRuns)
}

// PruneSilentRuns is the [Change] that deletes the entries of silent runs whose records are gone.
func PruneSilentRuns(tx *txn) error {
	type candidate struct {
		RunID
		Span
		unseen bool // The run was isolated, or /new has replaced its conversation.
	}
	candidates, err := scanAll(tx, func(rows *sql.Rows) (c candidate, err error) {
		err = rows.Scan(&c.Job, &c.Seq, &c.conversation, &c.first, &c.last, &c.unseen)
		return c, err
	}, `SELECT s.job, s.seq, c.id, first_entry, last_entry, isolated = 1 OR `+isReplaced+`
		FROM silent_runs s JOIN conversations c ON c.id = s.conversation
		WHERE NOT EXISTS (SELECT 1 FROM cron_runs r WHERE r.job = s.job AND r.seq = s.seq)`)
	if err != nil {
		return err
	}
	starts := map[int64]int64{}
	var changes []Change
	for _, c := range candidates {
		if _, known := starts[c.conversation]; !known {
			starts[c.conversation], err = windowStart(tx, c.conversation)
			if err != nil {
				return err
			}
		}
		if c.unseen || c.last < starts[c.conversation] {
			changes = append(changes,
				statement(`DELETE FROM entries WHERE conversation = $1 AND seq BETWEEN $2 AND $3`, c.conversation, c.first, c.last),
				statement(`DELETE FROM silent_runs WHERE job = $1 AND seq = $2`, c.Job, c.Seq))
		}
	}
	return All(changes...)(tx)
}

func windowStart(tx *txn, conversation int64) (int64, error) {
	states, err := scanReadable[window.State](tx, `SELECT state FROM conversations WHERE id = $1`, conversation)
	if len(states) == 0 {
		return 0, err
	}
	return states[0].Start, err
}
