package gateway

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

func (g *Gateway) fireJob(ctx context.Context, gen *generation, job cron.Job) error {
	now := g.now()
	switch {
	case job.State.RunningAtMs != 0:
		return nil
	case job.Due(now):
		return g.submit(ctx, jobWork(gen.Config, job), startJob(job, now))
	case job.Stranded(now):
		return g.store.Apply(ctx, cronstore.Revise(job.ID, func(j *cron.Job) (bool, error) {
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
	return cronstore.Revise(seen.ID, func(j *cron.Job) (bool, error) {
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
		lane = agent.Address{Key: policy.JobKey(job.AgentID, job.ID)}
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

// releaseLostRuns lets each job run again whose run has left the inbox without finishing, as when its row was set aside.
func (g *Gateway) releaseLostRuns(ctx context.Context, gen *generation, w *writes) error {
	jobs, err := cronstore.List(ctx, g.store)
	for _, job := range jobs {
		if job.State.RunningAtMs == 0 {
			continue
		}
		waits, err := g.store.HasWork(ctx, store.Inbox, jobWork(gen.Config, job).Address.Key)
		if err != nil {
			return err
		}
		if !waits {
			w.add(cronstore.Release(job))
		}
	}
	return err
}
