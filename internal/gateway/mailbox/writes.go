package mailbox

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
)

// ErrStale is for a change that finds a row other than it was read, as when another gateway has fired the same schedule.
var ErrStale = errors.New("the schedule has moved on")

// A Writer commits the gateway's changes to the store. It is safe for concurrent use.
type Writer struct {
	queue  queue.Queue
	now    func() time.Time
	failed atomic.Bool
}

// NewWriter returns a writer that adds its jobs to a queue.
func NewWriter(q queue.Queue, now func() time.Time) *Writer { return &Writer{queue: q, now: now} }

// Begin starts a set of writes with some changes.
func (wr *Writer) Begin(changes ...store.Change) *Writes {
	return &Writes{Now: wr.now(), writer: wr, changes: changes}
}

// Apply commits changes that make no work owed.
func (wr *Writer) Apply(ctx context.Context, changes ...store.Change) error {
	return wr.Begin(changes...).Commit(ctx)
}

// Post has a message delivered, after those already owed to its chat.
func (wr *Writer) Post(ctx context.Context, d Delivery) error {
	w := wr.Begin()
	w.Send(d)
	return w.Commit(ctx)
}

// TakeFailure reports whether a commit has failed since the last call in a way that may be the database's fault.
func (wr *Writer) TakeFailure() bool { return wr.failed.Swap(false) }

// Writes are changes that are committed together with their jobs, so that none is lost or made twice.
type Writes struct {
	// Now is the time at which the writes were begun, which their rows get.
	Now time.Time
	// AfterCommit, if set, is called once they are stored.
	AfterCommit func()

	writer  *Writer
	changes []store.Change
	jobs    []queue.Job
}

// Add adds changes that make no work owed.
func (w *Writes) Add(changes ...store.Change) { w.changes = append(w.changes, changes...) }

// Send puts a message in the outbox. The id that it returns is set by the commit.
func (w *Writes) Send(d Delivery) (id *int64) {
	id = new(int64)
	w.Add(store.PostAs(id, d.Chat.Address(), w.Now, d))
	w.jobs = append(w.jobs, queue.Job{Kind: queue.Delivery, Key: d.Chat.Address()})
	return id
}

// Move puts a message of the outbox in another lane.
func (w *Writes) Move(item store.Item, lane string, d Delivery) {
	w.Add(store.Progress(item, lane, d))
	w.jobs = append(w.jobs, queue.Job{Kind: queue.Delivery, Key: lane})
}

// Receive puts a message in the inbox. The commit fails with [store.ErrDuplicate] or [store.ErrFlood] if it is refused.
func (w *Writes) Receive(row store.Incoming) {
	w.Add(store.Receive(row))
	if row.State == store.Waiting {
		work, _ := row.Body.(Work)
		w.jobs = append(w.jobs, queue.Job{Kind: queue.KindOfLane(row.Lane), Key: row.Lane, Gateway: work.Gateway})
	}
}

// Submit puts work that no chat sent in the inbox, unless [MaxWaiting] messages are there.
func (w *Writes) Submit(work Work) { w.submit(work, MaxWaiting) }

// Record puts work for which [Work.IsRecord] holds in the inbox, however full that is.
func (w *Writes) Record(work Work) { w.submit(work, math.MaxInt) }

func (w *Writes) submit(work Work, limit int) {
	w.Receive(store.Incoming{Lane: work.Address.Key, At: w.Now, State: store.Waiting, Body: work, Limit: limit})
}

// TellModel adds a note of a failure to a conversation.
func (w *Writes) TellModel(conversation agent.Address, note string) {
	w.Record(Work{Address: conversation, Note: true, Message: agent.Message{Tag: agent.FailureTag, Text: note}})
}

// OnlyIf adds the writes that build makes, as the changes that depend on a condition.
// Their jobs are added in any case, since a job that finds no work does nothing.
func (w *Writes) OnlyIf(condition func(then ...store.Change) store.Change, build func(*Writes)) {
	dependent := &Writes{Now: w.Now}
	build(dependent)
	w.Add(condition(dependent.changes...))
	w.jobs = append(w.jobs, dependent.jobs...)
}

// Commit stores all of the writes, or none. It may be called again after a failure.
func (w *Writes) Commit(ctx context.Context) error {
	err := w.writer.queue.Commit(ctx, w.jobs, w.changes...)
	switch {
	case err == nil && w.AfterCommit != nil:
		w.AfterCommit()
	case err != nil && !errors.Is(err, store.ErrDuplicate) && !errors.Is(err, store.ErrFlood) && !errors.Is(err, ErrStale):
		w.writer.failed.Store(true)
	}
	return err
}
