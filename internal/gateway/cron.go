package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/cron"
	"github.com/chela-agent/chela/internal/llm"
	"github.com/chela-agent/chela/internal/panics"
	"github.com/chela-agent/chela/internal/store"
)

// summaryChars is how much of a reply the record of a run keeps.
const summaryChars = 2000

func (g *Gateway) fireJob(ctx context.Context, gen *generation, job cron.Job) error {
	now := g.now()
	switch {
	case job.State.RunningAtMs != 0:
		return nil
	case job.Due(now):
		return g.Submit(ctx, jobWork(gen.Config, job), "", startJob(job, now))
	case job.Stranded(now):
		return g.store.Apply(ctx, store.ReviseJob(job.ID, func(j *cron.Job) (bool, error) {
			if !j.Stranded(now) {
				return true, errTaken
			}
			return true, j.Advance(now)
		}))
	}
	return nil
}

// startJob marks a job as running, if it still stands as it was seen.
func startJob(seen cron.Job, now time.Time) store.Change {
	return store.ReviseJob(seen.ID, func(j *cron.Job) (bool, error) {
		if j.State != seen.State || j.UpdatedAtMs != seen.UpdatedAtMs {
			return true, errTaken
		}
		if j.State.RunningAtMs = now.UnixMilli(); j.Due(now) {
			return true, j.Advance(now)
		}
		return true, nil
	})
}

// agentOf leaves an agent that is gone for the run to report.
func agentOf(cfg *config.Config, job cron.Job) string {
	a, _ := cfg.Agent(job.AgentID)
	return cmp.Or(a.ID, job.AgentID)
}

// home is the conversation in which a job was made, opened for its creator.
func home(agentID string, job cron.Job) agent.Address {
	return agent.Address{Key: cmp.Or(job.Creator.Key, mainAddress(agentID).Key), Channel: job.Creator.Channel, Sender: job.Creator.Sender}
}

func jobWork(cfg *config.Config, job cron.Job) Work {
	job.AgentID = agentOf(cfg, job)
	lane, p := home(job.AgentID, job), job.Payload
	if job.SessionTarget == cron.Isolated {
		lane = agent.Address{Key: agent.JobKey(job.AgentID, job.ID)}
	}
	fate := "Your reply is sent to the user."
	if job.Delivery.Mode == cron.None {
		fate = "Your reply is only logged."
	}
	thinking, _ := llm.ParseThinking(p.Thinking) // none is the default, and the job was checked
	return Work{Address: lane, Scheduled: &Scheduled{Job: &job}, Message: agent.Message{
		Tag: agent.CronTag, Text: fmt.Sprintf("The job %q is due. %s\n%s", job.Name, fate, p.Prompt()),
		Model: p.Model, Thinking: thinking, Timeout: time.Duration(p.TimeoutSeconds) * time.Second,
	}}
}

func (g *Gateway) runJob(ctx context.Context, gen *generation, b batch) error {
	job := *b.Scheduled.Job
	if _, err := g.store.Job(ctx, job.ID); errors.Is(err, store.ErrNoJob) {
		return g.store.Apply(ctx, b.done())
	}

	var s sequel
	var o outcome
	var said agent.Said
	began := g.now()
	turnCtx, end := g.begin(ctx, b.Address.Key, g.callerOf(b.Work))
	o.err = panics.Catch(func() (err error) {
		o.Reply, said, err = g.jobTurn(turnCtx, gen, b, &s)
		return err
	})
	end()
	if o.err != nil && ctx.Err() != nil {
		return o.err // it is resumed
	}
	now := g.now()
	g.count(b.Address.Key, o, now.Sub(began))

	run := cron.Run{JobID: job.ID, RunAtMs: began.UnixMilli(), DurationMs: now.Sub(began).Milliseconds(), Status: cron.OK, Summary: fmt.Sprintf("%.*s", summaryChars, said.Text)}
	if o.err != nil {
		run.Status, run.Error = cron.Failed, fmt.Sprintf("%.*s", summaryChars, gen.Mask(o.err.Error()))
		if job.State.ConsecutiveErrors == 0 && !errors.Is(o.err, errStopped) {
			g.confide(ctx, gen, &s, job.AgentID, fmt.Errorf("the job %q failed: %w", job.Name, o.err),
				"I will not tell you again until it has worked. `chela cron run "+job.ID+"` tries it now.")
		}
	}
	finish := store.ReviseJob(job.ID, func(j *cron.Job) (bool, error) { return j.Finish(run, now), nil })
	s.changes = []store.Change{store.LogRun(b.Item, run), finish}
	if job.Schedule.Kind == cron.At { // these are what leaves runs behind
		s.changes = append(s.changes, store.PruneRuns(now))
	}
	err := g.conclude(ctx, b, s)
	if errors.Is(err, store.ErrNoJob) { // it was removed meanwhile, perhaps by its own turn
		s.changes = s.changes[:1]
		err = g.conclude(ctx, b, s)
	}
	g.Log.Info("job ran", "id", job.ID, "name", job.Name, "status", run.Status)
	return err
}

// jobTurn has the model do a job for its creator, and puts the reply in the sequel.
func (g *Gateway) jobTurn(ctx context.Context, gen *generation, b batch, then *sequel) (reply agent.Reply, said agent.Said, err error) {
	job := *b.Scheduled.Job
	from := home(job.AgentID, job)
	if !isOwner(gen.Config, from) {
		return reply, said, fmt.Errorf("its creator, %s:%s, is no longer an owner", from.Channel, from.Sender)
	}
	to, err := g.jobDestination(ctx, gen, job)
	if err != nil {
		return reply, said, err
	}
	turn := func(s *agent.Session) (err error) {
		s.Origin = to.origin()
		if reply, err = g.respond(ctx, s, b, g.callerOf(b.Work)); err == nil {
			said = s.LastWords(reply)
		}
		return err
	}
	if job.SessionTarget == cron.Main {
		if err = gen.With(ctx, from, 0, turn); job.Delivery.Mode != cron.None {
			then.send(to.chat, said)
		}
		return reply, said, err
	}

	maker, err := gen.Peek(ctx, from)
	readers, readersErr := gen.Peek(ctx, to.own)
	if err = cmp.Or(err, readersErr); err == nil {
		err = maker.Isolate(ctx, job.ID, b.ID, readers.Audience.Shared, turn)
	}
	if job.Delivery.Mode != cron.None {
		then.announce(to, agent.Message{Tag: agent.CronTag, Text: fmt.Sprintf("The job %q", job.Name)}, said)
	}
	return reply, said, err
}

// jobDestination is the chat in which the job was made, unless it names another.
func (g *Gateway) jobDestination(ctx context.Context, gen *generation, job cron.Job) (destination, error) {
	d, chat, from := job.Delivery, job.Creator.Chat, home(job.AgentID, job)
	switch {
	case d.Mode == cron.None:
		return conversationOnly(from), nil
	case chat == channel.Chat{} || d.Channel != "" && d.Channel != "last" && d.Channel != chat.Service:
	case d.To == "":
		return destination{&chat, from, from}, nil
	default:
		d.Channel, d.AccountID = chat.Service, cmp.Or(d.AccountID, chat.Account)
	}
	return g.destination(ctx, gen, job.AgentID, d)
}
