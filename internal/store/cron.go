package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// These errors say why a cron job could not be added or changed.
var (
	ErrJobExists = errors.New("a job has that id already")
	ErrNoJob     = errors.New("there is no such job")
)

const maxJobs = 10_000

// A JobRow is a cron job as it is stored. The store orders rows by their times, in Unix milliseconds, and does not read their bodies.
type JobRow struct {
	ID      string
	NextAt  int64 // It is zero for a job that is not to run.
	ArmedAt int64 // It is the time at which NextAt was set.
	Body    []byte
}

// AddJob stores a new job, or fails with [ErrJobExists].
func AddJob(row JobRow) Change {
	return func(tx *txn) error {
		var others int
		err := tx.QueryRow(`INSERT INTO cron_jobs VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING
			RETURNING (SELECT count(*) FROM cron_jobs other WHERE other.id != $1)`,
			row.ID, row.NextAt, row.ArmedAt, string(row.Body)).Scan(&others)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return ErrJobExists
		case others >= maxJobs:
			return fmt.Errorf("there are %d jobs, which is the limit", others)
		}
		return err
	}
}

// ReviseJob changes a job as it now stands, or fails with [ErrNoJob]. No other
// process can change it in between. Unless revise says to keep it, it is removed.
func ReviseJob(id string, revise func(*JobRow) (keep bool, err error)) Change {
	return func(tx *txn) error {
		// Reading by an update locks the row, on either database.
		rows, err := scanAll(tx, scanJob, `UPDATE cron_jobs SET armed = armed WHERE id = $1 RETURNING id, next_at, armed, job`, id)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return ErrNoJob
		}
		row := &rows[0]
		keep, err := revise(row)
		if err != nil {
			return err
		}
		if !keep {
			return RemoveJob(id)(tx)
		}
		_, err = tx.Exec(`UPDATE cron_jobs SET next_at = $1, armed = $2, job = $3 WHERE id = $4`,
			row.NextAt, row.ArmedAt, string(row.Body), id)
		return err
	}
}

// RemoveJob deletes a job, if there is one with that id, and what was granted to it.
func RemoveJob(id string) Change {
	return All(
		statement(`DELETE FROM cron_jobs WHERE id = $1`, id),
		statement(`DELETE FROM grants WHERE job = $1 AND job != ''`, strings.ToLower(id)))
}

// Jobs reads the scheduled jobs, and the records of their runs.
type Jobs struct{ store *Store }

// Jobs returns the store's scheduled jobs.
func (s *Store) Jobs() Jobs { return Jobs{s} }

// All returns every job, the soonest first and those with no next run last.
func (js Jobs) All(ctx context.Context) ([]JobRow, error) {
	return js.rows(ctx, `ORDER BY next_at = 0, next_at, id`)
}

// Find returns the job with an id, or none.
func (js Jobs) Find(ctx context.Context, id string) ([]JobRow, error) {
	return js.rows(ctx, `WHERE id = $1`, id)
}

// Due returns the jobs that are to run by one time, and those that were armed after another, the soonest first.
func (js Jobs) Due(ctx context.Context, dueBy, armedAfter int64) ([]JobRow, error) {
	return js.rows(ctx, `WHERE next_at > 0 AND (next_at <= $1 OR armed > $2) ORDER BY next_at`, dueBy, armedAfter)
}

func (js Jobs) rows(ctx context.Context, clauses string, args ...any) ([]JobRow, error) {
	return readAll(ctx, js.store, scanJob, `SELECT id, next_at, armed, job FROM cron_jobs `+clauses, args...)
}

func scanJob(rows *sql.Rows) (row JobRow, err error) {
	// A damaged row may have text in place of a time. It must still be listed, so that it can be set aside.
	var next, armed any
	err = rows.Scan(&row.ID, &next, &armed, &row.Body)
	row.NextAt, _ = next.(int64)
	row.ArmedAt, _ = armed.(int64)
	return row, err
}
