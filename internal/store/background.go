package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/chela-agent/chela/internal/base/sessionkey"
)

// A BackgroundRow is a sub-agent or a command that has outlived its turn, and whose end has not been reported.
type BackgroundRow struct {
	// ID is a sub-agent's key, or a command's job id.
	ID string
	// Conversation is the id of the one that started it.
	Conversation int64
	Label        string
	// Gateway is the id of the one that runs a command. It is empty for a sub-agent, which any may run.
	Gateway string
	At      time.Time
	Stop    StopRequest
	Body    string // The store does not read it.
}

// IsSubagent reports whether the row is a sub-agent's, and not a command's.
func (r BackgroundRow) IsSubagent() bool { return r.Gateway == "" }

// A StopRequest asks the gateway to end some background work. Any process can make one. Its value is stored.
type StopRequest string

// The requests. Without one, the value is empty.
const (
	StopAndNote  StopRequest = "note"   // The conversation gets a note of it, which begins no turn.
	StopSilently StopRequest = "silent" // The conversation has been reset, or is being deleted.
)

// Background reads the table of background work. Each method returns the oldest first.
type Background struct{ store *Store }

// Background returns the store's background work.
func (s *Store) Background() Background { return Background{s} }

// Of returns the work that any of a session's conversations has started.
func (b Background) Of(ctx context.Context, session Session) ([]BackgroundRow, error) {
	return b.rows(ctx, `conversation IN (SELECT id FROM conversations WHERE `+ofSession+`)`, session.identity()...)
}

// OfAgent returns the work that any of an agent's conversations has started.
func (b Background) OfAgent(ctx context.Context, agent string) ([]BackgroundRow, error) {
	return b.rows(ctx, `conversation IN (SELECT id FROM conversations WHERE substr(key, 1, length($1)) = $1)`, sessionkey.Prefix(agent))
}

// Find returns the work with an id.
func (b Background) Find(ctx context.Context, id string) (row BackgroundRow, found bool, err error) {
	rows, err := b.rows(ctx, `id = $1`, id)
	if len(rows) == 0 {
		return row, false, err
	}
	return rows[0], true, err
}

// WatchedBy returns the commands of a gateway, and all work that is to be stopped.
func (b Background) WatchedBy(ctx context.Context, gateway string) ([]BackgroundRow, error) {
	return b.rows(ctx, `gateway = $1 OR stop != ''`, gateway)
}

// CommandsElsewhere returns the commands that other gateways than one have started, under a conversation's key or, for "", under any.
func (b Background) CommandsElsewhere(ctx context.Context, gateway, key string) ([]BackgroundRow, error) {
	const elsewhere = `gateway NOT IN ('', $1)`
	if key == "" {
		return b.rows(ctx, elsewhere, gateway)
	}
	return b.rows(ctx, elsewhere+` AND conversation IN (SELECT id FROM conversations WHERE key = $2)`, gateway, key)
}

// Stranded returns the sub-agents that nothing will take further: they have no work in the inbox, and no open question.
func (b Background) Stranded(ctx context.Context) ([]BackgroundRow, error) {
	return b.rows(ctx, `gateway = ''
		AND NOT EXISTS (SELECT 1 FROM inbox WHERE lane = background.id AND state != 'done')
		AND NOT EXISTS (SELECT 1 FROM questions WHERE source = background.id AND open = 1)`)
}

const backgroundColumns = `id, conversation, label, gateway, at, stop, body`

func (b Background) rows(ctx context.Context, where string, args ...any) ([]BackgroundRow, error) {
	return readAll(ctx, b.store, scanBackground, `SELECT `+backgroundColumns+` FROM background WHERE `+where+` ORDER BY at, id`, args...)
}

func scanBackground(rows *sql.Rows) (r BackgroundRow, err error) {
	var at int64
	err = rows.Scan(&r.ID, &r.Conversation, &r.Label, &r.Gateway, &at, &r.Stop, &r.Body)
	r.At = time.UnixMilli(at)
	return r, err
}

// AddBackground stores work that has begun.
func AddBackground(r BackgroundRow) Change {
	return statement(`INSERT INTO background (`+backgroundColumns+`) VALUES `+placeholders(1, 7),
		r.ID, r.Conversation, r.Label, r.Gateway, r.At.UnixMilli(), string(r.Stop), r.Body)
}

// StopBackground asks for some work to be ended.
func StopBackground(request StopRequest, rows ...BackgroundRow) Change {
	var changes []Change
	for _, row := range rows {
		changes = append(changes, statement(`UPDATE background SET stop = $1 WHERE id = $2 AND stop != $3`,
			string(request), row.ID, string(StopSilently)))
	}
	return All(changes...)
}

// FinishBackground deletes the row of some work. It makes further changes only if the row was there and
// was not to be stopped silently, so that an end is reported once, and never to a conversation that is gone.
func FinishBackground(id string, then ...Change) Change {
	return func(tx *txn) error {
		stops, err := scanAll(tx, scanText, `DELETE FROM background WHERE id = $1 RETURNING stop`, id)
		if err != nil || len(stops) == 0 || StopRequest(stops[0]) == StopSilently {
			return err
		}
		return All(then...)(tx)
	}
}

// An Allowance counts the steps that are taken for one message, by all the runs that follow from it, in any process.
type Allowance struct {
	store *Store
	id    string
}

// Allowance returns the count of steps that has an id.
func (s *Store) Allowance(id string) Allowance { return Allowance{s, id} }

// Take adds steps, unless the count has reached a limit. It reports whether it did.
func (a Allowance) Take(ctx context.Context, steps, limit int, now time.Time) (taken bool, err error) {
	err = a.store.write(ctx, func(tx *txn) error {
		counts, err := scanAll(tx, scanNumber, `INSERT INTO allowances VALUES ($1, $2, $3) ON CONFLICT (id)
			DO UPDATE SET steps = allowances.steps + excluded.steps, at = excluded.at WHERE allowances.steps < $4
			RETURNING steps`, a.id, steps, now.UnixMilli(), limit)
		taken = len(counts) > 0
		return err
	})
	return taken, err
}

// PruneAllowances deletes the counts that have not changed since a time.
func PruneAllowances(before time.Time) Change {
	return statement(`DELETE FROM allowances WHERE at < $1`, before.UnixMilli())
}
