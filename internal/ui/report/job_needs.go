package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// JobNeeds is what a job's text shows that it will need.
type JobNeeds struct {
	execenv.JobNeeds
	// Missing are those of Grants that the job does not hold.
	Missing []grant.Grant
	Holder  grant.Holder

	jobID string
}

// NewJobNeeds reads a job of the agent that the preview is of.
func NewJobNeeds(ctx context.Context, s *store.Store, p agent.Preview, job cron.Job) (JobNeeds, error) {
	id := p.Env.Agent.ID
	needs := JobNeeds{Holder: grant.HolderOf(id, policy.JobKey(id, job.ID), ""), jobID: job.ID}
	var err error
	needs.JobNeeds, err = p.Env.NeedsOfJob(ctx, job.Payload.Prompt(), p.AllTools, job.SessionTarget == cron.Isolated)
	if err != nil || len(needs.Grants) == 0 { // Most jobs need nothing, and so no reading of all the agent's grants.
		return needs, err
	}
	held, err := grant.Of(ctx, s, needs.Holder)
	needs.Missing = grant.Uncovered(held, needs.Grants)
	return needs, err
}

// Problem says what the job will stop and ask for.
func (n JobNeeds) Problem() string {
	const most = 8
	var texts []string
	for _, g := range n.Missing[:min(len(n.Missing), most)] {
		texts = append(texts, g.String())
	}
	if more := len(n.Missing) - most; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return "will wait for your permission to " + strings.Join(texts, "; ")
}

// Fix gives the command that grants the job what it lacks.
func (n JobNeeds) Fix() string {
	return "answer when it asks, or run `" + grant.AddJobCommand(n.jobID) + "`"
}
