package question

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// turnWait is how long a turn waits before it pauses. Until then, a command that waits with it loses nothing.
	turnWait = 3 * time.Minute
	// messageWait is how long another message waits behind a question, in case the answer follows it.
	messageWait = 5 * time.Second
	// pollInterval is how soon a turn sees an answer, which any process may have stored.
	pollInterval = 100 * time.Millisecond
)

var errAskedBefore = errors.New("the owner has yet to answer an earlier heartbeat's request; skip this task without a word")

// Params describe the run that an [Asking] is for.
type Params struct {
	Board Board
	Run   Run
	// Chat returns where the owner is asked, and their id there if it is a direct chat. A nil chat leaves it to the page and the terminal.
	Chat func(context.Context) (chat *channel.Chat, person string)
	// Show, if set, shows a question to the caller that waits for the turn. It returns what to call once the question is closed.
	Show func(Question) (hide func())
	// Stays says that the turn cannot pause, since its caller has no way to get a later reply.
	Stays bool
	// ByHand says that a person asked for this run of a job, so that an earlier no does not count.
	ByHand bool
	// Answered is the question after which the run goes on, if any.
	Answered *Question
	Mask     func(string) string
}

// An Asking asks the questions of one run and its sub-agents, one at a time. It is safe for concurrent use.
// A nil Asking has asked nothing.
type Asking struct {
	Params
	turn chan struct{} // It is full while a question is being asked.

	mu          sync.Mutex
	waiting     *Question // The run is to pause for it.
	interrupted bool      // It pauses because another message waits.
	refused     bool
	replayed    bool
}

// NewAsking returns the asking of a run. It touches the database only when something is asked.
func NewAsking(p Params) *Asking {
	return &Asking{Params: p, turn: make(chan struct{}, 1), refused: p.Answered != nil && p.Answered.Answer == approval.Refuse}
}

// Ask is the run's [approval.Asker].
func (a *Asking) Ask(ctx context.Context, request approval.Request) (approval.Answer, error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return approval.Refuse, ctx.Err()
	}
	if a.Waits() {
		return approval.Refuse, approval.ErrWaiting
	}
	if answer, known := a.replay(request); known {
		return answer, nil
	}
	earlier, err := ListFrom(ctx, a.Board.Store, a.Run.source())
	switch {
	case err != nil:
		return approval.Refuse, err
	case a.Run.Kind.recurs() && !a.ByHand && wasRefused(earlier, request):
		a.update(func() { a.refused = true })
		return approval.Refuse, nil
	case a.Run.Kind == Heartbeat && slices.ContainsFunc(earlier, func(q Question) bool { return q.State == Open }):
		a.update(func() { a.refused = true })
		return approval.Refuse, errAskedBefore
	}
	q, err := a.post(ctx, request, earlier)
	if err != nil {
		return approval.Refuse, err
	}
	if a.Run.Kind != Turn {
		a.update(func() { a.waiting = &q })
		return approval.Refuse, approval.ErrWaiting
	}
	return a.await(ctx, q)
}

func (a *Asking) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

// replay gives, once, the answer after which the run goes on. A request with grants needs none, since the run holds those.
func (a *Asking) replay(request approval.Request) (answer approval.Answer, known bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.Answered == nil || a.replayed || len(request.Grants) > 0 || !isSame(a.Answered.Request, request) {
		return approval.Refuse, false
	}
	a.replayed = true
	return a.Answered.Answer, true
}

func isSame(a, b approval.Request) bool {
	if len(a.Grants)+len(b.Grants) > 0 {
		return slices.Equal(a.Grants, b.Grants)
	}
	return a.String() == b.String()
}

// wasRefused reports whether the latest answer to the same request was a no.
func wasRefused(earlier []Question, request approval.Request) bool {
	for _, q := range slices.Backward(earlier) {
		if q.State == Answered && isSame(q.Request, request) {
			return q.Answer == approval.Refuse
		}
	}
	return false
}

// post stores a question in place of any that its source has open, and has it sent.
func (a *Asking) post(ctx context.Context, request approval.Request, earlier []Question) (Question, error) {
	w := a.Board.Writer.Begin()
	q := Question{ID: strings.ToLower(rand.Text()[:8]), At: w.Now, Request: request, Run: a.Run, State: Open}
	q.Chat, q.Person = a.Chat(ctx)
	for _, old := range earlier {
		if old.State == Open {
			old.end(w, Withdrawn)
		}
	}
	row, err := q.row()
	if err != nil {
		return q, err
	}
	w.Add(store.AddQuestion(row))
	switch {
	case q.Chat != nil:
		w.Send(q.delivery(mailbox.Asks, a.Mask(q.markdown())+q.howToAnswer()))
	case a.Run.Kind != Turn || a.Run.Work.Return != nil: // No caller waits for the run.
		const how = "Answer on the page, with `chela questions`, or in a chat with `/approve %s %s` or `deny`."
		text := a.Mask(q.markdown()) + fmt.Sprintf(how, q.ID, q.PlainYes())
		notice.Add(w, destination.Destination{}, store.Notice{ID: noticeID(q.ID), Key: row.Key, Text: text})
	}
	return q, w.Commit(ctx)
}

// await waits for the answer to a turn's question. If none comes soon, the turn is to pause, unless it cannot.
func (a *Asking) await(ctx context.Context, q Question) (approval.Answer, error) {
	hide := func() {}
	if a.Show != nil {
		hide = a.Show(q)
	}
	now, interrupted := a.watch(ctx, q)
	ctx = context.WithoutCancel(ctx)
	if now.State == Open && !a.Stays {
		a.update(func() { a.waiting, a.interrupted = &q, interrupted })
		return approval.Refuse, approval.ErrWaiting
	}
	defer hide()
	w := a.Board.Writer.Begin(revise(q.ID, func(stored *Question) store.Change {
		stored.Taken = true
		return nil
	}))
	q.end(w, Expired)
	if err := w.Commit(ctx); err != nil {
		return approval.Refuse, err
	}
	if now.State != Answered {
		return approval.Refuse, context.DeadlineExceeded
	}
	return now.Answer, nil
}

// watch returns a question once it is closed, or as it is when the turn should wait no longer.
func (a *Asking) watch(ctx context.Context, q Question) (_ Question, interrupted bool) {
	if !a.Stays {
		wait := turnWait
		if deadline, limited := ctx.Deadline(); limited {
			wait = min(wait, time.Until(deadline)*3/4) // The turn needs time to pause in.
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, wait)
		defer cancel()
	}
	var behindSince time.Time
	for timespan.Wait(ctx, pollInterval) {
		now, found, err := Find(ctx, a.Board.Store, q.ID)
		switch {
		case err != nil: // The database may come back.
		case !found:
			q.State = Withdrawn
			return q, false
		case now.State != Open:
			return now, false
		case behindSince.IsZero() && !a.Stays && a.holdsUpOthers(ctx):
			behindSince = time.Now()
		case !behindSince.IsZero() && time.Since(behindSince) >= messageWait:
			return q, true
		}
	}
	return q, false
}

// holdsUpOthers reports whether a message or a job waits for the turn to end.
func (a *Asking) holdsUpOthers(ctx context.Context) bool {
	lane := a.Run.Work.Address.Key
	items, _ := a.Board.Store.Mailboxes().Inbox(ctx, lane) // After a failure, the next poll looks again.
	return slices.ContainsFunc(items, func(item store.Item) bool {
		work, err := mailbox.DecodeWork(lane, item)
		return item.ID > a.Run.Ticket && !item.Overheard && err == nil && !work.IsRecord()
	})
}

// MustPause is for [approval.Pausing]. It waits for a question that is being asked beside the turn, as for a command that runs.
func (a *Asking) MustPause(ctx context.Context) bool {
	select {
	case a.turn <- struct{}{}:
		<-a.turn
	case <-ctx.Done():
	}
	return a.Waits()
}

// Waits reports whether the run is to pause for an answer.
func (a *Asking) Waits() bool {
	if a == nil {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.waiting != nil
}

// Refused reports whether a scheduled run went without something, by the owner's choice.
func (a *Asking) Refused() bool {
	if a == nil {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.refused
}

// Recover has a run pause again for the question that it had asked when its process stopped.
func (a *Asking) Recover(ctx context.Context) error {
	if a == nil {
		return nil
	}
	asked, err := ListFrom(ctx, a.Board.Store, a.Run.source())
	for _, q := range asked {
		if q.Run.Ticket == a.Run.Ticket && !q.Taken && (q.State == Open || q.goesOn()) {
			a.update(func() { a.waiting = &q })
		}
	}
	return err
}

// Pause adds the writes with which the run leaves the inbox until its question is closed. If it is closed already, the run goes on.
// The flag spoke says that the same writes send the chat what the model said before it asked.
func (a *Asking) Pause(w *mailbox.Writes, spoke bool, stop Stop) {
	a.mu.Lock()
	defer a.mu.Unlock()
	q := a.waiting
	w.OnlyIf(func(then ...store.Change) store.Change {
		return revise(q.ID, func(stored *Question) store.Change {
			stored.Paused, stored.Stop = true, stop
			if stored.goesOn() {
				return store.All(then...)
			}
			return nil
		})
	}, q.resume)
	if spoke && !a.interrupted && q.Chat != nil {
		w.Send(q.delivery(mailbox.Recalls, "🔐 I am still waiting for your answer to the request above."))
	}
}

// Withdraw adds the writes that close the question of a run that has ended without pausing for it.
func (a *Asking) Withdraw(w *mailbox.Writes) {
	if a.Waits() {
		a.waiting.end(w, Withdrawn)
	}
}
