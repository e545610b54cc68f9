package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/outbox"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// summaryChars is how much of a reply the record of a run keeps.
	summaryChars = 2000
	// modelRetryWindow is how long after falling due a job whose model is down can be tried again.
	// If it still fails, a reminder's own text then comes within a minute.
	modelRetryWindow = 40 * time.Second
)

var (
	errNotOwner = errors.New("is no longer an owner")
	errRefused  = errors.New("the owner refused its request for approval")
)

// A jobTask runs a cron job for its creator.
type jobTask struct {
	run          *runner.Run
	job          cron.Job
	destinations destination.Finder
	reporter     reporter
	modelRetry   time.Duration
	log          *slog.Logger

	// These are set by Perform.
	to    destination.Destination
	began time.Time // It is before any pause.
	span  store.Span
	sent  outbox.JobMessages
	// These say whether others than an owner can read the chat in which the job was made, and the one that gets its reply.
	creatorShared, readersShared bool
}

func (t *jobTask) creator() agent.Address { return creatorAddress(t.job.AgentID, t.job) }

func (t *jobTask) subject() string { return fmt.Sprintf("the job %q", t.job.Name) }

// Perform skips a job that was removed before it began. One that has removed itself is resumed, since it still owes its reply.
func (t *jobTask) Perform(ctx context.Context, o *runner.Outcome) error {
	ticket := t.run.Message().ID
	t.sent.Run, t.began = store.RunID{Job: t.job.ID, Seq: ticket}, t.run.Began
	if q := t.run.Answered; q != nil {
		t.sent.Run.Seq, t.began = q.Run.First, q.Run.Began
	}
	if err := t.run.CheckAnswered(); err != nil {
		return err
	}
	ctx = t.sent.Track(ctx)

	_, err := cronstore.Find(ctx, t.run.Runtime.Store, t.job.ID)
	skip := errors.Is(err, store.ErrNoJob) && t.run.Answered == nil
	err = t.inSession(ctx, func(s *agent.Session) error {
		skip = skip && s.Conversation.Settings.Ticket.ID < ticket
		if skip {
			return nil
		}
		t.run.LetAsk(s)
		err := t.run.Respond(channel.WithOrigin(ctx, t.to.Origin()), s, t.message(), o)
		t.span = s.Conversation.TurnSpan(ticket)
		if err == nil {
			o.Last = s.LastOutput(o.Reply)
		}
		return err
	})
	if skip {
		return runner.ErrSkipped
	}
	if err == nil && t.job.Delivery.Mode == cron.Webhook && o.Fault() == nil && o.Last.Text != "" && !t.run.Asking.Waits() {
		return t.post(ctx, o.Last.Text)
	}
	return err
}

// inSession finds the job's destination, and calls turn in the creator's conversation or in an isolated one.
func (t *jobTask) inSession(ctx context.Context, turn func(*agent.Session) error) (err error) {
	rt, from := t.run.Runtime, t.creator()
	if !destination.IsOwner(rt.Config, from) {
		return fmt.Errorf("its creator, %s:%s, %w", from.Channel, from.Sender, errNotOwner)
	}
	t.to, err = t.findDestination(ctx)
	if err != nil {
		return err
	}
	if t.job.SessionTarget == cron.Main {
		return rt.With(ctx, from, 0, turn)
	}
	creator, err := rt.Peek(ctx, from)
	if err != nil {
		return err
	}
	readers, err := rt.Peek(ctx, t.to.Own)
	if err != nil {
		return err
	}
	t.creatorShared, t.readersShared = creator.Audience.Shared, readers.Audience.Shared || t.job.Delivery.Mode == cron.Webhook
	if tools := t.job.Payload.ToolsAllow; tools != nil {
		creator.Audience.Limit = &policy.Limit{Tools: tools, By: "the job's toolsAllow"}
	}
	return creator.Isolate(ctx, t.job.ID, t.sent.Run.Seq, t.readersShared, func(s *agent.Session) error {
		s.Routine = routineOf(t.job, t.run.Message().At)
		return turn(s)
	})
}

func (t *jobTask) message() agent.Message {
	row := t.run.Message()
	m := row.Message
	m.Ticket = row.ID
	if due := t.due(0); due != nil && !t.run.Began.Before(due.Late) {
		m.Text += "\n(It runs late: it was due on " + due.At.Format("Mon 2006-01-02 at 15:04") + ". The reader is told that.)"
	}
	return m
}

// due returns when the reply of a run that took so long should come, or nil for a run that somebody asked for.
func (t *jobTask) due(took time.Duration) *mailbox.DueTime {
	if !t.job.Due(t.run.Message().At) {
		return nil
	}
	at := time.UnixMilli(t.job.State.NextRunAtMs)
	if settings, err := t.run.Runtime.Config.Agents.Get(t.job.AgentID); err == nil {
		at = at.In(settings.Zone)
	}
	return &mailbox.DueTime{At: at, Late: at.Add(took + mailbox.LateAfter)}
}

// findDestination returns the chat in which the job was made, unless the job names another.
func (t *jobTask) findDestination(ctx context.Context) (destination.Destination, error) {
	d, chat, from := t.job.Delivery, t.job.Creator.Chat, t.creator()
	if d.Mode == cron.None || d.Mode == cron.Webhook {
		return destination.Muted(from), nil
	}
	onCreatorsService := chat != channel.Chat{} && (d.Channel == "" || d.Channel == "last" || d.Channel == chat.Service)
	if onCreatorsService {
		d.Channel, d.AccountID = chat.Service, cmp.Or(d.AccountID, chat.Account)
		if d.To == "" && d.AccountID == chat.Account {
			return destination.Destination{Chat: &chat, Own: from, Routed: from}, nil
		}
	}
	return t.destinations.Find(ctx, t.run.Runtime.Config, t.job.AgentID, d)
}

// Retry asks for another try if the model is down, and there is still time.
func (t *jobTask) Retry(o runner.Outcome) time.Duration {
	pause := o.RetryPause(t.modelRetry)
	if pause == 0 || t.run.Runtime.Now().Add(pause).Sub(t.run.Message().At) >= modelRetryWindow {
		return 0
	}
	t.log.Warn("a job will be tried again", "id", t.job.ID, "in", pause, "error", o.Err)
	return pause
}

// Conclude records the run, and sends its reply.
func (t *jobTask) Conclude(ctx context.Context, o runner.Outcome, w *mailbox.Writes) {
	if errors.Is(o.Err, runner.ErrSkipped) {
		return
	}
	if isOverBudget(o) {
		t.concludeOverBudget(ctx, o, w)
		return
	}
	id, took := t.sent.Run, w.Now.Sub(t.run.Began)
	record := cron.Run{
		JobID: t.job.ID, RunAtMs: t.began.UnixMilli(), DurationMs: w.Now.Sub(t.began).Milliseconds(),
		Status: cron.OK, Summary: fmt.Sprintf("%.*s", summaryChars, o.Last.Text),
	}
	if o.Paused() {
		record.Status, record.Summary = cron.Waiting, ""
		w.Add(cronstore.PauseRun(id.Seq, record))
		w.AfterCommit = func() { t.log.Info("job waits for an answer", "id", t.job.ID, "name", t.job.Name) }
		return
	}
	reply := t.reply(o.Last, took)
	if o.Outside != nil {
		reply.source.Outside, record.Outside = o.Outside, o.Outside.Source
	}
	silent := isSilent(o.Last) || t.job.Delivery.Mode == cron.None
	record.Silent = silent && !t.sent.Any()
	owed, loss := t.sent.Check(ctx, t.run.Runtime.Store)
	reported := t.reportFaults(ctx, o, w)
	failure := cmp.Or(reported, loss)
	switch {
	case failure != nil:
		record.Status, record.Error = cron.Failed, fmt.Sprintf("%.*s", summaryChars, t.run.Runtime.Mask(failure.Error()))
	case !silent && t.to.Chat != nil:
		record.Status, reply.origin.Run = cron.Sending, &id
	case owed:
		record.Status = cron.Sending
	}
	w.Add(cronstore.FinishRun(id.Seq, record, w.Now))
	if silent {
		w.Add(store.MarkSilent(id, t.span, t.job.SessionTarget == cron.Isolated))
	} else {
		reply.publish(w)
	}
	w.AfterCommit = func() { t.log.Info("job ran", "id", t.job.ID, "name", t.job.Name, "status", record.Status) }
}

func (t *jobTask) reply(output agent.Output, took time.Duration) reply {
	from := t.creator()
	r := reply{
		output: output, to: t.to, due: t.due(took), untrusted: t.creatorShared && !t.readersShared,
		origin: mailbox.Origin{Subject: "the reply of " + t.subject(), Conversations: []agent.Address{from}},
	}
	if t.job.SessionTarget != cron.Isolated {
		return r
	}
	r.source = agent.Message{Tag: agent.CronTag, Text: fmt.Sprintf("The job %q", t.job.Name)}
	if t.to.Routed.Key != from.Key {
		r.origin.Conversations = append(r.origin.Conversations, t.to.Routed)
		if t.readersShared { // A job's name may be private: unless one was given, it is the start of the job's text.
			r.source.Text = "A job"
		}
	}
	return r
}

func (t *jobTask) topic(detail string) notice.Topic {
	return notice.Topic{Kind: notice.Job, Subject: t.job.ID, Detail: detail}
}

// reportFaults tells the owner why the run failed, if it did, and returns the cause.
func (t *jobTask) reportFaults(ctx context.Context, o runner.Outcome, w *mailbox.Writes) error {
	job := t.job
	f := fault{agentID: job.AgentID, subject: t.subject(), cause: o.Fault(), conversation: t.creator(), ofJob: true}
	unread := job.Delivery.Mode == cron.None
	switch {
	case errors.Is(f.cause, runner.ErrStopped):
		return f.cause
	case f.cause == nil && t.run.Asking.Refused(): // The owner knows, and is not told.
		return errRefused
	case f.cause == nil, unread && errors.Is(f.cause, runner.ErrEmpty):
		w.Add(t.topic(runsFail).Resolve())
		if job.Schedule.Kind != cron.At {
			f.topic = t.topic(toolsFail)
		}
		return t.reporter.checkTools(ctx, w, o, f)
	}

	// The job's own text stands in for the reply, as it may be a reminder.
	standsIn := !unread && isSilent(o.Last) && !errors.Is(f.cause, errNotOwner)
	retry := "`chela cron run " + job.ID + "` tries it again."
	switch {
	case standsIn && job.Schedule.Kind == cron.At:
		f.advice = retry + " This is the job's own text:"
		f.quote = t.due(w.Now.Sub(t.run.Began)).Mark(job.Payload.Prompt(), w.Now)
	case errors.Is(f.cause, runner.ErrUnanswered) && job.Schedule.Kind != cron.At:
		f.topic, f.advice = t.topic(runsFail), "It will ask again at its next run. "+retry
	case standsIn && job.SessionTarget == cron.Main:
		f.topic = notice.Topic{Kind: notice.Outage, Subject: job.AgentID, Detail: "job " + job.ID}
		f.advice = "This is the job's own text, which I will not send again until the model has answered:"
		f.quote = t.due(0).Mark(job.Payload.Prompt(), w.Now)
	case job.Schedule.Kind == cron.At:
		f.advice = retry
	default:
		f.topic, f.advice = t.topic(runsFail), "I will not tell you again until it has worked. "+retry
	}
	if f.quote == "" && errors.Is(f.cause, agent.ErrUnfinished) && len(o.Outputs) > 0 {
		f.quote = o.Outputs[len(o.Outputs)-1].Text // It is the account of the work.
	}
	t.reporter.report(ctx, w, f)
	return f.cause
}
