package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"
)

// keptNotices is how long a notice stays after it was made, once it has been seen and its fault is over.
const keptNotices = 30 * 24 * time.Hour

// A Notice is something that the owner is to hear: a failure, or a reminder that has no chat to go to.
type Notice struct {
	ID   string    `json:"id"`
	At   time.Time `json:"at"`
	Text string    `json:"text"`
	// Quote is the text of the message or job that it is about, if the owner should have that.
	Quote string `json:"quote,omitempty"`
	// Problem says that something failed.
	Problem bool `json:"problem"`
	// Topic names a fault that lasts. No other notice of it is taken until [Resolve].
	Topic string `json:"-"`
	// Key is the conversation with which the notice is deleted, if it may hold that one's text.
	Key string `json:"-"`
	// Damaged is a row that could not be read, which the notice keeps.
	Damaged string `json:"-"`
}

// String is all that the owner is shown.
func (n Notice) String() string { return strings.TrimSpace(n.Text + "\n\n" + n.Quote) }

// A NoticeState is how far a notice has come.
type NoticeState string

// The states.
const (
	Unseen NoticeState = "waiting" // It waits for the owner's next contact.
	InChat NoticeState = "posted"  // The outbox has it.
	Seen   NoticeState = "seen"
)

// Notify stores a notice, and then makes further changes. It does neither while the notice's topic is open.
func Notify(n Notice, state NoticeState, then ...Change) Change {
	return ifAny(then, `INSERT INTO notices (id, at, state, topic, problem, key, text, quote, damaged)
		VALUES ($1, $2, $3, nullif($4, ''), $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
		n.ID, n.At.UnixMilli(), string(state), n.Topic, n.Problem, n.Key, storable(n.Text), storable(n.Quote), storable(n.Damaged))
}

// storable replaces what PostgreSQL refuses in a text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "␀"), "\uFFFD")
}

// Resolve says that a topic's fault is over, and then makes further changes. It does neither if the topic is not open.
func Resolve(topic string, then ...Change) Change {
	return ifAny(then, `UPDATE notices SET topic = NULL, problem = 0 WHERE topic = $1`, topic)
}

// ResolveUnder is [Resolve] for each topic that starts with a prefix.
func ResolveUnder(prefix string) Change {
	return statement(`UPDATE notices SET topic = NULL, problem = 0 WHERE topic > '' AND substr(topic, 1, length($1)) = $1`, prefix)
}

// ifAny runs a statement and, if that changed a row, the other changes.
func ifAny(then []Change, query string, args ...any) Change {
	return func(tx *txn) error {
		result, err := tx.Exec(query, args...)
		if err != nil {
			return err
		}
		if changed, err := result.RowsAffected(); err != nil || changed == 0 {
			return err
		}
		return All(then...)(tx)
	}
}

// MarkNotices moves notices to a state. One that was seen stays so.
func MarkNotices(state NoticeState, ids ...string) Change {
	var changes []Change
	for _, id := range ids {
		changes = append(changes, statement(`UPDATE notices SET state = $1 WHERE id = $2 AND state != 'seen'`, string(state), id))
	}
	return All(changes...)
}

// PruneNotices forgets the old notices that need nothing more.
func PruneNotices(now time.Time) Change {
	return statement(`DELETE FROM notices WHERE state = 'seen' AND topic IS NULL AND damaged = '' AND at < $1`,
		now.Add(-keptNotices).UnixMilli())
}

// Notices reads what the owner is to hear.
type Notices struct{ store *Store }

// Notices returns the store's notices.
func (s *Store) Notices() Notices { return Notices{s} }

// Unseen returns those that wait for the owner, oldest first. One that is in the outbox counts if it was made before stuck.
func (ns Notices) Unseen(ctx context.Context, stuck time.Time) ([]Notice, error) {
	return ns.where(ctx, `state != 'seen' AND (state = 'waiting' OR at < $1)`, stuck.UnixMilli())
}

// Problems returns the notices of faults that still last, and of single failures from a time on, oldest first.
func (ns Notices) Problems(ctx context.Context, since time.Time) ([]Notice, error) {
	return ns.where(ctx, `problem = 1 AND (topic IS NOT NULL OR at >= $1)`, since.UnixMilli())
}

// ErrNoNotice says that no notice has an id.
var ErrNoNotice = errors.New("there is no such notice")

// Get returns the one with an id, or [ErrNoNotice].
func (ns Notices) Get(ctx context.Context, id string) (Notice, error) {
	found, err := ns.where(ctx, `id = $1`, id)
	if err != nil {
		return Notice{}, err
	}
	if len(found) == 0 {
		return Notice{}, ErrNoNotice
	}
	return found[0], nil
}

func (ns Notices) where(ctx context.Context, where string, args ...any) ([]Notice, error) {
	return readAll(ctx, ns.store, scanNotice, `SELECT id, at, coalesce(topic, ''), problem, key, text, quote, damaged
		FROM notices WHERE `+where+` ORDER BY seq`, args...)
}

func scanNotice(rows *sql.Rows) (n Notice, err error) {
	var at int64
	err = rows.Scan(&n.ID, &at, &n.Topic, &n.Problem, &n.Key, &n.Text, &n.Quote, &n.Damaged)
	n.At = time.UnixMilli(at)
	return n, err
}

// PostNotice moves a notice that waits to the outbox, and then makes further changes. It does neither if the notice no longer waits.
func PostNotice(id string, then ...Change) Change {
	return ifAny(then, `UPDATE notices SET state = 'posted' WHERE id = $1 AND state = 'waiting'`, id)
}
