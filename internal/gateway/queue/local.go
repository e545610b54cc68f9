package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/store"
)

// pollInterval is how soon a gateway on SQLite sees a row that another process wrote, since SQLite cannot tell it.
const pollInterval = time.Second

// A localQueue gives each lane that has work a goroutine. It stores nothing: on SQLite, the rows of the inbox and the
// outbox are the only record of what is owed, so a crash leaves no job to recover.
type localQueue struct {
	store *store.Store

	// These are set by Start, before any goroutine runs.
	opts  Options
	life  lifetime
	slots slots

	intake     sync.WaitGroup // The goroutines that end with the lifetime's intake.
	deliveries sync.WaitGroup

	mu      sync.Mutex
	started bool
	lanes   map[Job]*localLane
	retry   chan struct{} // It is closed, and replaced, to end every pause.
}

type localLane struct {
	added bool // A job was added since the last step began.
	// resume is when its pause ends, or the zero time if it has none.
	resume time.Time
}

func newLocalQueue(s *store.Store) *localQueue {
	return &localQueue{store: s, lanes: map[Job]*localLane{}, retry: make(chan struct{})}
}

func (q *localQueue) Commit(ctx context.Context, jobs []Job, changes ...store.Change) error {
	if err := q.store.Apply(ctx, changes...); err != nil {
		return err
	}
	q.add(jobs)
	return nil
}

func (q *localQueue) Start(ctx context.Context, opts Options) error {
	q.mu.Lock()
	q.opts, q.life, q.slots, q.started = opts, newLifetime(ctx), newSlots(opts.Workers), true
	q.mu.Unlock()
	q.add(opts.recurringJobs())
	q.intake.Go(q.poll)
	return nil
}

// poll takes up what an earlier run left, and then what other processes write.
func (q *localQueue) poll() {
	for {
		jobs, _ := owedJobs(q.life.intake, q.store) // The gateway's monitor reports a database that cannot be read.
		q.add(jobs)
		if !timespan.Wait(q.life.intake, pollInterval) {
			return
		}
	}
}

func (q *localQueue) add(jobs []Job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, job := range jobs {
		job.Gateway = "" // There is only this one.
		switch lane := q.lanes[job]; {
		case !q.started || q.life.of(job.Kind).Err() != nil:
		case lane != nil:
			lane.added = true
		default:
			lane = &localLane{}
			q.lanes[job] = lane
			q.group(job.Kind).Go(func() { q.work(job, lane) })
		}
	}
}

func (q *localQueue) group(kind Kind) *sync.WaitGroup {
	if kind == Delivery {
		return &q.deliveries
	}
	return &q.intake
}

// work takes steps until the lane is empty. It gives up its slot after each, so that a busy lane cannot starve the others.
func (q *localQueue) work(job Job, lane *localLane) {
	failures := 0
	for q.slots.acquire(q.life.of(job.Kind), job.Kind) {
		retry := q.begin(lane)
		err := q.opts.step(q.life.steps, job, failures)
		q.slots.release(job.Kind)

		pause, isPause := errors.AsType[RetryAfter](err)
		switch {
		case isPause:
			q.pause(job, lane, time.Duration(pause), retry)
		case err != nil:
			q.pause(job, lane, Backoff(failures), retry)
			failures++
		case q.finish(job, lane):
			return
		default:
			failures = 0
		}
	}
}

// begin notes that a step begins. It returns the channel that the next RetryNow closes, so that one during the step counts too.
func (q *localQueue) begin(lane *localLane) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	lane.added = false
	return q.retry
}

func (q *localQueue) pause(job Job, lane *localLane, d time.Duration, retry <-chan struct{}) {
	q.setResume(lane, time.Now().Add(d))
	defer q.setResume(lane, time.Time{})
	select {
	case <-time.After(d):
	case <-retry:
	case <-q.life.of(job.Kind).Done():
	}
}

func (q *localQueue) setResume(lane *localLane, at time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lane.resume = at
}

// finish forgets a lane that has no more work, and reports whether it did.
func (q *localQueue) finish(job Job, lane *localLane) bool {
	owed, _ := q.store.Mailboxes().HasWork(q.life.steps, job.Kind.table(), job.Key) // After a failure, the poll finds the lane again.
	q.mu.Lock()
	defer q.mu.Unlock()
	if owed || lane.added {
		return false
	}
	delete(q.lanes, job)
	return true
}

func (q *localQueue) RunsElsewhere(context.Context, Job) (bool, error) { return false, nil }

func (q *localQueue) RetryNow() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.retry)
	q.retry = make(chan struct{})
}

func (q *localQueue) Stop() error {
	q.stop(q.life.stopIntake, &q.intake)
	q.life.drain(q.isDelivering)
	q.stop(q.life.stopSteps, &q.deliveries)
	return nil
}

// stop cancels under the mutex, so that add starts no goroutine once the wait has begun.
func (q *localQueue) stop(cancel context.CancelFunc, goroutines *sync.WaitGroup) {
	q.mu.Lock()
	cancel()
	q.mu.Unlock()
	goroutines.Wait()
}

func (q *localQueue) isDelivering(context.Context) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for job, lane := range q.lanes {
		if job.Kind == Delivery && lane.resume.IsZero() {
			return true
		}
	}
	return false
}
