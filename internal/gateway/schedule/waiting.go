package schedule

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// isUnderWay reports whether a job's run is in the inbox, or waits for an answer.
func isUnderWay(ctx context.Context, rt *agent.Runtime, job cron.Job) (bool, error) {
	agentID := agentOf(rt.Config.Agents, job)
	waits := func() (bool, error) { return question.HoldsJob(ctx, rt.Store, job.ID) }
	inLane := func(key string) func() (bool, error) {
		return func() (bool, error) { return rt.Store.Mailboxes().HasWork(ctx, store.Inbox, key) }
	}
	// An edit since the run began may have moved the job from one of its two lanes to the other.
	// The run itself may move between a lane and a question meanwhile, so the question is looked for twice.
	looks := []func() (bool, error){waits, inLane(creatorAddress(agentID, job).Key), inLane(policy.JobKey(agentID, job.ID)), waits}
	for _, look := range looks {
		found, err := look()
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}
