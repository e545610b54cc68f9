package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	// keptRuns is how many runs of each job are kept.
	keptRuns = 200
	// keptOrphans is how long the runs of a job that is gone are kept.
	keptOrphans = 30 * 24 * time.Hour
)

// A RunID names one run of a job. Its JSON form is stored.
type RunID struct {
	Job string `json:"job"`
	Seq int64  `json:"seq"` // It is the id of the inbox item that asked for the run.
}

// LogRun stores the record of a run that began at a time in Unix milliseconds, in place of
// any that the run has, and deletes its job's oldest.
func LogRun(id RunID, at int64, record any) Change {
	return All(
		statement(`INSERT INTO cron_runs VALUES ($1, $2, $3, $4) ON CONFLICT (job, seq) DO UPDATE SET run = excluded.run`,
			id.Job, id.Seq, at, asJSON(record)),
		statement(`DELETE FROM cron_runs WHERE job = $1
			AND seq <= (SELECT seq FROM cron_runs WHERE job = $1 ORDER BY seq DESC LIMIT 1 OFFSET $2)`, id.Job, keptRuns),
	)
}

// ReviseRun passes the record of a run, if there is one, to revise, and makes the changes that this returns.
func ReviseRun(id RunID, revise func(record []byte) Change) Change {
	return func(tx *txn) error {
		var record []byte
		err := tx.QueryRow(`SELECT run FROM cron_runs WHERE job = $1 AND seq = $2`, id.Job, id.Seq).Scan(&record)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		return revise(record)(tx)
	}
}

// SetRun replaces the record of a run.
func SetRun(id RunID, record any) Change {
	return statement(`UPDATE cron_runs SET run = $1 WHERE job = $2 AND seq = $3`, asJSON(record), id.Job, id.Seq)
}

// PruneRuns deletes the old runs of jobs that are gone.
func PruneRuns(now time.Time) Change {
	return statement(`DELETE FROM cron_runs WHERE at < $1 AND job NOT IN (SELECT id FROM cron_jobs)`, now.Add(-keptOrphans).UnixMilli())
}

// RunRecords returns the latest records of a job's runs, or of every job's for "", the latest first.
func (js Jobs) RunRecords(ctx context.Context, job string, limit int) ([]string, error) {
	where := `job = $1`
	if job == "" {
		where = `job != $1`
	}
	return readAll(ctx, js.store, scanText, `SELECT run FROM cron_runs WHERE `+where+` ORDER BY seq DESC LIMIT $2`, job, limit)
}
