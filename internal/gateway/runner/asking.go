package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/guard/approval"
)

// ErrUnanswered is the failure of a job or a heartbeat whose question was closed without an answer.
var ErrUnanswered = errors.New("nobody answered its request for approval")

// askerGrace is how long a run that has ended waits for the goroutine that was asking for one of its commands.
const askerGrace = 2 * time.Second

var errReset = errors.New("the conversation has been reset since that request, so its work does not go on")

// LetAsk lets a session's turn put questions to an owner, and pause for the answer. If the run goes on after one, the turn gets it.
func (r *Run) LetAsk(s *agent.Session) {
	p := question.Params{
		Board: question.Board{Store: r.Runtime.Store, Writer: r.writer}, Run: r.describe(), Answered: r.Answered, Mask: r.Runtime.Mask,
		Chat: func(ctx context.Context) (*channel.Chat, string) { return r.chatToAsk(ctx, s) },
		Show: r.caller.show, Stays: r.caller.show != nil,
	}
	s.Pausing = approval.Pausing{Unattended: p.Run.Kind != question.Turn}
	if scheduled := r.batch.Scheduled; scheduled != nil && scheduled.Job != nil {
		s.Pausing.Job, p.ByHand = scheduled.Job.ID, !scheduled.Job.Due(r.batch.At)
	}
	if r.Answered != nil {
		s.Pausing.Answered = &approval.Answered{Request: r.Answered.Request, Answer: r.Answered.Answer}
	}
	r.Asking = question.NewAsking(p)
	s.Asker, s.Pausing.MustPause = r.Asking.Ask, r.Asking.MustPause
}

// describe returns what a question must know of the run, for it to go on.
func (r *Run) describe() question.Run {
	run := question.Run{Kind: question.Turn, Work: r.batch.Work, Ticket: r.batch.last.ID, First: r.batch.last.ID, Began: r.Began}
	run.Work.Caller, run.Work.Gateway, run.Work.Message.Images, run.Work.Message.History = "", "", nil, nil
	if r.Answered != nil {
		run.First, run.Began = r.Answered.Run.First, r.Answered.Run.Began
	}
	switch scheduled := r.batch.Scheduled; {
	case scheduled == nil:
	case scheduled.Job == nil:
		run.Kind = question.Heartbeat
	case scheduled.Job.Schedule.Kind == cron.At:
		run.Kind = question.OneTimeJob
	default:
		run.Kind = question.RecurringJob
	}
	return run
}

// chatToAsk returns the chat of the turn if its readers may see the turn's work anyway, and else an owner's private one.
func (r *Run) chatToAsk(ctx context.Context, s *agent.Session) (chat *channel.Chat, person string) {
	b := r.batch
	switch {
	case b.Return != nil && b.Return.Chat != nil && (b.Return.Chat.Kind == channel.Direct || s.Audience.Shared):
		return chatForBackground(*b.Return)
	case b.Inbound == nil && b.Scheduled == nil && b.Return == nil:
		return nil, ""
	case b.Inbound != nil && s.Audience.Owner && b.Inbound.Chat.Kind == channel.Direct:
		return &b.Inbound.Chat, b.Inbound.Sender.ID
	case b.Inbound != nil && s.Audience.Owner && s.Audience.Shared:
		return &b.Inbound.Chat, ""
	case b.Scheduled != nil && b.Scheduled.Job != nil && b.Scheduled.Job.Creator.Chat.Kind == channel.Direct:
		return &b.Scheduled.Job.Creator.Chat, b.Scheduled.Job.Creator.Sender // The job runs only while its creator is an owner.
	}
	owner := r.destinations.Owner(ctx, r.Runtime.Config, notice.AgentOf(b.Address.Key))
	if owner.Chat != nil && owner.Own.Sender == "" {
		return owner.Chat, owner.Chat.ID
	}
	return owner.Chat, owner.Own.Sender
}

// findAnswered loads the question after which the run goes on, if it does. It returns false if that was erased with its conversation.
func (r *Run) findAnswered(ctx context.Context) (bool, error) {
	if r.batch.Continues == "" {
		return true, nil
	}
	q, found, err := question.Find(ctx, r.Runtime.Store, r.batch.Continues)
	r.Answered = &q
	return found, err
}

// CheckAnswered fails if the run had paused for a question that got no answer, with [ErrUnanswered] or [ErrStopped].
func (r *Run) CheckAnswered() error {
	switch {
	case r.Answered == nil || r.Answered.State == question.Answered:
		return nil
	case r.Answered.State == question.Withdrawn:
		return ErrStopped
	}
	return fmt.Errorf("%w (%.300s)", ErrUnanswered, r.Answered.Request.Summary())
}

// pauses reports whether a run that ended before it could pause is to go on after its question all the same.
func (r *Run) pauses(ctx context.Context, err error) bool {
	if r.Asking == nil || err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askerGrace)
	defer cancel()
	return r.Asking.MustPause(ctx)
}

// settleQuestions adds the writes that follow from an outcome for the run's questions.
func (r *Run) settleQuestions(o Outcome, w *mailbox.Writes) {
	if r.Answered != nil {
		w.Add(question.Concluded(r.Answered.ID))
	}
	if !o.Paused() {
		r.Asking.Withdraw(w)
		return
	}
	stop := question.Stop{Conversation: o.conversation}
	if heartbeat, ok := errors.AsType[*agent.PausedHeartbeat](o.Err); ok {
		stop.Window = &heartbeat.Window
	}
	r.Asking.Pause(w, r.chat.spoke, stop)
}
