package gateway

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

// A queue hands out lanes among the gateways on a database.
type queue struct {
	*river.Client[*sql.Tx]
	memory *sql.DB // nil on PostgreSQL
}

// newQueue keeps River's tables in PostgreSQL or, with SQLite, in memory: on one
// machine nothing in them needs to last, and there they cost no disk sync.
//
// A job is fetched at once by the gateway that inserted it if that has a free
// worker, and else by the next that polls.
func (l *lanes) newQueue(ctx context.Context) (q queue, err error) {
	if !l.store.IsPostgres() {
		if q.memory, err = sql.Open("sqlite", ":memory:"); err != nil {
			return q, err
		}
		q.memory.SetMaxOpenConns(1)
		q.Client, err = l.newClient(ctx, inProcess{riversqlite.New(q.memory)})
		return q, err
	}
	db, err := l.store.DB(ctx)
	if err != nil {
		return q, err
	}
	unlock, err := l.store.Lock(ctx, "queue schema")
	if err != nil {
		return q, err
	}
	defer unlock()
	q.Client, err = l.newClient(ctx, riverdatabasesql.New(db))
	return q, err
}

func (q queue) close() error {
	err := q.StopAndCancel(context.Background())
	if q.memory != nil {
		err = errors.Join(err, q.memory.Close())
	}
	return err
}

// inProcess has River fetch a job as soon as it is inserted, where the SQLite
// driver's listener would notice it within 50 ms.
type inProcess struct{ *riversqlite.Driver }

func (inProcess) SupportsListener() bool     { return false }
func (inProcess) SupportsListenNotify() bool { return false }

func (l *lanes) newClient(ctx context.Context, driver riverdriver.Driver[*sql.Tx]) (*river.Client[*sql.Tx], error) {
	quiet := slog.New(warningsOnly{l.log.Handler()})
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, fmt.Errorf("cannot set up the queue: %w", err)
	}
	settings := &river.Config{
		Logger: quiet, Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{},
		FetchCooldown: time.Millisecond, FetchPollInterval: 250 * time.Millisecond,
		// A turn has its own time limit, and the sweep takes up a dead gateway's lanes. These only clear away its jobs.
		JobTimeout: 7 * 24 * time.Hour, RescueStuckJobsAfter: 8 * 24 * time.Hour,
		CompletedJobRetentionPeriod: time.Second,
	}
	if !l.store.IsPostgres() {
		settings.FetchPollInterval = time.Minute // no other process inserts jobs
	}
	river.AddWorker(settings.Workers, l)
	for kind, work := range l.kinds {
		settings.Queues[string(kind)] = river.QueueConfig{MaxWorkers: work.workers}
	}
	return river.NewClient(driver, settings)
}

type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
