package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/background"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/outbox"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/attachments"
)

const (
	upkeepInterval = time.Minute
	// repeatWindow is how long a repeat of a message is recognised. The slowest service may repeat one a day later.
	repeatWindow = 7 * 24 * time.Hour
)

// An upkeep keeps the database and the state folder tidy. One gateway does it for all on its database.
type upkeep struct {
	borrow     func() (*agent.Runtime, func())
	writer     *mailbox.Writer
	notifier   *notice.Notifier
	background *background.Supervisor
	log        *slog.Logger
}

func (u upkeep) step(ctx context.Context, _ string) error {
	rt, release := u.borrow()
	defer release()
	u.notifier.ReportBudget(ctx, rt) // Idle work or a local turn may have reached a limit, which no turn of a gateway has reported.
	return errors.Join(
		u.setAsideDamagedJobs(ctx, rt.Store),
		question.Board{Store: rt.Store, Writer: u.writer}.Expire(ctx),
		u.background.ReportLost(ctx),
		outbox.DiscardAbandoned(ctx, rt.Store, u.writer),
		u.prune(ctx),
	)
}

// prune deletes what is no longer needed.
func (u upkeep) prune(ctx context.Context) error {
	rt, release := u.borrow()
	defer release()
	w := u.writer.Begin()
	w.Add(store.Prune(w.Now.Add(-repeatWindow)), store.PruneRuns(w.Now), store.PruneSilentRuns, store.PruneNotices(w.Now))
	w.Add(store.PruneAllowances(w.Now.Add(-repeatWindow)))
	if err := resolveObsoleteTopics(ctx, rt, w); err != nil {
		return err
	}
	if err := schedule.ReleaseLostRuns(ctx, rt, w); err != nil {
		return err
	}
	if err := w.Commit(ctx); err != nil {
		return err
	}
	rt.Store.Locks().RemoveIdle()
	if err := rt.Workspaces.UndoStore().Recover(); err != nil { // The next turn tries again, and tells the owner.
		u.log.Error("checking what an interrupted command changed failed", "error", err)
	}
	if err := attachments.Sweep(rt.Config.StateDir, w.Now); err != nil {
		u.log.Error("removing old attachments failed", "error", err)
	}
	if err := rt.Store.Blobs().Collect(ctx); err != nil {
		u.log.Error("removing unused files and pictures failed", "error", err)
	}
	return nil
}

// resolveObsoleteTopics closes the topics of jobs, heartbeats and agents that will not run again, and so could never work.
func resolveObsoleteTopics(ctx context.Context, rt *agent.Runtime, w *mailbox.Writes) error {
	open, err := rt.Store.Notices().Problems(ctx, w.Now)
	for _, n := range open {
		if topic := notice.TopicOf(n); isObsolete(ctx, rt, topic) {
			w.Add(topic.Resolve())
		}
	}
	return err
}

func isObsolete(ctx context.Context, rt *agent.Runtime, topic notice.Topic) bool {
	switch topic.Kind {
	case notice.Job:
		job, err := cronstore.Find(ctx, rt.Store, topic.Subject)
		return errors.Is(err, store.ErrNoJob) || err == nil && !job.Enabled
	case notice.Heartbeat:
		return !schedule.HasHeartbeats(rt.Config, topic.Subject)
	case notice.Webhook:
		_, err := rt.Config.Agents.Get(topic.Subject)
		return err != nil || !rt.Config.Webhooks.Value.Enabled
	case notice.Outage:
		_, err := rt.Config.Agents.Get(topic.Subject)
		return err != nil
	default:
		return false
	}
}

func (u upkeep) setAsideDamagedJobs(ctx context.Context, db *store.Store) error {
	damaged, err := cronstore.Damaged(ctx, db)
	for _, row := range damaged {
		what := fmt.Sprintf("The job %.64q", row.ID)
		err = errors.Join(err, u.notifier.SetAside(ctx, what, string(row.Body), errors.New("its row is damaged"), store.RemoveJob(row.ID)))
	}
	return err
}
