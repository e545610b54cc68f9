package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/chela-agent/chela/internal/store"
)

const (
	// lastWorker is the SQL for the id of the gateway that last fetched a job.
	lastWorker = `attempted_by[cardinality(attempted_by)]`
	// lostAfter is how long River may list a job as running here, with no worker on it, before it counts as lost.
	// That happens when the database goes away while River fetches the job, or records its outcome.
	lostAfter = 5 * time.Second
)

// A rescuer replaces the jobs that nobody will finish. River's own rescue goes by a job's age, which cannot tell a long turn
// from a dead gateway; this one goes by the gateway's lease. One goroutine uses it.
type rescuer struct {
	worker *riverWorker
	// idleSince has the time at which each attempt of this gateway's was first seen without a worker.
	idleSince map[attempt]time.Time
}

// An attempt is a job as it stood when it was listed.
type attempt struct {
	id      int64
	state   string
	fetched int64 // The time is in Unix microseconds, and zero if the job was never fetched.
}

// A heldJob runs on one gateway, or waits for it.
type heldJob struct {
	attempt
	gatewayGone bool
}

// fetchedAt is the SQL for an [attempt]'s time.
const fetchedAt = `coalesce(CAST(extract(epoch FROM attempted_at) * 1000000 AS BIGINT), 0)`

func (r *rescuer) rescue(ctx context.Context) error {
	jobs, err := r.list(ctx)
	if err != nil {
		return err
	}
	idleSince := map[attempt]time.Time{}
	for _, job := range jobs {
		if _, active := r.worker.active.Load(job.id); active {
			continue
		}
		since, seen := r.idleSince[job.attempt]
		if !seen {
			since = time.Now()
		}
		idleSince[job.attempt] = since
		if job.gatewayGone || time.Since(since) > lostAfter {
			err = errors.Join(err, r.replace(ctx, job.attempt))
		}
	}
	r.idleSince = idleSince
	return err
}

// list returns the jobs that run on this gateway, and those that run on or wait for one that is gone.
func (r *rescuer) list(ctx context.Context) ([]heldJob, error) {
	rows, err := r.worker.db.QueryContext(ctx, `WITH held AS (
			SELECT id, state, attempted_at, `+lastWorker+` AS gateway FROM river_job WHERE state = 'running' AND kind = $4
			UNION ALL
			SELECT id, state, attempted_at, substr(queue, length($1) + 1) FROM river_job
			WHERE state IN ('available', 'retryable', 'scheduled') AND starts_with(queue, $1))
		SELECT id, CAST(state AS TEXT), `+fetchedAt+`, name IS NULL FROM held LEFT JOIN claims ON name = $2 || gateway
		WHERE name IS NULL OR state = 'running' AND gateway = $3 ORDER BY id`,
		ownQueuePrefix, store.GatewayClaim(""), r.worker.opts.Gateway, riverKind)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var jobs []heldJob
	for rows.Next() {
		var job heldJob
		if err := rows.Scan(&job.id, &job.state, &job.fetched, &job.gatewayGone); err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, rows.Err()
}

// replace deletes a job, unless it has moved on, and adds one for its lane that any gateway can take. The new job has a new id,
// so a gateway that was only paused cannot change it when it wakes and reports on the old one.
func (r *rescuer) replace(ctx context.Context, a attempt) error {
	w := r.worker
	if _, active := w.active.LoadOrStore(a.id, true); active {
		return nil
	}
	defer w.active.Delete(a.id)

	row := &rivertype.JobRow{ID: a.id}
	var unreadable error
	err := w.store.Apply(ctx, store.WithTx(func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `DELETE FROM river_job WHERE id = $1 AND CAST(state AS TEXT) = $2 AND `+fetchedAt+` = $3
			RETURNING kind, args`, a.id, a.state, a.fetched).Scan(&row.Kind, &row.EncodedArgs)
		if err != nil {
			return err
		}
		var job Job
		job, unreadable = decodeJob(row.EncodedArgs, w.opts.Workers)
		if unreadable != nil {
			return unreadable
		}
		_, err = w.inserter.InsertManyTx(ctx, tx, insertParams([]Job{job}))
		return err
	}))
	switch {
	case unreadable != nil:
		return w.setAside(ctx, row, unreadable)
	case errors.Is(err, sql.ErrNoRows):
		return nil
	}
	return err
}
