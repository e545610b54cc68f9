package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/chela-agent/chela/internal/store"
)

// A riverWorker takes one step for each job that River gives it, and tells River what is to follow.
type riverWorker struct {
	river.WorkerDefaults[rawJob]
	store    *store.Store
	db       *sql.DB
	inserter *river.Client[*sql.Tx]
	opts     Options
	life     lifetime
	slots    slots
	// active has the ids of the jobs that this gateway is working or rescuing.
	active sync.Map
}

// Work returns nil only for a job that is complete, or is no longer this gateway's.
func (w *riverWorker) Work(ctx context.Context, row *river.Job[rawJob]) error {
	if _, rescuing := w.active.LoadOrStore(row.ID, true); rescuing {
		return river.JobSnooze(0)
	}
	defer w.active.Delete(row.ID)
	job, err := decodeJob(row.EncodedArgs, w.opts.Workers)
	if err != nil {
		return w.setAside(ctx, row.JobRow, err)
	}
	if !w.slots.acquire(w.life.of(job.Kind), job.Kind) {
		return river.JobSnooze(0)
	}
	defer w.slots.release(job.Kind)
	if err := w.checkLease(ctx, row.ID); err != nil {
		return err
	}

	err = w.opts.step(w.life.steps, job, row.Attempt-1)
	if pause, isPause := errors.AsType[RetryAfter](err); isPause {
		return river.JobSnooze(time.Duration(pause))
	}
	other, isMove := errors.AsType[MoveTo](err)
	switch {
	case isMove:
		job.Gateway = string(other)
	case err != nil && w.life.steps.Err() != nil:
		return river.JobSnooze(0) // The step was interrupted, and did not fail.
	case err != nil:
		return err
	case strings.HasPrefix(row.Queue, ownQueuePrefix):
		job.Gateway = w.opts.Gateway // The lane's next caller is most likely here too.
	}
	return w.complete(ctx, row.ID, job)
}

// NextRetry gives River the time of the next try after a failure.
func (w *riverWorker) NextRetry(row *river.Job[rawJob]) time.Time {
	return time.Now().Add(Backoff(row.Attempt - 1))
}

// checkLease fails if this gateway has lost its lease, or the job has been replaced. The store would refuse the
// step's writes, but by then a delivery would have been sent.
func (w *riverWorker) checkLease(ctx context.Context, id int64) error {
	var held bool
	err := w.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM river_job, claims WHERE id = $1 AND name = $2)`,
		id, store.GatewayClaim(w.opts.Gateway)).Scan(&held)
	if err == nil && !held {
		return river.JobSnooze(0)
	}
	return err
}

// complete deletes a job and, if its lane has more work, puts the next at the back of the queue, so that a busy lane cannot starve
// the others. No work is missed: a transaction that found this job in its way has locked it, and so has committed before the check.
func (w *riverWorker) complete(ctx context.Context, id int64, next Job) error {
	remove := store.WithTx(func(ctx context.Context, tx *sql.Tx) error {
		// The commit need not wait for the disk. If a crash of the database undoes it, the job is rescued as a lost one.
		return tx.QueryRowContext(ctx, `DELETE FROM river_job WHERE id = $1 RETURNING set_config('synchronous_commit', 'off', true)`,
			id).Scan(new(string))
	})
	err := w.store.Apply(ctx, remove, store.IfHasWork(next.Kind.table(), next.Key, insert(w.inserter, next)))
	if errors.Is(err, sql.ErrNoRows) {
		return nil // The job has been replaced.
	}
	return err
}

// adopt adds a job for all that recurs, and for each lane that has work. Those that have a job keep it.
func (w *riverWorker) adopt(ctx context.Context) error {
	const batchSize = 500
	owed, err := owedJobs(ctx, w.store)
	if err != nil {
		return err
	}
	for jobs := range slices.Chunk(append(w.opts.recurringJobs(), owed...), batchSize) {
		if err := w.store.Apply(ctx, insert(w.inserter, jobs...)); err != nil {
			return err
		}
	}
	return nil
}

// setAside reports a job that cannot be read, and replaces it: its lane is not known, so every lane that lacks a job gets one.
func (w *riverWorker) setAside(ctx context.Context, row *rivertype.JobRow, cause error) error {
	if err := w.opts.SetAside(ctx, fmt.Sprintf("%s %s", row.Kind, row.EncodedArgs), cause); err != nil {
		return err
	}
	if _, err := w.db.ExecContext(ctx, `DELETE FROM river_job WHERE id = $1`, row.ID); err != nil {
		return err
	}
	return w.adopt(ctx)
}

// HandleError sets aside a job for which River has no worker. River deals with every other error by itself.
func (w *riverWorker) HandleError(ctx context.Context, row *rivertype.JobRow, err error) *river.ErrorHandlerResult {
	if _, unknown := errors.AsType[*river.UnknownJobKindError](err); unknown {
		_ = w.setAside(ctx, row, fmt.Errorf("its kind, %.40q, is unknown", row.Kind)) // If that fails, River tries the job again.
	}
	return nil
}

// HandlePanic leaves a panic to River, which logs it and tries the job again.
func (w *riverWorker) HandlePanic(context.Context, *rivertype.JobRow, any, string) *river.ErrorHandlerResult {
	return nil
}
