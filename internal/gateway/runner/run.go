package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/background"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
)

// maxResumes keeps a message that crashes the process from doing so for ever.
const maxResumes = 3

// A Task is what differs between a chat's turn, a cron job and a heartbeat. The [Runner] does all that does not.
type Task interface {
	// Perform has the model do the work, and fills in the outcome but for its error.
	Perform(ctx context.Context, o *Outcome) error
	// Retry returns the pause after which the task is to be performed again, or zero if it is to be concluded.
	Retry(o Outcome) time.Duration
	// Conclude adds the writes that follow from the outcome.
	Conclude(ctx context.Context, o Outcome, w *mailbox.Writes)
}

// A Run is the work on one batch of the inbox.
type Run struct {
	// Runtime is that of the config with which the run began.
	Runtime *agent.Runtime
	Began   time.Time
	// Answered is the question for which the run had paused, if it now goes on.
	Answered *question.Question
	// Asking is nil until [Run.LetAsk].
	Asking *question.Asking

	batch        batch
	caller       *caller
	events       turnEvents
	annotator    annotator
	chat         chatReply
	commands     Commands
	writer       *mailbox.Writer
	warn         func(string)
	destinations destination.Finder
	background   *background.Supervisor
}

// Message returns the message whose sender the run acts for. A scheduled run has only that one.
func (r *Run) Message() Message { return r.batch.Message }

// Respond answers a message in a session, or resumes the turn that an earlier run began for it.
func (r *Run) Respond(ctx context.Context, s *agent.Session, m agent.Message, o *Outcome) (err error) {
	o.private, r.annotator.session = !s.Audience.Shared, s
	start := agent.TurnStart{Trigger: triggerOf(r.batch), SessionID: s.Conversation.SessionID, Text: m.Text}
	r.Start(events.Conversation{Key: s.Conversation.Key, Shared: s.Audience.Shared}, start)
	defer func() { o.SessionID, o.conversation = s.Conversation.SessionID, s.Conversation.ID() }()
	if r.Answered != nil && r.Answered.Stop.Conversation != s.Conversation.ID() {
		return errReset
	}
	ctx, emit := r.chat.follow(ctx, s, r.emitInSession)
	if s.Conversation.Settings.Ticket.ID < m.Ticket {
		if edit := r.batch.Edit; edit != nil && r.Answered == nil && r.commands.NeedsTurn(m.Text) {
			if err := takeBack(ctx, s, *edit); err != nil {
				return err
			}
		}
		o.Reply, err = r.commands.Respond(ctx, s, m, emit)
		return err
	}
	if r.batch.last.Attempts >= maxResumes {
		return errors.New("the gateway stopped several times while it worked on this message, so it was given up")
	}
	if err := r.CountAttempt(ctx); err != nil {
		return err
	}
	if err := r.Asking.Recover(ctx); err != nil {
		return err
	}
	o.Resumed = r.batch.last.Attempts + 1
	o.Reply, err = r.commands.Resume(ctx, s, m, emit)
	return err
}

// CountAttempt adds one to the Attempts that a later run of the same message sees.
func (r *Run) CountAttempt(ctx context.Context) error {
	return r.writer.Apply(ctx, store.Attempt(r.batch.last.ID))
}

// Start announces the turn of a task that does not call [Run.Respond]. A run that is skipped, or fails before this, has no events.
func (r *Run) Start(c events.Conversation, start agent.TurnStart) { r.events.start(c, start) }

// Emit passes an event of the turn to the log, if it is a warning, to the hub, and to whoever waits for the answer.
func (r *Run) Emit(e agent.Event) {
	WarningsTo(r.warn)(e)
	r.events.emit(e)
}

// emitInSession is [Run.Emit] for a turn that is stored, where the page must know which entry each piece of a message follows.
func (r *Run) emitInSession(e agent.Event) {
	switch e.(type) {
	case agent.TextDelta, agent.ThinkingDelta:
		r.events.turn.SetLastEntry(r.annotator.last())
	}
	r.annotator.listen(e)
	r.Emit(e)
}

// WarningsTo returns a receiver of events that passes on the text of each warning.
func WarningsTo(warn func(string)) func(agent.Event) {
	return func(e agent.Event) {
		if warning, ok := e.(agent.Warning); ok {
			warn(warning.Text)
		}
	}
}

// retry returns an error if the queue is to run the batch again, in place of its being concluded.
func (r *Run) retry(ctx context.Context, task Task, o Outcome) error {
	if o.Err != nil && ctx.Err() != nil {
		return o.Err // The gateway is stopping.
	}
	_, storeFailed := errors.AsType[*store.Error](o.Err)
	if storeFailed && r.batch.Caller == "" && r.batch.last.Attempts < maxResumes {
		_ = r.CountAttempt(ctx) // This fails while the database is away, so those tries do not count.
		return o.Err
	}
	if pause := task.Retry(o); pause > 0 {
		return queue.RetryAfter(pause)
	}
	return nil
}

// runningTurns lets /stop end a turn. The zero value is ready to use.
type runningTurns struct {
	mu    sync.Mutex
	turns map[string]runningTurn // The key is the lane.
}

type runningTurn struct {
	batch  batch
	cancel context.CancelCauseFunc
}

// begin returns the context for a batch's turn, which also ends when the caller's does.
func (t *runningTurns) begin(ctx, caller context.Context, b batch) (_ context.Context, end func()) {
	lane := b.Address.Key
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(caller, func() { cancel(ErrStopped) })
	if caller.Err() != nil {
		cancel(ErrStopped)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turns == nil {
		t.turns = map[string]runningTurn{}
	}
	t.turns[lane] = runningTurn{b, cancel}
	return ctx, func() {
		unlink()
		cancel(nil)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.turns, lane)
	}
}

func (t *runningTurns) stop(lane string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	turn, running := t.turns[lane]
	if running {
		turn.cancel(ErrStopped)
	}
	return running
}

func (t *runningTurns) batchOf(lane string) (_ batch, running bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	turn, running := t.turns[lane]
	return turn.batch, running
}
