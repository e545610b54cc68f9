package question

import (
	"context"
	"errors"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/store"
)

// A Board holds the questions of one database, and closes them. It works in any process, and is safe for concurrent use.
type Board struct {
	Store  *store.Store
	Writer *mailbox.Writer
}

// Answer answers a question on an owner's word, and returns it as it then is. It fails with [ErrNotOpen] if it is too late.
func (b Board) Answer(ctx context.Context, id string, answer approval.Answer) (Question, error) {
	q, found, err := Find(ctx, b.Store, id)
	switch {
	case err != nil:
		return q, err
	case !found:
		return q, ErrNotOpen
	}
	w := b.Writer.Begin()
	if !q.IsAnswerable(w.Now) {
		return q, ErrNotOpen
	}
	q = q.answer(w, answer)
	err = w.Commit(ctx)
	if errors.Is(err, mailbox.ErrStale) {
		return q, ErrNotOpen
	}
	return q, err
}

// IsAnswerable reports whether an answer would count. It does not rely on [Board.Expire], which does not run while no gateway does.
func (q Question) IsAnswerable(now time.Time) bool {
	return q.State == Open && now.Sub(q.At) < Lifetime
}

// answer adds the writes that answer the question and store the grants that last. It returns the question as they leave it.
func (q Question) answer(w *mailbox.Writes, answer approval.Answer) Question {
	q.State, q.Answer = Answered, q.fit(answer)
	q.close(w, store.Fail(mailbox.ErrStale))
	scope, lasting := q.Request.Lasting(q.Answer)
	w.Add(grant.Add(q.Request.Holder, scope, w.Now, lasting...))
	return q
}

// end adds the writes that close the question without an answer, unless it has been closed meanwhile.
func (q Question) end(w *mailbox.Writes, state State) {
	q.State = state
	q.close(w, nil)
}

// close adds the writes that give the stored question q's state and answer, show that in its chat, and have a
// paused run go on. If the stored one is no longer open, they make the change ifClosed instead, which may be nil.
func (q Question) close(w *mailbox.Writes, ifClosed store.Change) {
	var resume store.Change
	w.OnlyIf(func(then ...store.Change) store.Change {
		resume = store.All(then...)
		return store.All()
	}, q.resume)
	w.OnlyIf(func(then ...store.Change) store.Change {
		return revise(q.ID, func(stored *Question) store.Change {
			if stored.State != Open {
				return ifClosed
			}
			stored.State, stored.Answer = q.State, q.Answer
			if stored.Paused && stored.goesOn() {
				return store.All(store.All(then...), resume)
			}
			return store.All(then...)
		})
	}, func(w *mailbox.Writes) {
		w.Add(store.MarkNotices(store.Seen, noticeID(q.ID)))
		if q.Chat != nil {
			w.Send(q.delivery(mailbox.Settles, q.Outcome()))
		}
	})
}

// resume puts the question's run back in the inbox, however full that is.
func (q Question) resume(w *mailbox.Writes) {
	work := q.Run.Work
	work.Continues = q.ID
	w.Record(work)
}

// delivery returns a message about the question for its chat. Only the loss of the question itself is reported.
func (q Question) delivery(role mailbox.Role, text string) mailbox.Delivery {
	return mailbox.Delivery{
		Chat: *q.Chat, Text: text, Question: &mailbox.QuestionRef{ID: q.ID, Role: role},
		Origin: mailbox.Origin{Optional: role != mailbox.Asks, Subject: "a request for approval, which `chela questions` shows,"},
	}
}

// NoticePrefix starts the id of the notice that tells of a question which no chat has got.
const NoticePrefix = "question "

func noticeID(id string) string { return NoticePrefix + id }

// Withdraw closes the question for which a conversation's turn has paused, and reports whether there was one.
func (b Board) Withdraw(ctx context.Context, key string) (found bool, err error) {
	asked, err := ListFrom(ctx, b.Store, key)
	w := b.Writer.Begin()
	for _, q := range asked {
		if q.State == Open && q.Paused && q.Run.Kind == Turn {
			q.end(w, Withdrawn)
			found = true
		}
	}
	if !found {
		return false, err
	}
	err = w.Commit(ctx)
	return err == nil, err
}

// Expire closes the questions that have waited for their [Lifetime] or whose job is off, and deletes old ones.
func (b Board) Expire(ctx context.Context) error {
	open, err := ListOpen(ctx, b.Store)
	if err != nil {
		return err
	}
	w := b.Writer.Begin()
	prune := true
	for _, q := range open {
		switch {
		case b.isJobOff(ctx, q):
			q.end(w, Withdrawn)
		case !q.IsAnswerable(w.Now):
			q.end(w, Expired)
			prune = false // After a long stop, its run could otherwise not find it to report it.
		}
	}
	if prune {
		w.Add(store.PruneQuestions(w.Now.Add(-retention)))
	}
	return w.Commit(ctx)
}

// isJobOff reports whether the job that asked a question has been removed or disabled since it fired.
func (b Board) isJobOff(ctx context.Context, q Question) bool {
	if q.Run.Kind != OneTimeJob && q.Run.Kind != RecurringJob {
		return false
	}
	fired := q.Run.Work.Scheduled.Job
	job, err := cronstore.Find(ctx, b.Store, fired.ID)
	return errors.Is(err, store.ErrNoJob) || err == nil && fired.Enabled && !job.Enabled
}
