package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// fetchCooldown is the least that River allows, as it is added to the time to first text.
	fetchCooldown = time.Millisecond
	// fetchInterval is how late a job can be whose pause has ended, or of whose insertion River sent no notification.
	fetchInterval = 250 * time.Millisecond
	// jobTimeout is beyond any turn's own time limit. River's rescue of old jobs then never runs a lane twice at once.
	jobTimeout = 7 * 24 * time.Hour
)

// A riverQueue keeps jobs in River's tables, beside chela's in PostgreSQL.
type riverQueue struct {
	store *store.Store

	mu       sync.Mutex
	inserter *river.Client[*sql.Tx] // It is nil until River's tables are known to exist.

	// retryAsked is when RetryNow was last called, or nil.
	retryAsked atomic.Pointer[time.Time]

	// These are set by Start.
	worker     *riverWorker
	client     *river.Client[*sql.Tx]
	listener   *pgxpool.Pool
	leave      func()
	supervisor sync.WaitGroup
}

func newRiverQueue(s *store.Store) *riverQueue { return &riverQueue{store: s} }

func (q *riverQueue) Commit(ctx context.Context, jobs []Job, changes ...store.Change) error {
	if len(jobs) == 0 {
		return q.store.Apply(ctx, changes...)
	}
	inserter, err := q.connect(ctx)
	if err != nil {
		return err
	}
	return q.store.Apply(ctx, store.All(changes...), insert(inserter, jobs...))
}

// insert returns the change that adds jobs. It must be the last of its transaction to lock rows, for the reason given at [insertParams].
func insert(client *river.Client[*sql.Tx], jobs ...Job) store.Change {
	return store.WithTx(func(ctx context.Context, tx *sql.Tx) error {
		_, err := client.InsertManyTx(ctx, tx, insertParams(jobs))
		return err
	})
}

// connect returns a client that only inserts jobs. The first call creates or upgrades River's tables.
func (q *riverQueue) connect(ctx context.Context) (*river.Client[*sql.Tx], error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.inserter != nil {
		return q.inserter, nil
	}
	db, err := q.store.DB(ctx)
	if err != nil {
		return nil, err
	}
	driver, silent := riverdatabasesql.New(db), slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: silent})
	if err != nil {
		return nil, err
	}
	if err := q.migrate(ctx, migrator); err != nil {
		return nil, fmt.Errorf("cannot set up the queue: %w", err)
	}
	q.inserter, err = river.NewClient(driver, &river.Config{Logger: silent, FetchCooldown: fetchCooldown})
	return q.inserter, err
}

func (q *riverQueue) migrate(ctx context.Context, migrator *rivermigrate.Migrator[*sql.Tx]) error {
	unlock, err := q.store.Locks().Lock(ctx, "queue schema")
	if err != nil {
		return err
	}
	defer unlock()
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (q *riverQueue) Start(ctx context.Context, opts Options) (err error) {
	inserter, err := q.connect(ctx)
	if err != nil {
		return err
	}
	db, err := q.store.DB(ctx)
	if err != nil {
		return err
	}
	q.worker = &riverWorker{store: q.store, db: db, inserter: inserter, opts: opts, life: newLifetime(ctx), slots: newSlots(opts.Workers)}
	q.leave, err = q.store.Locks().Claim(ctx, store.GatewayClaim(opts.Gateway))
	if err != nil {
		return err
	}
	if err := q.startClient(ctx); err != nil {
		q.leave()
		return err
	}
	q.RetryNow() // A restart is how an owner says that a fault is mended.
	q.supervisor.Go(q.supervise)
	return nil
}

func (q *riverQueue) startClient(ctx context.Context) (err error) {
	// Schema 5's gateways left jobs of another kind, which only pointed at the rows that adopt finds.
	if _, err := q.worker.db.ExecContext(ctx, `DELETE FROM river_job WHERE kind = 'lane'`); err != nil {
		return err
	}
	if err := q.worker.adopt(ctx); err != nil {
		return err
	}
	q.listener, err = q.store.NewListenerPool(ctx)
	if err != nil {
		return err
	}
	q.client, err = river.NewClient(riverdatabasesql.NewWithPgxListener(q.worker.db, q.listener), q.worker.config())
	if err == nil {
		err = q.client.Start(context.WithoutCancel(ctx)) // Only Stop stops it, so that it can record how the last steps ended.
	}
	if err != nil {
		q.listener.Close()
	}
	return err
}

// supervise does each second what River cannot, because it knows nothing of leases or of a changed config.
func (q *riverQueue) supervise() {
	ctx := q.worker.life.intake
	rescuer := rescuer{worker: q.worker}
	failing := false
	for {
		err := errors.Join(rescuer.rescue(ctx), q.endPauses(ctx))
		if err != nil && !failing && ctx.Err() == nil {
			q.worker.opts.Log.Error("looking for abandoned jobs failed", "error", err)
		}
		failing = err != nil
		if !timespan.Wait(ctx, time.Second) {
			return
		}
	}
}

func (q *riverQueue) RetryNow() { q.retryAsked.Store(new(time.Now())) }

// endPauses makes the jobs due that were last tried before RetryNow was called. It goes on doing so for a few seconds,
// because River records a pause a moment after the step that asked for it.
func (q *riverQueue) endPauses(ctx context.Context) error {
	const settled = 5 * time.Second
	asked := q.retryAsked.Load()
	if asked == nil {
		return nil
	}
	age := time.Since(*asked)
	_, err := q.worker.db.ExecContext(ctx, `UPDATE river_job SET state = 'available', scheduled_at = now() WHERE id IN (
		SELECT id FROM river_job WHERE kind = $1 AND state IN ('available', 'retryable', 'scheduled')
		AND scheduled_at > now() AND attempted_at < now() - make_interval(secs => $2) FOR UPDATE SKIP LOCKED)`, riverKind, age.Seconds())
	if err == nil && age > settled {
		q.retryAsked.CompareAndSwap(asked, nil)
	}
	return err
}

func (q *riverQueue) RunsElsewhere(ctx context.Context, job Job) (running bool, err error) {
	args, err := json.Marshal(storedJob{Version: jobVersion, Work: job.Kind, Key: job.Key})
	if err != nil {
		return false, err
	}
	err = q.worker.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM river_job WHERE state = 'running' AND args = $1 AND `+
		lastWorker+` != $2)`, string(args), q.worker.opts.Gateway).Scan(&running)
	return running, err
}

func (q *riverQueue) Stop() error {
	life := q.worker.life
	life.stopIntake()
	q.supervisor.Wait()
	var err error
	for _, name := range q.worker.intakeQueues() {
		err = errors.Join(err, q.client.Queues().Remove(context.Background(), name))
	}
	life.drain(q.isDelivering)
	life.stopSteps()
	err = errors.Join(err, q.client.Stop(context.Background()))
	q.listener.Close()
	q.leave()
	return err
}

// isDelivering reports whether a delivery is due, or under way on this gateway.
func (q *riverQueue) isDelivering(ctx context.Context) (busy bool) {
	err := q.worker.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM river_job WHERE queue = $1
		AND (state = 'available' AND scheduled_at <= now() OR state = 'running' AND `+lastWorker+` = $2))`,
		string(Delivery), q.worker.opts.Gateway).Scan(&busy)
	return busy && err == nil
}

// config returns the settings of the client that works jobs.
func (w *riverWorker) config() *river.Config {
	config := &river.Config{
		ID: w.opts.Gateway, Logger: slog.New(warningsOnly{w.opts.Log.Handler()}), ErrorHandler: w,
		Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{},
		FetchCooldown: fetchCooldown, FetchPollInterval: fetchInterval,
		JobTimeout: jobTimeout, RescueStuckJobsAfter: jobTimeout + time.Hour,
	}
	river.AddWorker(config.Workers, w)
	for kind, slots := range w.slots {
		config.Queues[string(kind)] = river.QueueConfig{MaxWorkers: min(cap(slots), river.QueueNumWorkersMax)}
	}
	config.Queues[ownQueuePrefix+w.opts.Gateway] = config.Queues[string(Turn)]
	return config
}

// intakeQueues names all queues but that of deliveries. Removing one waits for its jobs, so those with turns come last.
func (w *riverWorker) intakeQueues() []string {
	var names []string
	for _, job := range w.opts.recurringJobs() {
		names = append(names, string(job.Kind))
	}
	if _, worked := w.opts.Workers[Idle]; worked {
		names = append(names, string(Idle))
	}
	names = append(names, string(Turn), ownQueuePrefix+w.opts.Gateway)
	if _, worked := w.opts.Workers[Subagent]; worked {
		names = append(names, string(Subagent))
	}
	return names
}

// warningsOnly keeps River's routine messages out of the gateway's log.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
