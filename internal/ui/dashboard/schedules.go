package dashboard

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/schedule"
)

// A schedulesView has an agent's jobs, and its heartbeat.
type schedulesView struct {
	Jobs      []jobView      `json:"jobs"` // the soonest first
	Heartbeat *heartbeatView `json:"heartbeat,omitempty"`
	// Idle says what keeps all jobs from running, if anything does.
	Idle string    `json:"idle"`
	Now  time.Time `json:"now"`
	Zone string    `json:"zone"`
}

// A jobView is a cron job, with its times in the agent's zone.
type jobView struct {
	cron.Job
	// At is the time of a job that runs once.
	At   time.Time `json:"at,omitzero"`
	Next time.Time `json:"next,omitzero"`
	Last time.Time `json:"last,omitzero"`
}

// A heartbeatView says how an agent's heartbeats stand.
type heartbeatView struct {
	EveryMs  int64     `json:"everyMs"`
	Next     time.Time `json:"next,omitzero"`
	Failures int       `json:"failures"` // in a row
	Error    string    `json:"error"`    // what the owner was told, while they fail
}

// showSchedules is `chela cron list --all` for one agent.
func showSchedules(ctx context.Context, rt *agent.Runtime, addr agent.Address) (schedulesView, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return schedulesView{}, err
	}
	return newSchedules(ctx, s)
}

func newSchedules(ctx context.Context, s *agent.Session) (schedulesView, error) {
	manager := schedule.AllJobs(s)
	shown := schedulesView{Jobs: []jobView{}, Now: manager.Now().In(s.Agent.Zone), Zone: zoneName(s)}
	jobs, err := manager.List(ctx)
	if err != nil {
		return shown, err
	}
	for _, job := range jobs {
		if manager.Owns(job) {
			shown.Jobs = append(shown.Jobs, newJob(s, job))
		}
	}
	if idle := manager.CheckRunnable(ctx); idle != nil {
		shown.Idle = idle.Error()
	}
	shown.Heartbeat, err = newHeartbeat(ctx, s)
	return shown, err
}

// newJob masks the job's texts. The page sends back only those that were edited.
func newJob(s *agent.Session, job cron.Job) jobView {
	texts := []*string{&job.Name, &job.Description, &job.Payload.Text, &job.Payload.Message, &job.Delivery.To, &job.State.LastError}
	for _, text := range texts {
		*text = s.Runtime.Mask(*text)
	}
	zone := s.Agent.Zone
	shown := jobView{Job: job, Next: inZone(job.State.NextRunAtMs, zone), Last: inZone(job.State.LastRunAtMs, zone)}
	if at, err := time.Parse(time.RFC3339, job.Schedule.At); err == nil {
		shown.At = at.In(zone)
	}
	return shown
}

// newHeartbeat returns nil for an agent that has none.
func newHeartbeat(ctx context.Context, s *agent.Session) (*heartbeatView, error) {
	rt := s.Runtime
	beat, err := schedule.HeartbeatOf(ctx, rt, s.Agent.ID)
	if err != nil || beat.Every == 0 {
		return nil, err
	}
	shown := &heartbeatView{EveryMs: beat.Every.Milliseconds(), Failures: beat.Failures}
	if !beat.Next.IsZero() {
		shown.Next = beat.Next.In(s.Agent.Zone)
	}
	problems, err := rt.Store.Notices().Problems(ctx, rt.Now())
	for _, n := range problems {
		if topic := notice.TopicOf(n); topic.Kind == notice.Heartbeat && topic.Subject == s.Agent.ID {
			shown.Error = rt.Mask(n.Text)
		}
	}
	return shown, err
}

// A jobRequest names one of an agent's jobs.
type jobRequest struct {
	Agent string `json:"agent"`
	ID    string `json:"id"`
	// Patch is what a save writes.
	Patch cron.Patch `json:"patch"`
}

// saveJob is `chela cron edit` or, without an id, `chela cron add`.
func saveJob(ctx context.Context, rt *agent.Runtime, r jobRequest) (jobView, error) {
	if strings.Contains(r.Patch.Name+r.Patch.Payload.Prompt(), redact.Mask) {
		const problem = redact.Mask + " stands for a secret, which this save would lose. Type the secret again, or take it out"
		return jobView{}, errors.New(problem)
	}
	s, err := rt.Peek(ctx, agent.Address{Agent: r.Agent})
	if err != nil {
		return jobView{}, err
	}
	var job cron.Job
	if r.ID == "" {
		job, err = schedule.AllJobs(s).Add(ctx, r.Patch)
	} else {
		job, err = schedule.AllJobs(s).Edit(ctx, r.ID, r.Patch)
	}
	return newJob(s, job), err
}

// runJob is `chela cron run`. It does not wait for the run.
func runJob(ctx context.Context, rt *agent.Runtime, r jobRequest) (struct{}, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: r.Agent})
	if err != nil {
		return struct{}{}, err
	}
	return struct{}{}, schedule.AllJobs(s).Run(ctx, r.ID)
}

// removeJob is `chela cron rm`.
func removeJob(ctx context.Context, rt *agent.Runtime, r jobRequest) (struct{}, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: r.Agent})
	if err != nil {
		return struct{}{}, err
	}
	return struct{}{}, schedule.AllJobs(s).Remove(ctx, r.ID)
}

// A runView is the record of one run of a job, with its time in the agent's zone.
type runView struct {
	cron.Run
	At time.Time `json:"at"`
}

// showRuns is `chela cron runs`.
func showRuns(ctx context.Context, rt *agent.Runtime, r jobRequest) ([]runView, error) {
	const listedRuns = 10
	s, err := rt.Peek(ctx, agent.Address{Agent: r.Agent})
	if err != nil {
		return nil, err
	}
	runs, err := schedule.AllJobs(s).Runs(ctx, r.ID, listedRuns)
	shown := []runView{}
	for _, run := range runs {
		run.Error, run.Summary = rt.Mask(run.Error), rt.Mask(run.Summary)
		shown = append(shown, runView{run, inZone(run.RunAtMs, s.Agent.Zone)})
	}
	return shown, err
}
