package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/window"
)

// reportedFailure is the number of folds in a row that must fail before the owner is told.
const reportedFailure = 3

// foldTask is the [idleTask] that summarises a conversation while it pauses, so that its old turns can leave the window.
type foldTask struct{}

func (foldTask) name() string { return "fold" }

func (foldTask) due(s *Session, d window.Draft) time.Time {
	now := s.now()
	at := s.Conversation.Window.FoldDue(d, now)
	if at.IsZero() || resetsOvernight(s, now) {
		return time.Time{}
	}
	return at
}

// resetsOvernight reports whether session.reset would end the conversation in a day's pause, so that a summary would go unused.
func resetsOvernight(s *Session, now time.Time) bool {
	rule, err := resetRuleFor(s.Runtime.Config.SessionReset, s.Audience.Key)
	return err == nil && rule != nil && resetIsDue(rule, now, now.AddDate(0, 0, 1))
}

func (foldTask) run(ctx context.Context, snapshot *Session, emit func(Event)) (idleResult, error) {
	var fold *window.Fold
	t := newTurn(snapshot, Message{}, newEmitter(emit))
	err := t.run(ctx, func(ctx context.Context) (err error) {
		t.state.Journal = t.history.Journal(true, 0) // The notes are no part of the user's last turn.
		fold, err = t.compactor.fold(ctx)
		return err
	})
	if fold == nil {
		return nil, err
	}
	if err != nil && ctx.Err() == nil && snapshot.Conversation.Window.State.Fold.Failures+1 == reportedFailure {
		err = errors.Join(err, reportFoldFailures(ctx, snapshot, err))
	}
	return func(current *Session) time.Time {
		current.Conversation.Window.FinishFold(fold)
		return time.Time{}
	}, err
}

func reportFoldFailures(ctx context.Context, s *Session, cause error) error {
	text := fmt.Sprintf("The older turns of %s could not be summarised, %d times in a row (%v). Nothing is lost, but each message "+
		"costs more while they are sent in full. chela goes on trying; another model may do better.", s.Conversation.Key, reportedFailure, cause)
	notice := store.Notice{ID: rand.Text(), At: s.now(), Text: s.Runtime.Mask(text), Key: s.Conversation.Key}
	return s.Runtime.Store.Apply(ctx, store.Notify(notice, store.Unseen))
}

// foldIfOverdue makes up for a fold that nothing ran in the pause before this turn. The turn goes on whatever comes of it.
func (c compactor) foldIfOverdue(ctx context.Context) error {
	w := c.transcript.window()
	if !w.State.Fold.Overdue {
		return nil
	}
	fold, err := c.fold(ctx)
	if fold == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		c.events.warn(fmt.Sprintf("the older turns could not be summarised, so they are still sent in full: %v", err))
	}
	w.FinishFold(fold)
	return c.transcript.commit(ctx)
}

// fold lets the model save notes, and then has it write the summary. It returns nil if it asked for neither.
func (c compactor) fold(ctx context.Context) (*window.Fold, error) {
	p := c.planner.plan
	fold, worthwhile := c.transcript.window().PlanFold(p.draft, c.transcript.now())
	if !worthwhile || c.planner.temporary {
		return nil, nil
	}
	c.folding = true
	c.events.emit(Progress{"summarising the older turns"})
	err := c.saveNotes(ctx, fold.Request)
	if errors.Is(err, store.ErrDeleted) {
		return nil, err
	}
	if err != nil {
		c.events.warn(fmt.Sprintf("no notes were saved before summarising: %v", err))
	}
	return fold, fold.Summarize(c.summaryRequests(ctx))
}
