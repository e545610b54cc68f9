package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/store"
)

// summaryChars is how much of a reply the record of a run keeps.
const summaryChars = 2000

var errNotOwner = errors.New("is no longer an owner")

// A jobTask runs a cron job for its creator.
type jobTask struct {
	*run
	job cron.Job

	to   destination
	span store.Span
	// These say whether others than an owner can read the chat in which the job was made, and the one that gets its reply.
	makerShared, readersShared bool
}

func (t *jobTask) perform(ctx context.Context, o *outcome) (err error) {
	job, from := t.job, home(t.job.AgentID, t.job)
	// A job that was removed does not begin, but one that has removed itself still owes its reply.
	_, err = cronstore.Find(ctx, t.g.store, job.ID)
	skip := errors.Is(err, store.ErrNoJob)
	defer func() {
		if skip {
			err = errSkipped
		}
	}()
	if !isOwner(t.gen.Config, from) {
		return fmt.Errorf("its creator, %s:%s, %w", from.Channel, from.Sender, errNotOwner)
	}
	if t.to, err = t.destination(ctx); err != nil {
		return err
	}
	turn := func(s *agent.Session) error {
		if skip = skip && s.Conversation.Settings.Ticket.ID < t.batch.ID; skip {
			return nil
		}
		err := t.respond(channel.WithOrigin(ctx, t.to.origin()), s, t.message(), o)
		if t.span = s.Conversation.TurnSpan(t.batch.ID); err == nil {
			o.last = s.LastOutput(o.Reply)
		}
		return err
	}
	if job.SessionTarget == cron.Main {
		return t.gen.With(ctx, from, 0, turn)
	}
	maker, err := t.gen.Peek(ctx, from)
	if err != nil {
		return err
	}
	readers, err := t.gen.Peek(ctx, t.to.own)
	if err != nil {
		return err
	}
	t.makerShared, t.readersShared = maker.Audience.Shared, readers.Audience.Shared
	return maker.Isolate(ctx, job.ID, t.batch.ID, readers.Audience.Shared, turn)
}

func (t *jobTask) message() agent.Message {
	m := t.batch.Message
	m.Ticket = t.batch.ID
	if due := t.due(0); due != nil && !t.began.Before(due.Late) {
		m.Text += "\n(It runs late: it was due on " + due.At.Format("Mon 2006-01-02 at 15:04") + ". The reader is told that.)"
	}
	return m
}

// due returns when the reply of a run that took so long should come, or nil for a run that somebody asked for.
func (t *jobTask) due(took time.Duration) *dueTime {
	if !t.job.Due(t.batch.At) {
		return nil
	}
	at := time.UnixMilli(t.job.State.NextRunAtMs)
	if settings, err := t.gen.Config.Agent(t.job.AgentID); err == nil {
		at = at.In(settings.Zone)
	}
	return &dueTime{At: at, Late: at.Add(took + lateAfter)}
}

// destination is the chat in which the job was made, unless it names another.
func (t *jobTask) destination(ctx context.Context) (destination, error) {
	d, chat, from := t.job.Delivery, t.job.Creator.Chat, home(t.job.AgentID, t.job)
	switch {
	case d.Mode == cron.None:
		return mutedDestination(from), nil
	case chat == channel.Chat{} || d.Channel != "" && d.Channel != "last" && d.Channel != chat.Service:
	case d.To == "" && cmp.Or(d.AccountID, chat.Account) == chat.Account:
		return destination{chat: &chat, own: from, answers: from}, nil
	default:
		d.Channel, d.AccountID = chat.Service, cmp.Or(d.AccountID, chat.Account)
	}
	return t.g.destination(ctx, t.gen, t.job.AgentID, d)
}

func (t *jobTask) conclude(ctx context.Context, o outcome, w *writes) {
	if errors.Is(o.err, errSkipped) {
		return
	}
	id, took := store.RunID{Job: t.job.ID, Seq: t.batch.ID}, w.now.Sub(t.began)
	record := cron.Run{
		JobID: t.job.ID, RunAtMs: t.began.UnixMilli(), DurationMs: took.Milliseconds(),
		Status: cron.OK, Summary: fmt.Sprintf("%.*s", summaryChars, o.last.Text),
	}
	reply := t.reply(o.last, took)
	silent := isSilent(o.last) || t.job.Delivery.Mode == cron.None
	if err := t.reportFaults(ctx, o, w); err != nil {
		record.Status, record.Error = cron.Failed, fmt.Sprintf("%.*s", summaryChars, t.gen.Mask(err.Error()))
	} else if !silent && t.to.chat != nil {
		record.Status, reply.Run = cron.Sending, &id
	}
	w.add(cronstore.FinishRun(t.batch.ID, record, w.now))
	if silent {
		w.add(store.MarkSilent(id, t.span, t.job.SessionTarget == cron.Isolated))
	} else {
		w.publish(reply)
	}
	w.afterwards = func() { t.g.Log.Info("job ran", "id", t.job.ID, "name", t.job.Name, "status", record.Status) }
}

func (t *jobTask) subject() string { return fmt.Sprintf("the job %q", t.job.Name) }

func (t *jobTask) reply(said agent.Output, took time.Duration) scheduledReply {
	from := home(t.job.AgentID, t.job)
	r := scheduledReply{said: said, to: t.to, due: t.due(took), untrusted: t.makerShared && !t.readersShared}
	r.Subject, r.Conversations = "the reply of "+t.subject(), []agent.Address{from}
	if t.job.SessionTarget == cron.Isolated {
		r.source = agent.Message{Tag: agent.CronTag, Text: fmt.Sprintf("The job %q", t.job.Name)}
		if t.to.answers.Key != from.Key {
			r.Conversations = append(r.Conversations, t.to.answers)
			if t.readersShared { // a job's name is the start of its text, unless it was given one
				r.source.Text = "A job"
			}
		}
	}
	return r
}

// reportFaults tells the owner why the run failed, if it did, and returns the cause.
func (t *jobTask) reportFaults(ctx context.Context, o outcome, w *writes) error {
	job := t.job
	f := scheduleFault{agentID: job.AgentID, subject: t.subject(), cause: o.fault(), conversation: home(job.AgentID, job)}
	f.Key = f.conversation.Key
	unread := job.Delivery.Mode == cron.None
	switch {
	case errors.Is(f.cause, errStopped):
		return f.cause
	case f.cause == nil, unread && errors.Is(f.cause, errEmpty):
		w.add(store.Resolve(jobTopic(job.ID, "runs")))
		if job.Schedule.Kind != cron.At {
			f.Topic = jobTopic(job.ID, "tools")
		}
		return t.checkTools(ctx, w, o, f)
	}

	// What the job was to say stands in for the reply, as it may be a reminder.
	standsIn := !unread && isSilent(o.last) && !errors.Is(f.cause, errNotOwner)
	retry := "`chela cron run " + job.ID + "` tries it again."
	switch {
	case standsIn && job.Schedule.Kind == cron.At:
		f.Text, f.Quote = retry+" This is the job's own text:", t.due(w.now.Sub(t.began)).mark(job.Payload.Prompt(), w.now)
	case standsIn && job.SessionTarget == cron.Main:
		f.Topic = outageTopic(job.AgentID, "job "+job.ID)
		f.Text, f.Quote = "This is the job's own text, which I will not send again until the model has answered:", t.due(0).mark(job.Payload.Prompt(), w.now)
	case job.Schedule.Kind == cron.At:
		f.Text = retry
	default:
		f.Topic, f.Text = jobTopic(job.ID, "runs"), "I will not tell you again until it has worked. "+retry
	}
	t.report(ctx, w, f)
	return f.cause
}
