package process

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

const (
	defaultMaxRunning = 32
	maxFinished       = 32 // older ones are forgotten
)

// A Table holds jobs. The zero value is ready for use, from several goroutines.
type Table struct {
	// MaxRunning caps the jobs that have a live process. Zero means 32.
	MaxRunning int

	mu     sync.Mutex
	jobs   []*Job // oldest first
	closed bool
}

// Start runs a command, and does not wait for it.
func (t *Table) Start(spec Spec) (*Job, error) {
	job, err := t.add(spec)
	if err != nil {
		spec.cleanUp()
	}
	return job, err
}

func (t *Table) add(spec Spec) (*Job, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, errors.New("chela is shutting down")
	}
	finished := slices.DeleteFunc(slices.Clone(t.jobs), func(j *Job) bool { return !isClosed(j.gone) })
	if limit := cmp.Or(t.MaxRunning, defaultMaxRunning); len(t.jobs)-len(finished) >= limit {
		return nil, fmt.Errorf("%d jobs are running, which is the limit; wait for one to end, or kill one", limit)
	}
	job, err := start(strings.ToLower(rand.Text()[:8]), spec)
	if err != nil {
		return nil, err
	}
	t.forgetOldest(finished)
	t.jobs = append(t.jobs, job)
	return job, nil
}

// List returns the jobs, oldest first.
func (t *Table) List() []*Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.jobs)
}

// Get returns the job with an id, or nil.
func (t *Table) Get(id string) *Job {
	for _, job := range t.List() {
		if job.ID == id {
			return job
		}
	}
	return nil
}

// Remove kills a job and forgets it.
func (t *Table) Remove(job *Job) {
	job.Kill()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forget(job)
}

func (t *Table) forget(job *Job) {
	t.jobs = slices.DeleteFunc(t.jobs, func(j *Job) bool { return j == job })
}

// Move hands a job over to another table, whose owner must then end it.
func (t *Table) Move(job *Job, to *Table) {
	to.adopt(job)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forget(job)
}

func (t *Table) adopt(job *Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetOldest(slices.DeleteFunc(slices.Clone(t.jobs), (*Job).Alive))
	t.jobs = append(t.jobs, job)
}

// forgetOldest keeps only the latest of the jobs that have finished.
func (t *Table) forgetOldest(finished []*Job) {
	for _, old := range finished[:max(0, len(finished)-maxFinished)] {
		t.forget(old)
	}
}

// Close kills every job, waits until all are gone, and refuses new ones.
func (t *Table) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	var kills sync.WaitGroup
	for _, job := range t.List() {
		kills.Go(job.Kill)
	}
	kills.Wait()
}

// Run runs one command to its end, or until ctx ends, and returns its output. Nothing that it started is left running.
func Run(ctx context.Context, spec Spec) (Status, string, error) {
	var jobs Table
	defer jobs.Close()
	job, err := jobs.Start(spec)
	if err != nil {
		return Status{}, "", err
	}
	status := job.Wait(ctx, 0)
	return status, job.Log(), nil
}
