// Package queue decides when, and on which gateway, deferred work is done.
//
// What is owed is kept in the store: messages in the inbox and the outbox, and times in the schedules. A [Job] names one
// lane of that work, such as a conversation. A lane has at most one job, which keeps its work in order.
//
// On PostgreSQL the jobs are River's. On SQLite, which has a single gateway, they are goroutines; docs/architecture.md says why.
package queue

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/store"
)

// A Kind is a sort of work. Its value is stored.
type Kind string

// The kinds of work.
const (
	Turn     Kind = "turn"     // The key is a lane of the inbox, which is a conversation's key.
	Subagent Kind = "subagent" // The key is a lane of the inbox that is a sub-agent's.
	Delivery Kind = "delivery" // The key is a lane of the outbox.
	Idle     Kind = "idle"     // The key names a conversation whose pause has work that is due.
	Schedule Kind = "schedule" // It recurs, and has no key.
	Upkeep   Kind = "upkeep"   // It recurs, and has no key.
)

// A Job asks for a lane to be worked until it is empty.
type Job struct {
	Kind Kind
	Key  string
	// Gateway is the id of the gateway that should take a turn, for as long as it runs. Empty means any.
	Gateway string
}

// A Worker does one kind of work.
type Worker struct {
	// Step does the oldest work of a lane, and must allow for there being none. It is never called for one lane twice at once.
	// After an error, it is called again with [Backoff], unless the error is a [RetryAfter] or a [MoveTo].
	Step func(ctx context.Context, key string) error
	// Concurrency is the most steps that one gateway takes at once.
	Concurrency int
	// Every makes the work recur: one gateway takes a step at the start, and again this long after each, even one that failed.
	Every time.Duration
}

// Options say how a gateway works its jobs.
type Options struct {
	// Gateway is this gateway's id, which consists of lower-case letters and digits.
	Gateway string
	Workers map[Kind]Worker
	// SetAside keeps and reports a stored job that cannot be read. The job is dropped once it returns nil.
	SetAside func(ctx context.Context, row string, cause error) error
	Log      *slog.Logger
}

// A Queue is safe for concurrent use. Any process may commit jobs, and only a gateway starts it.
type Queue interface {
	// Commit makes the changes and adds the jobs, all or none. Adding a job for a lane that has one does not end that one's pause.
	Commit(ctx context.Context, jobs []Job, changes ...store.Change) error
	// Start works jobs in the background, with ctx as the context of their steps. It also takes up the rows of the inbox and
	// the outbox that have no job, such as those of an earlier version or of a restored backup.
	Start(ctx context.Context, opts Options) error
	// RunsElsewhere reports whether another gateway is working a job's lane.
	RunsElsewhere(ctx context.Context, job Job) (bool, error)
	// RetryNow ends the pauses of the jobs that wait to be tried again.
	RetryNow()
	// Stop begins no more turns, and waits for those under way. It then gives their deliveries a moment, unless the
	// context of Start has ended. What is left is worked by another gateway, or after the next start.
	Stop() error
}

// New returns the queue for a store. It does nothing until it is used, so a process that adds no job pays nothing.
func New(s *store.Store) Queue {
	if s.IsPostgres() {
		return newRiverQueue(s)
	}
	return newLocalQueue(s)
}

// RetryAfter is the error of a step that wants to be tried again after that long.
type RetryAfter time.Duration

func (r RetryAfter) Error() string { return "to be tried again in " + time.Duration(r).String() }

// MoveTo is the error of a step that only the gateway with that id can take.
type MoveTo string

func (m MoveTo) Error() string { return "left to gateway " + string(m) }

// Backoff returns the pause after a failure that follows so many others. It doubles from a second to five minutes.
func Backoff(earlierFailures int) time.Duration {
	return min(time.Second<<min(earlierFailures, 9), 5*time.Minute)
}

// drainTimeout is how long [Queue.Stop] waits for the deliveries of the last turns.
const drainTimeout = 2 * time.Second

// step takes one step of a job. It logs a failure that will be followed by [Backoff], and turns the
// outcome of recurring work into the pause before its next step.
func (o Options) step(ctx context.Context, job Job, earlierFailures int) error {
	worker := o.Workers[job.Kind]
	err := panics.Catch(func() error { return worker.Step(ctx, job.Key) })
	_, isPause := errors.AsType[RetryAfter](err)
	_, isMove := errors.AsType[MoveTo](err)
	failed := err != nil && !isPause && !isMove && ctx.Err() == nil
	if worker.Every > 0 {
		if failed {
			o.Log.Error(string(job.Kind)+" failed", "error", err)
		}
		return RetryAfter(worker.Every)
	}
	if failed {
		o.Log.Warn(string(job.Kind)+" will be tried again", "lane", job.Key, "in", Backoff(earlierFailures), "error", err)
	}
	return err
}

// recurringJobs returns a job for each kind of work that recurs.
func (o Options) recurringJobs() []Job {
	var jobs []Job
	for kind, worker := range o.Workers {
		if worker.Every > 0 {
			jobs = append(jobs, Job{Kind: kind})
		}
	}
	return jobs
}

// owedJobs returns a job for each lane of the inbox and the outbox that has work, those with the oldest first.
func owedJobs(ctx context.Context, s *store.Store) ([]Job, error) {
	turns, deliveries, err := s.Mailboxes().Owed(ctx)
	jobs := make([]Job, 0, len(turns)+len(deliveries))
	for _, key := range turns {
		jobs = append(jobs, Job{Kind: KindOfLane(key), Key: key})
	}
	for _, key := range deliveries {
		jobs = append(jobs, Job{Kind: Delivery, Key: key})
	}
	return jobs, err
}

// table returns the table that holds the rows of a kind that does not recur.
func (k Kind) table() store.Mailbox {
	if k == Delivery {
		return store.Outbox
	}
	return store.Inbox
}

// slots bounds the steps of each kind that are under way. Those who wait get a slot in the order in which they came.
type slots map[Kind]chan struct{}

func newSlots(workers map[Kind]Worker) slots {
	s := slots{}
	for kind, worker := range workers {
		s[kind] = make(chan struct{}, max(worker.Concurrency, 1))
	}
	return s
}

// acquire waits for a slot. It reports false, and holds none, if ctx has ended.
func (s slots) acquire(ctx context.Context, kind Kind) bool {
	select {
	case s[kind] <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	if ctx.Err() != nil {
		s.release(kind)
		return false
	}
	return true
}

func (s slots) release(kind Kind) { <-s[kind] }

// A lifetime has the two stages in which a queue stops.
type lifetime struct {
	// steps is the context of every step. Once it ends, no step begins.
	steps     context.Context
	stopSteps context.CancelFunc
	// intake ends first. After that, only deliveries begin.
	intake     context.Context
	stopIntake context.CancelFunc
}

func newLifetime(ctx context.Context) lifetime {
	var l lifetime
	l.steps, l.stopSteps = context.WithCancel(ctx)
	l.intake, l.stopIntake = context.WithCancel(l.steps)
	return l
}

// of returns the context that lasts for as long as steps of a kind may begin.
func (l lifetime) of(kind Kind) context.Context {
	if kind == Delivery {
		return l.steps
	}
	return l.intake
}

// drain waits while busy reports true, for [drainTimeout] at most.
func (l lifetime) drain(busy func(context.Context) bool) {
	ctx, cancel := context.WithTimeout(l.steps, drainTimeout)
	defer cancel()
	for ctx.Err() == nil && busy(ctx) {
		timespan.Wait(ctx, 10*time.Millisecond)
	}
}
