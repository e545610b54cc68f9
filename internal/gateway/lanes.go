package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/store"
)

// A lane is work that must be done in order: a conversation's turns, or a chat's
// deliveries. A job for it is only a call to look. Whoever then gets the
// lane's claim takes one step, so a job that is lost or repeated does no harm.
type lane struct {
	Of   laneKind `json:"of"`
	Name string   `json:"name"`
}

func (lane) Kind() string { return "lane" }

func (l lane) claim() string { return string(l.Of) + " " + l.Name }

type laneKind string

const (
	turnLane     laneKind = "turns"
	deliveryLane laneKind = "deliveries"
)

type laneWork struct {
	workers int
	// step does a lane's next piece of work, if it has one. A failure has it
	// called again later: at a [postponed] time, or after a pause.
	step func(ctx context.Context, name string) error
	owed func(ctx context.Context, name string) (bool, error)
}

// postponed asks for a step to be tried again after so long.
type postponed time.Duration

func (p postponed) Error() string { return "postponed for " + time.Duration(p).String() }

// elsewhere says that only the gateway with this id can take the step.
type elsewhere string

func (e elsewhere) Error() string { return "left to gateway " + string(e) }

const (
	retryPause = 2 * time.Second
	// maxSwept is the most lanes of a kind that the sweep lines up for a worker, so that a backlog does not feed itself.
	maxSwept = 256
	// queueTimeout keeps a database that has gone silent from holding up a listener.
	queueTimeout = 10 * time.Second
)

type lanes struct {
	river.WorkerDefaults[lane]
	log    *slog.Logger
	store  *store.Store
	kinds  map[laneKind]laneWork
	slots  map[laneKind]chan struct{} // one for each step under way
	queue  queue
	closed chan struct{}
	own    sync.WaitGroup // the jobs that did not go through the queue

	mu       sync.Mutex
	ctx      context.Context // of jobs; nil before the start and after the close
	cancel   context.CancelFunc
	woken    map[lane]bool // waiting here for a worker
	held     map[lane]bool // claimed here; true during the step, false in a pause after it
	hurried  chan struct{}
	changed  *sync.Cond
	stopping bool
}

func newLanes(ctx context.Context, log *slog.Logger, s *store.Store, kinds map[laneKind]laneWork) (l *lanes, err error) {
	l = &lanes{
		log: log, store: s, kinds: kinds, slots: map[laneKind]chan struct{}{}, cancel: func() {},
		closed: make(chan struct{}), hurried: make(chan struct{}), woken: map[lane]bool{}, held: map[lane]bool{},
	}
	l.changed = sync.NewCond(&l.mu)
	for kind, work := range kinds {
		l.slots[kind] = make(chan struct{}, work.workers)
	}
	l.queue, err = l.newQueue(ctx)
	return l, err
}

// start runs jobs, under ctx.
func (l *lanes) start(ctx context.Context) error {
	l.change(func() { l.ctx, l.cancel = context.WithCancel(ctx) })
	return l.queue.Start(ctx)
}

// wake has a lane worked soon by this gateway, for which it needs no queue.
func (l *lanes) wake(kind laneKind, name string) {
	l.change(func() { l.lineUp(lane{kind, name}) })
}

func (l *lanes) lineUp(job lane) {
	if ctx := l.ctx; ctx != nil && l.needsJob(job) {
		l.woken[job] = true
		l.own.Go(func() { l.work(ctx, job) })
	}
}

// share has a lane worked soon by any gateway. If that fails, the sweep finds it.
func (l *lanes) share(kind laneKind, name string) {
	job, needed := lane{kind, name}, false
	if l.change(func() { needed = l.needsJob(job) }); !needed {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), queueTimeout)
	defer cancel()
	if _, err := l.queue.Insert(ctx, job, &river.InsertOpts{Queue: string(kind)}); err != nil {
		l.log.Error("cannot queue work", "lane", name, "error", err)
	}
}

// needsJob is false if the lane has one here, or is held here: then its holder looks again after letting go.
func (l *lanes) needsJob(job lane) bool {
	_, held := l.held[job]
	return !held && !l.woken[job]
}

// sweep wakes the first of the lanes with work owed that nobody works on, as their jobs may be lost.
func (l *lanes) sweep(kind laneKind, names []string, claimedElsewhere map[string]bool) {
	l.change(func() {
		room := maxSwept - l.waiting(kind)
		for _, name := range names {
			if job := (lane{kind, name}); room > 0 && l.needsJob(job) && !claimedElsewhere[job.claim()] {
				l.lineUp(job)
				room--
			}
		}
	})
}

func (l *lanes) waiting(kind laneKind) (count int) {
	for job := range l.woken {
		if job.Of == kind {
			count++
		}
	}
	return count
}

// Work is River's way in.
func (l *lanes) Work(ctx context.Context, job *river.Job[lane]) error {
	l.work(ctx, job.Args)
	return nil
}

// work takes one step, and then wakes the lane again if it has more, so that a busy one cannot starve the others.
func (l *lanes) work(ctx context.Context, this lane) {
	l.slots[this.Of] <- struct{}{}
	defer l.change(func() { <-l.slots[this.Of] })
	l.change(func() { delete(l.woken, this) }) // before the claim, so that no later wake counts on a look that is past
	release, taken := l.take(ctx, this)
	if !taken {
		return
	}
	err := panics.Catch(func() error { return l.kinds[this.Of].step(ctx, this.Name) })
	pause, isPostponed := errors.AsType[postponed](err)
	other, isElsewhere := errors.AsType[elsewhere](err)
	switch {
	case isElsewhere:
		release()
		_ = l.store.Signal(ctx, signal{To: string(other), Wake: this.Name}) // or the sweep tries again
	case err == nil || ctx.Err() != nil:
		release()
		l.lookAgain(ctx, this)
	case isPostponed:
		l.rest(this, time.Duration(pause), release)
	default:
		l.log.Error("work failed, and will be tried again", "lane", this.Name, "error", err)
		l.rest(this, retryPause, release)
	}
}

// take claims a lane, unless another has it or this gateway takes on no more of its kind.
func (l *lanes) take(ctx context.Context, this lane) (release func(), taken bool) {
	unclaim, err := l.store.Claim(ctx, this.claim())
	if err != nil && !errors.Is(err, store.ErrLocked) {
		l.log.Error("cannot claim work", "lane", this.Name, "error", err)
	}
	l.change(func() {
		if taken = err == nil && ctx.Err() == nil && (!l.stopping || this.Of == deliveryLane); taken {
			l.held[this] = true
		}
	})
	if err == nil && !taken {
		unclaim()
	}
	return func() {
		l.change(func() { delete(l.held, this) })
		unclaim()
	}, taken
}

// lookAgain finds what came while the lane was claimed, and whose own job therefore did nothing.
func (l *lanes) lookAgain(ctx context.Context, this lane) {
	if owed, _ := l.kinds[this.Of].owed(ctx, this.Name); owed && ctx.Err() == nil { // the sweep reports a failure
		l.wake(this.Of, this.Name)
	}
}

// rest keeps the claim through a pause, so that no gateway tries sooner.
func (l *lanes) rest(this lane, pause time.Duration, release func()) {
	var hurried <-chan struct{}
	l.change(func() { l.held[this], hurried = false, l.hurried })
	go func() {
		select {
		case <-time.After(pause):
		case <-hurried:
		case <-l.closed:
		}
		release()
		l.wake(this.Of, this.Name)
	}()
}

// hurry ends the pauses that are under way.
func (l *lanes) hurry() {
	l.change(func() {
		close(l.hurried)
		l.hurried = make(chan struct{})
	})
}

func (l *lanes) holds(kind laneKind, name string) (held bool) {
	l.change(func() { _, held = l.held[lane{kind, name}] })
	return held
}

func (l *lanes) change(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.changed.Broadcast()
}

// finish starts no new turn, and waits for those under way and, while ctx lasts and for a moment at most, their deliveries.
func (l *lanes) finish(ctx context.Context) {
	go func() { _ = l.queue.Stop(ctx) }() // close reports a failure
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.stopping = true; l.working(); {
		l.changed.Wait()
	}
	moment, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	context.AfterFunc(moment, func() { l.change(func() {}) })
	for l.delivering() && moment.Err() == nil {
		l.changed.Wait()
	}
}

func (l *lanes) working() bool {
	for job, stepping := range l.held {
		if stepping && job.Of != deliveryLane {
			return true
		}
	}
	return false
}

func (l *lanes) delivering() bool {
	return l.waiting(deliveryLane) > 0 || len(l.slots[deliveryLane]) > 0
}

func (l *lanes) close() error {
	close(l.closed)
	l.change(func() { l.ctx = nil })
	l.cancel()
	l.own.Wait()
	return l.queue.close()
}
