// Package cronstore keeps cron jobs and the records of their runs in the store, which holds them as opaque rows.
// A row that cannot be read is left out of every list, so that it does not hide the rest.
package cronstore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/store"
)

// Add stores a job that [cron.Job.Prepare] or [cron.New] has passed, or fails with [store.ErrJobExists].
func Add(job cron.Job) store.Change {
	row, err := encode(job)
	if err != nil {
		return store.Fail(err)
	}
	return store.AddJob(row)
}

// Revise changes a job as it now stands, or fails with [store.ErrNoJob]. Unless revise says to keep the job, it is removed.
func Revise(id string, revise func(*cron.Job) (keep bool, err error)) store.Change {
	return store.ReviseJob(id, func(row *store.JobRow) (bool, error) {
		var job cron.Job
		if json.Unmarshal(row.Body, &job) != nil {
			return true, store.ErrNoJob
		}
		keep, err := revise(&job)
		if err != nil {
			return true, err
		}
		*row, err = encode(job)
		return keep, err
	})
}

// reviseIfExists is [Revise] for a job that may have been removed meanwhile.
func reviseIfExists(id string, revise func(*cron.Job) (keep bool)) store.Change {
	return store.Ignoring(store.ErrNoJob, Revise(id, func(job *cron.Job) (bool, error) { return revise(job), nil }))
}

// Release is [cron.Job.Release] for a job whose run is still the one that was seen.
func Release(seen cron.Job) store.Change {
	return reviseIfExists(seen.ID, func(job *cron.Job) bool {
		if job.State.RunningAtMs == seen.State.RunningAtMs {
			job.Release()
		}
		return true
	})
}

// List returns every job, the soonest first and those with no next run last.
func List(ctx context.Context, s *store.Store) ([]cron.Job, error) {
	rows, err := s.Jobs().All(ctx)
	return decode(rows), err
}

// Find returns one job, or [store.ErrNoJob].
func Find(ctx context.Context, s *store.Store, id string) (cron.Job, error) {
	rows, err := s.Jobs().Find(ctx, id)
	if err != nil {
		return cron.Job{}, err
	}
	jobs := decode(rows)
	if len(jobs) == 0 {
		return cron.Job{}, fmt.Errorf("%.80q: %w", id, store.ErrNoJob)
	}
	return jobs[0], nil
}

// Due returns the jobs whose time has come, and those that may be [cron.Job.Stranded].
func Due(ctx context.Context, s *store.Store, now time.Time) ([]cron.Job, error) {
	rows, err := s.Jobs().Due(ctx, now.UnixMilli(), now.Add(cron.Skew).UnixMilli())
	return decode(rows), err
}

// Damaged returns the rows that cannot be read as the job that they name.
func Damaged(ctx context.Context, s *store.Store) ([]store.JobRow, error) {
	rows, err := s.Jobs().All(ctx)
	return slices.DeleteFunc(rows, func(row store.JobRow) bool {
		var job cron.Job
		return json.Unmarshal(row.Body, &job) == nil && job.ID == row.ID
	}), err
}

func encode(job cron.Job) (store.JobRow, error) {
	body, err := json.Marshal(job)
	return store.JobRow{ID: job.ID, NextAt: job.State.NextRunAtMs, ArmedAt: job.State.ArmedAtMs, Body: body}, err
}

func decode(rows []store.JobRow) []cron.Job {
	var jobs []cron.Job
	for _, row := range rows {
		var job cron.Job
		if json.Unmarshal(row.Body, &job) == nil {
			jobs = append(jobs, job)
		}
	}
	return jobs
}
