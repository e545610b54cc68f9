package store

import (
	"context"
	"errors"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
)

const (
	keptRuns = 200 // of each job
	// Those of a job that is gone are kept this long.
	keptOrphans = 30 * 24 * time.Hour
)

// A RunID names one run of a job. Its JSON form is stored.
type RunID struct {
	Job string `json:"job"`
	Seq int64  `json:"seq"` // the id of the inbox item that asked for it
}

// LogRun records the run that an inbox item asked for, and forgets its job's oldest.
func LogRun(item Item, run cron.Run) Change {
	return func(tx *txn) error {
		if _, err := tx.Exec(`INSERT INTO cron_runs VALUES ($1, $2, $3, $4)`, run.JobID, item.ID, run.RunAtMs, asJSON(run)); err != nil {
			return err
		}
		return statement(`DELETE FROM cron_runs WHERE job = $1 AND seq <= (SELECT seq FROM cron_runs WHERE job = $2 ORDER BY seq DESC LIMIT 1 OFFSET $3)`,
			run.JobID, run.JobID, keptRuns)(tx)
	}
}

// PruneRuns forgets the old runs of jobs that are gone.
func PruneRuns(now time.Time) Change {
	return statement(`DELETE FROM cron_runs WHERE at < $1 AND job NOT IN (SELECT id FROM cron_jobs)`, now.Add(-keptOrphans).UnixMilli())
}

// Runs returns the latest runs of a job, or of all for "", the latest first.
func (s *Store) Runs(ctx context.Context, id string, limit int) (runs []cron.Run, err error) {
	where := `job = $1`
	if id == "" {
		where = `job != $1`
	}
	err = s.read(ctx, func(tx *txn) error {
		runs, err = scanReadable[cron.Run](tx, `SELECT run FROM cron_runs WHERE `+where+` ORDER BY seq DESC LIMIT $2`, id, limit)
		return err
	})
	return runs, err
}

// FinishRun is [LogRun], and passes the run to [cron.Job.Finish] unless its job was removed meanwhile.
func FinishRun(item Item, run cron.Run, now time.Time) Change {
	return All(LogRun(item, run), reviseIfThere(run.JobID, func(j *cron.Job) bool { return j.Finish(run, now) }))
}

// SettleRun records how the delivery of a run's reply ended: well, if failure is "".
func SettleRun(id RunID, failure string, now time.Time) Change {
	return func(tx *txn) error {
		found, err := scanReadable[cron.Run](tx, `SELECT run FROM cron_runs WHERE job = $1 AND seq = $2`, id.Job, id.Seq)
		if err != nil || len(found) == 0 {
			return err
		}
		run := found[0]
		if run.Status, run.Error = cron.OK, failure; failure != "" {
			run.Status = cron.Failed
		}
		return All(
			statement(`UPDATE cron_runs SET run = $1 WHERE job = $2 AND seq = $3`, asJSON(run), id.Job, id.Seq),
			reviseIfThere(id.Job, func(j *cron.Job) bool { return j.Settle(run, now) }),
		)(tx)
	}
}

func reviseIfThere(id string, revise func(*cron.Job) (keep bool)) Change {
	return func(tx *txn) error {
		err := ReviseJob(id, func(j *cron.Job) (bool, error) { return revise(j), nil })(tx)
		if errors.Is(err, ErrNoJob) {
			return nil
		}
		return err
	}
}

// ReleaseJob is [cron.Job.Release] for a job whose run is still the one that was seen.
func ReleaseJob(seen cron.Job) Change {
	return reviseIfThere(seen.ID, func(j *cron.Job) bool {
		if j.State.RunningAtMs == seen.State.RunningAtMs {
			j.Release()
		}
		return true
	})
}
