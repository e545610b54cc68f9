package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
)

// Jobs manages cron jobs for one sender in one conversation, from any process.
type Jobs struct {
	config  *config.Config
	store   *store.Store
	writer  *mailbox.Writer
	models  *models.Catalog
	now     func() time.Time
	gateway func() (services []string, running bool)

	agent    config.Agent
	audience policy.Audience
	key      string // It names the conversation.
	all      bool   // The sender is the local user, who sees every agent's jobs.
	trusted  bool   // The run is neither shared nor sandboxed.
	guard    jobGuard
}

// AllJobs returns the local user's manager, which adds jobs to a session's conversation.
func AllJobs(s *agent.Session) Jobs {
	rt := s.Runtime
	return Jobs{
		config: rt.Config, store: rt.Store, writer: mailbox.NewWriter(queue.New(rt.Store), rt.Now), models: rt.Models,
		now: rt.Now, gateway: rt.Gateway, agent: s.Agent, audience: s.Audience, key: s.Conversation.Key, all: true,
	}
}

// CronTool returns a run's cron tool. Gateway reports whether one is running.
func CronTool(run *tool.Run, writer *mailbox.Writer, catalog *models.Catalog, gateway func() ([]string, bool)) tool.Tool {
	jobs := Jobs{
		config: run.Config, store: run.Store, writer: writer, models: catalog, now: run.Now, gateway: gateway,
		agent: run.Agent, audience: run.Policy.Audience, key: run.Conversation.Key, trusted: !run.Policy.Shared && !run.Policy.Sandboxed,
		guard: jobGuard{run},
	}
	if run.Policy.Shared {
		return cronTool(redactedJobs{jobs})
	}
	return cronTool(jobs)
}

// sees keeps a shared or sandboxed run to the jobs of its own conversation: it
// must neither read a private one, nor have its words run with more rights.
func (m Jobs) sees(job cron.Job) bool { return m.all || m.Owns(job) && (m.trusted || m.madeHere(job)) }

// Now returns the time.
func (m Jobs) Now() time.Time { return m.now() }

// Owns reports whether a job is the session's agent's.
func (m Jobs) Owns(job cron.Job) bool {
	return job.AgentID == m.agent.ID || agentOf(m.config.Agents, job) == m.agent.ID
}

func (m Jobs) madeHere(job cron.Job) bool { return creatorAddress(m.agent.ID, job).Key == m.key }

// List returns the jobs, the soonest first.
func (m Jobs) List(ctx context.Context) ([]cron.Job, error) {
	jobs, err := cronstore.List(ctx, m.store)
	return slices.DeleteFunc(jobs, func(job cron.Job) bool { return !m.sees(job) }), err
}

// Find returns the job with an id.
func (m Jobs) Find(ctx context.Context, id string) (cron.Job, error) {
	job, err := cronstore.Find(ctx, m.store, id)
	if err == nil && !m.sees(job) {
		return cron.Job{}, fmt.Errorf("%.80q: %w", id, store.ErrNoJob)
	}
	return job, err
}

// Add makes a job that acts for the sender, in this conversation.
func (m Jobs) Add(ctx context.Context, p cron.Patch) (cron.Job, error) {
	job, err := cron.New(p, m.Now().In(m.agent.Zone), m.agent.Zone)
	if err != nil {
		return job, err
	}
	job.AgentID, job.Creator = m.agent.ID, m.creator(ctx)
	if err := m.check(p, job); err != nil {
		return job, err
	}
	job.Outside, err = m.guard.admit(ctx, nil, job, p)
	if err != nil {
		return job, err
	}
	return job, m.store.Apply(ctx, cronstore.Add(job))
}

func (m Jobs) creator(ctx context.Context) cron.Creator {
	c := cron.Creator{Key: m.key, Channel: m.audience.Key.Channel, Sender: m.audience.Sender}
	if origin := channel.Origin(ctx); origin != nil {
		c.Chat = origin.Chat
	}
	return c
}

// check finds now what would otherwise fail when the job fires.
func (m Jobs) check(p cron.Patch, job cron.Job) (err error) {
	services := channel.ServicesOf(m.config)
	switch d := job.Delivery; {
	case m.audience.Caller != nil: // The job would not be held to that run's limits.
		return policy.Refusal("a run that a model started cannot schedule work")
	case d.Mode == cron.Webhook:
		if job.Enabled {
			err = checkPostAddress(m.config, d.To)
		}
	case d.Mode == cron.None || d.Channel == "" || d.Channel == "last" || p.Delivery == cron.Delivery{}:
	case !services.Has(d.Channel):
		err = fmt.Errorf("there is no channel %.40q; expected last or one of %v", d.Channel, services.Names())
	case d.To != "":
		_, err = services.Target(d.Channel, d.AccountID, d.To)
	}
	if err == nil && p.Payload.Model != "" {
		err = m.checkModel(p.Payload.Model)
	}
	return err
}

// checkModel lets a model choose only among those that the owner did.
func (m Jobs) checkModel(name string) error {
	ref, err := m.models.Pick(name)
	if err == nil && !m.all && !m.config.Models.IsNamed(m.agent, ref) {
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
	before := job
	now, adopts := m.Now().In(m.agent.Zone), !m.all && p.Payload.Prompt() != "" && m.madeHere(job)
	if err := job.Edit(p, now, m.agent.Zone); err != nil {
		return job, err
	}
	if err := m.check(p, job); err != nil {
		return job, err
	}
	mark := job.Outside
	if !job.SameAs(before) {
		mark, err = m.guard.admit(ctx, &before, job, p)
		if err != nil {
			return job, err
		}
	}
	err = m.store.Apply(ctx, cronstore.Revise(id, func(j *cron.Job) (bool, error) { // It may have fired meanwhile.
		j.Outside = mark
		if adopts {
			j.Creator = m.creator(ctx)
		}
		err := j.Edit(p, now, m.agent.Zone)
		job = *j
		return true, err
	}))
	return job, err
}

// Remove deletes a job, with its silent runs. A run that has not begun is dropped.
func (m Jobs) Remove(ctx context.Context, id string) error {
	job, err := m.Find(ctx, id)
	if err != nil {
		return err
	}
	if err := m.guard.remove(ctx, job); err != nil {
		return err
	}
	return m.store.Apply(ctx, store.RemoveJob(id), store.ForgetSilentRuns(id), notice.ResolveAll(notice.Job, id))
}

// Run puts a job in the inbox, for a gateway to run now. Its later times stay.
func (m Jobs) Run(ctx context.Context, id string) error {
	job, err := m.Find(ctx, id)
	if err != nil {
		return err
	}
	if job.State.RunningAtMs == 0 {
		err = startJob(ctx, m.writer, m.config.Agents, job)
	}
	if job.State.RunningAtMs != 0 || errors.Is(err, mailbox.ErrStale) {
		return errors.New("the job is running already")
	}
	return err
}

// Runs returns a job's latest runs, the latest first. The local user also gets those of one that is gone, or of all for "".
func (m Jobs) Runs(ctx context.Context, id string, limit int) ([]cron.Run, error) {
	runs, err := cronstore.Runs(ctx, m.store, id, limit)
	if err == nil && (!m.all || id != "" && len(runs) == 0) {
		_, err = m.Find(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	return runs, nil
}

// Zone returns the user's time zone.
func (m Jobs) Zone() *time.Location { return m.agent.Zone }

// CheckRunnable returns what keeps jobs from running, if anything does.
func (m Jobs) CheckRunnable(ctx context.Context) error {
	enabled, err := m.config.Cron.Get()
	if err != nil {
		return err
	}
	if !enabled {
		return errors.New("no job runs while cron.enabled is false")
	}
	if _, running := m.gateway(); running {
		return nil
	}
	ticks, err := m.store.Memos().Ticks(ctx)
	if err != nil || ticks.Regular(m.now()) {
		return err
	}
	return errors.New("jobs run in the gateway, and none is running; start it with `chela gateway`, or run `chela tick` each minute")
}
