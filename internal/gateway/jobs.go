package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
)

// Jobs manages cron jobs for a session's sender, from any process.
type Jobs struct {
	*agent.Session
	// All is for the local user, who sees every agent's.
	All bool
}

// cronTool is none in a run that a schedule began apart, so that jobs do not breed unseen.
func cronTool(s *agent.Session) []tool.Tool {
	if enabled, _ := s.Config.CronEnabled(); !enabled || s.Apart() {
		return nil
	}
	if s.Audience.Shared {
		return []tool.Tool{tool.Cron(discreet{Jobs{Session: s}})}
	}
	return []tool.Tool{tool.Cron(Jobs{Session: s})}
}

// sees keeps a shared or sandboxed run to the jobs of its own conversation: it
// must neither read a private one, nor have its words run with more rights.
func (m Jobs) sees() func(cron.Job) bool {
	rules, err := m.Policy()
	trusted := err == nil && !rules.Shared && !rules.Sandboxed
	return func(job cron.Job) bool { return m.All || m.Owns(job) && (trusted || m.madeHere(job)) }
}

// Owns reports whether a job is the session's agent's.
func (m Jobs) Owns(job cron.Job) bool {
	return job.AgentID == m.Agent.ID || agentOf(m.Config, job) == m.Agent.ID
}

func (m Jobs) madeHere(job cron.Job) bool { return home(m.Agent.ID, job).Key == m.Conversation.Key }

// List returns the jobs, the soonest first.
func (m Jobs) List(ctx context.Context) ([]cron.Job, error) {
	jobs, err := m.Store.Jobs(ctx)
	sees := m.sees()
	return slices.DeleteFunc(jobs, func(job cron.Job) bool { return !sees(job) }), err
}

// Find returns the job with an id.
func (m Jobs) Find(ctx context.Context, id string) (cron.Job, error) {
	job, err := m.Store.Job(ctx, id)
	if err == nil && !m.sees()(job) {
		return cron.Job{}, fmt.Errorf("%.80q: %w", id, store.ErrNoJob)
	}
	return job, err
}

// Add makes a job that acts for the sender, in this conversation.
func (m Jobs) Add(ctx context.Context, p cron.Patch) (cron.Job, error) {
	job, err := cron.New(p, m.Now().In(m.Agent.Zone), m.Agent.Zone)
	job.AgentID, job.Creator = m.Agent.ID, m.creator()
	if err = cmp.Or(err, m.check(p, job)); err != nil {
		return job, err
	}
	return job, m.Store.Apply(ctx, store.AddJob(job))
}

func (m Jobs) creator() cron.Creator {
	c := cron.Creator{Key: m.Conversation.Key, Channel: m.Audience.Key.Channel, Sender: m.Audience.Sender}
	if m.Origin != nil {
		c.Chat = m.Origin.Chat
	}
	return c
}

// check finds now what would otherwise fail when the job fires.
func (m Jobs) check(p cron.Patch, job cron.Job) (err error) {
	switch d := job.Delivery; {
	case m.Audience.Caller != nil: // the job would not be held to that run's limits
		return policy.Refusal("a run that a model started cannot schedule work")
	case d.Mode == cron.None || d.Channel == "" || d.Channel == "last" || p.Delivery == cron.Delivery{}:
	case !slices.Contains(route.Services, d.Channel):
		err = fmt.Errorf("there is no channel %.40q; expected last or one of %v", d.Channel, route.Services)
	case d.To != "":
		_, err = route.Target(d.Channel, d.AccountID, d.To)
	}
	if err == nil && p.Payload.Model != "" {
		err = m.checkModel(p.Payload.Model)
	}
	return err
}

// checkModel lets a model choose only among those that the owner did.
func (m Jobs) checkModel(name string) error {
	ref, err := m.Pick(name)
	if err == nil && !m.All && !m.Config.ModelNamed(m.Agent, ref) {
		return policy.Refusal("the config names no model " + ref.String() + "; leave model out")
	}
	return err
}

// Edit changes a job. New words from its own conversation act for whoever sent them.
func (m Jobs) Edit(ctx context.Context, id string, p cron.Patch) (cron.Job, error) {
	job, err := m.Find(ctx, id)
	if err != nil {
		return job, err
	}
	now, adopts := m.Now().In(m.Agent.Zone), !m.All && p.Payload.Prompt() != "" && m.madeHere(job)
	if err := job.Edit(p, now, m.Agent.Zone); err != nil {
		return job, err
	}
	if err := m.check(p, job); err != nil {
		return job, err
	}
	err = m.Store.Apply(ctx, store.ReviseJob(id, func(j *cron.Job) (bool, error) { // it may have fired meanwhile
		if adopts {
			j.Creator = m.creator()
		}
		err := j.Edit(p, now, m.Agent.Zone)
		job = *j
		return true, err
	}))
	return job, err
}

// Remove deletes a job, with its silent runs. A run that has not begun is dropped.
func (m Jobs) Remove(ctx context.Context, id string) error {
	if _, err := m.Find(ctx, id); err != nil {
		return err
	}
	return m.Store.Apply(ctx, store.RemoveJob(id), store.ForgetSilentRuns(id), store.ResolveUnder(jobTopic(id, "")))
}

// Run puts a job in the inbox, for a gateway to run now. Its later times stay.
func (m Jobs) Run(ctx context.Context, id string) error {
	job, err := m.Find(ctx, id)
	if err != nil {
		return err
	}
	if job.State.RunningAtMs == 0 {
		w := jobWork(m.Config, job)
		err = m.Store.Apply(ctx, startJob(job, m.Now()), store.Receive(store.Incoming{Lane: w.Address.Key, At: m.Now(), State: store.Waiting, Body: w, Limit: maxWaiting}))
	}
	if job.State.RunningAtMs != 0 || errors.Is(err, errTaken) {
		return errors.New("the job is running already")
	}
	return err
}

// Runs returns a job's latest runs, the latest first. The local user also gets those of one that is gone, or of all for "".
func (m Jobs) Runs(ctx context.Context, id string, limit int) ([]cron.Run, error) {
	runs, err := m.Store.Runs(ctx, id, limit)
	if err == nil && (!m.All || id != "" && len(runs) == 0) {
		_, err = m.Find(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	return runs, nil
}

// Zone is the user's.
func (m Jobs) Zone() *time.Location { return m.Agent.Zone }

// Idle returns what keeps jobs from running, if anything does.
func (m Jobs) Idle() error {
	if enabled, err := m.Config.CronEnabled(); !enabled {
		return cmp.Or(err, errors.New("no job runs while cron.enabled is false"))
	}
	if m.Serving == nil {
		return errors.New("jobs run in the gateway, and none is running; start it with `chela gateway`")
	}
	return nil
}
