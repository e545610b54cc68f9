package schedule

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/llm"
)

// startJob puts a run of a job in the inbox and marks the job as running.
// It fails with [mailbox.ErrStale] if the job is not as it was seen.
func startJob(ctx context.Context, writer *mailbox.Writer, agents *config.Agents, seen cron.Job) error {
	w := writer.Begin()
	w.Add(cronstore.Revise(seen.ID, func(j *cron.Job) (bool, error) {
		if j.State != seen.State || j.UpdatedAtMs != seen.UpdatedAtMs {
			return true, mailbox.ErrStale
		}
		j.State.RunningAtMs = w.Now.UnixMilli()
		if j.Due(w.Now) {
			return true, j.Advance(w.Now)
		}
		return true, nil
	}))
	w.Submit(jobWork(agents, seen))
	return w.Commit(ctx)
}

// agentOf returns the id of a job's agent. One that is gone keeps the id that the job gives, for the run to report.
func agentOf(agents *config.Agents, job cron.Job) string {
	a, _ := agents.Get(job.AgentID)
	return cmp.Or(a.ID, job.AgentID)
}

// creatorAddress returns the conversation in which a job was made, opened for its creator.
func creatorAddress(agentID string, job cron.Job) agent.Address {
	key := cmp.Or(job.Creator.Key, destination.Main(agentID).Key)
	return agent.Address{Key: key, Channel: job.Creator.Channel, Sender: job.Creator.Sender}
}

func jobWork(agents *config.Agents, job cron.Job) mailbox.Work {
	job.AgentID = agentOf(agents, job)
	lane, p := creatorAddress(job.AgentID, job), job.Payload
	if job.SessionTarget == cron.Isolated {
		lane = agent.Address{Key: policy.JobKey(job.AgentID, job.ID)}
	}
	fate := "Your reply is sent to the user."
	switch job.Delivery.Mode {
	case cron.None:
		fate = "Your reply is only logged."
	case cron.Webhook:
		fate = "Your reply is posted to another program."
	}
	thinking, _ := llm.ParseThinking(p.Thinking) // It was checked when the job was stored.
	return mailbox.Work{Address: lane, Scheduled: &mailbox.Scheduled{Job: &job}, Message: agent.Message{
		Tag: agent.CronTag, Text: fmt.Sprintf(jobIsDue+" %s\n%s", job.Name, fate, p.Prompt()),
		Model: p.Model, Thinking: thinking, Timeout: time.Duration(p.TimeoutSeconds) * time.Second, Outside: job.Outside,
	}}
}

// jobIsDue is the format of the sentence with which a job's message starts.
const jobIsDue = "The job %q is due."

// JobNameIn returns the name of the job that a run's message was for, or "". The job itself may be gone.
func JobNameIn(message string) (name string) {
	_, _ = fmt.Sscanf(message, jobIsDue, &name) // Another message leaves the name empty.
	return name
}

// ReleaseLostRuns lets each job run again whose run has left the inbox without finishing, as when its row was set aside.
func ReleaseLostRuns(ctx context.Context, rt *agent.Runtime, w *mailbox.Writes) error {
	jobs, err := cronstore.List(ctx, rt.Store)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if job.State.RunningAtMs == 0 {
			continue
		}
		underWay, err := isUnderWay(ctx, rt, job)
		if err != nil {
			return err
		}
		if !underWay {
			w.Add(cronstore.Release(job))
		}
	}
	return nil
}
