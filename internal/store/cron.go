package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
)

// Why a job could not be added or changed.
var (
	ErrJobExists = errors.New("a job has that id already")
	ErrNoJob     = errors.New("there is no such job")
)

const maxJobs = 10_000

// AddJob stores a job that [cron.Job.Prepare] or [cron.New] has passed, or fails with [ErrJobExists].
func AddJob(j cron.Job) Change {
	return func(tx *txn) error {
		var count int
		err := tx.QueryRow(`INSERT INTO cron_jobs VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING (SELECT count(*) FROM cron_jobs other WHERE other.id != $5)`,
			j.ID, j.State.NextRunAtMs, j.State.ArmedAtMs, asJSON(j), j.ID).Scan(&count)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return ErrJobExists
		case count >= maxJobs:
			return fmt.Errorf("there are %d jobs, which is the limit", count)
		}
		return err
	}
}

// ReviseJob changes a job as it now stands, or fails with [ErrNoJob]. No other
// process can change it in between. Unless revise says to keep it, it is removed.
func ReviseJob(id string, revise func(*cron.Job) (keep bool, err error)) Change {
	return func(tx *txn) error {
		// Reading by an update locks the row, in any database.
		found, err := scanReadable[cron.Job](tx, `UPDATE cron_jobs SET armed = armed WHERE id = $1 RETURNING job`, id)
		if err != nil {
			return err
		} else if len(found) == 0 {
			return ErrNoJob
		}
		j := &found[0]
		if keep, err := revise(j); err != nil {
			return err
		} else if !keep {
			return RemoveJob(id)(tx)
		}
		return statement(`UPDATE cron_jobs SET next_at = $1, armed = $2, job = $3 WHERE id = $4`, j.State.NextRunAtMs, j.State.ArmedAtMs, asJSON(j), id)(tx)
	}
}

// RemoveJob deletes a job, if there is one with that id.
func RemoveJob(id string) Change { return statement(`DELETE FROM cron_jobs WHERE id = $1`, id) }

// A DamagedJob is a row that cannot be read as a job. Lists of jobs leave it out.
type DamagedJob struct{ ID, Row string }

// DamagedJobs returns all that there are.
func (s *Store) DamagedJobs(ctx context.Context) (damaged []DamagedJob, err error) {
	err = s.read(ctx, func(tx *txn) error {
		all, err := scanAll(tx, func(rows *sql.Rows) (j DamagedJob, err error) {
			err = rows.Scan(&j.ID, &j.Row)
			return j, err
		}, `SELECT id, job FROM cron_jobs`)
		damaged = slices.DeleteFunc(all, func(j DamagedJob) bool {
			var job cron.Job
			return json.Unmarshal([]byte(j.Row), &job) == nil && job.ID == j.ID
		})
		return err
	})
	return damaged, err
}

// Jobs returns every job, the soonest first and those with no next run last.
func (s *Store) Jobs(ctx context.Context) ([]cron.Job, error) {
	return s.jobs(ctx, `ORDER BY next_at = 0, next_at, id`)
}

// Job returns one job, or [ErrNoJob].
func (s *Store) Job(ctx context.Context, id string) (cron.Job, error) {
	found, err := s.jobs(ctx, `WHERE id = $1`, id)
	if err != nil {
		return cron.Job{}, err
	} else if len(found) == 0 {
		return cron.Job{}, fmt.Errorf("%.80q: %w", id, ErrNoJob)
	}
	return found[0], nil
}

// DueJobs returns those whose time has come, and those that may be [cron.Job.Stranded].
func (s *Store) DueJobs(ctx context.Context, now time.Time) ([]cron.Job, error) {
	return s.jobs(ctx, `WHERE next_at > 0 AND (next_at <= $1 OR armed > $2) ORDER BY next_at`, now.UnixMilli(), now.Add(cron.Skew).UnixMilli())
}

func (s *Store) jobs(ctx context.Context, clauses string, args ...any) (jobs []cron.Job, err error) {
	err = s.read(ctx, func(tx *txn) error {
		jobs, err = scanReadable[cron.Job](tx, `SELECT job FROM cron_jobs `+clauses, args...)
		return err
	})
	return jobs, err
}
