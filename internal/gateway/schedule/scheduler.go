// Package schedule fires cron jobs and heartbeats when they are due, and has the tasks that run them. It also has the cron tool.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// Interval is how often the queue has a gateway look for what is due. A schedule is not a job with a time of its own, because
// that time follows from the config as it then is, and must survive a clock that is set back.
const Interval = time.Second

// A Scheduler is safe for concurrent use.
type Scheduler struct {
	// Borrow returns the runtime of the config now in force.
	Borrow       func() (rt *agent.Runtime, release func())
	Writer       *mailbox.Writer
	Destinations destination.Finder
	// Announce has the other gateways call [Scheduler.ForgetHeartbeat].
	Announce func(agentID string)
	// ModelRetry is the first pause before a job whose model is down is tried again.
	ModelRetry time.Duration
	// Warn logs a warning that may come again each second.
	Warn func(text string)
	Log  *slog.Logger

	heartbeats heartbeatCache
}

// FireDue puts the work whose time has come in the inbox. Each schedule moves on in the same transaction,
// and only from the state that was read, so it fires once however many gateways see it.
func (s *Scheduler) FireDue(ctx context.Context) {
	rt, release := s.Borrow()
	defer release()
	for agentID, h := range s.heartbeats.settingsOf(rt.Config, s.Log) {
		if ctx.Err() != nil {
			return
		}
		s.checkFiring("the heartbeat of "+agentID, s.fireHeartbeat(ctx, rt, agentID, h))
	}
	due, err := dueJobs(ctx, rt)
	if err != nil {
		s.Warn("firing schedules failed: " + err.Error())
	}
	for _, job := range due {
		s.checkFiring("job "+job.ID, s.fireJob(ctx, rt, job))
	}
}

func dueJobs(ctx context.Context, rt *agent.Runtime) ([]cron.Job, error) {
	if enabled, err := rt.Config.Cron.Get(); !enabled {
		return nil, err
	}
	return cronstore.Due(ctx, rt.Store, rt.Now())
}

func (s *Scheduler) checkFiring(what string, err error) {
	if err != nil && !errors.Is(err, mailbox.ErrStale) && !errors.Is(err, store.ErrNoJob) {
		s.Warn(fmt.Sprintf("%s cannot fire: %v", what, err))
	}
}

func (s *Scheduler) fireJob(ctx context.Context, rt *agent.Runtime, job cron.Job) error {
	now := rt.Now()
	switch {
	case job.State.RunningAtMs != 0:
		return nil
	case job.Due(now):
		return startJob(ctx, s.Writer, rt.Config.Agents, job)
	case job.Stranded(now):
		return rt.Store.Apply(ctx, cronstore.Revise(job.ID, func(j *cron.Job) (bool, error) {
			if !j.Stranded(now) {
				return true, mailbox.ErrStale
			}
			return true, j.Advance(now)
		}))
	}
	return nil
}

func (s *Scheduler) fireHeartbeat(ctx context.Context, rt *agent.Runtime, agentID string, h config.Heartbeat) error {
	seen, mayMove, err := s.heartbeats.read(ctx, rt, agentID, h)
	if err != nil || !mayMove {
		return err
	}
	last, due := seen.advance(h, rt.Now())
	if last.Equal(seen.Last) {
		return nil
	}
	w := s.Writer.Begin(store.Revise(heartbeatMemo(agentID), func(state *heartbeatState) error {
		if !state.Last.Equal(seen.Last) || state.Failures != seen.Failures {
			return mailbox.ErrStale
		}
		state.Last = last
		return nil
	}))
	lane := policy.HeartbeatKey(agentID)
	if due && !isBusy(ctx, rt.Store, lane, s.Log) {
		w.Submit(mailbox.Work{Address: agent.Address{Key: lane}, Scheduled: &mailbox.Scheduled{Heartbeat: agentID}})
	}
	return w.Commit(ctx)
}

// ForgetHeartbeat has the next look read the state of an agent's heartbeats afresh, as the next one has been brought forward.
func (s *Scheduler) ForgetHeartbeat(agentID string) { s.heartbeats.forget(agentID) }

// Task returns the task for a run that [Scheduler.FireDue] or [Jobs.Run] asked for.
func (s *Scheduler) Task(run *runner.Run) runner.Task {
	scheduled := run.Message().Scheduled
	reporter := reporter{runtime: run.Runtime, destinations: s.Destinations}
	if scheduled.Job != nil {
		return &jobTask{
			run: run, job: *scheduled.Job, destinations: s.Destinations, reporter: reporter, modelRetry: s.ModelRetry, log: s.Log,
		}
	}
	broughtForward := func() {
		s.ForgetHeartbeat(scheduled.Heartbeat)
		s.Announce(scheduled.Heartbeat)
	}
	return &heartbeatTask{
		run: run, agentID: scheduled.Heartbeat, destinations: s.Destinations, reporter: reporter,
		broughtForward: broughtForward, log: s.Log,
	}
}

// isBusy reports whether a conversation has a turn under way or waiting.
func isBusy(ctx context.Context, s *store.Store, key string, log *slog.Logger) bool {
	waits, waitErr := s.Mailboxes().HasWork(ctx, store.Inbox, key)
	locked, lockErr := s.Locks().Locked(ctx, key)
	if err := errors.Join(waitErr, lockErr); err != nil {
		log.Error("looking for work failed", "error", err)
	}
	return waits || locked
}
