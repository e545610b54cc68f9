package queue_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
)

// A process has its own connection to the test's database. Once started it is a gateway, whose steps the test ends by hand.
type process struct {
	*testing.T
	queue.Queue
	database storetest.Database
	dir, id  string
	store    *store.Store
	steps    chan step // It is shared by all the processes of a test.
	setAside chan string
	stop     func()
}

// A step has begun on a lane's oldest message. A nil result marks that message as handled.
type step struct {
	gateway, text string
	result        chan<- error
}

func newProcess(t *testing.T) *process {
	t.Parallel()
	first := &process{T: t, database: storetest.New(t), dir: t.TempDir(), steps: make(chan step), setAside: make(chan string, 9)}
	return first.another()
}

func (p *process) another() *process {
	other := *p
	other.id, other.store = strings.ToLower(rand.Text()), p.database.Open(p, p.dir)
	other.Queue = queue.New(other.store)
	p.Cleanup(func() { p.must(other.store.Close()) })
	return &other
}

func (p *process) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *process) start() *process { return p.startWith(map[queue.Kind]queue.Worker{}) }

func (p *process) startWith(workers map[queue.Kind]queue.Worker) *process {
	ctx, cancel := context.WithCancel(context.Background())
	workers[queue.Turn] = queue.Worker{Step: p.step, Concurrency: 2}
	p.must(p.Start(ctx, queue.Options{
		Gateway: p.id, Workers: workers, Log: slog.New(slog.NewTextHandler(p.Output(), nil)),
		SetAside: func(_ context.Context, _ string, cause error) error {
			p.setAside <- cause.Error()
			return nil
		},
	}))
	p.stop = sync.OnceFunc(func() {
		cancel()
		p.must(p.Stop())
	})
	p.Cleanup(p.stop)
	return p
}

func (p *process) step(ctx context.Context, lane string) error {
	items, err := p.store.Mailboxes().Inbox(ctx, lane)
	if err != nil || len(items) == 0 {
		return err
	}
	result := make(chan error, 1)
	select {
	case p.steps <- step{p.id, strings.Trim(string(items[0].Body), `"`), result}:
	case <-ctx.Done():
	}
	select {
	case err = <-result:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return err
	}
	return p.store.Apply(ctx, store.HandleOne(items[0].ID))
}

func message(lane, text string) store.Change {
	return store.Receive(store.Incoming{Lane: lane, At: time.Now(), State: store.Waiting, Body: text, Limit: 1000})
}

func (p *process) send(lane, text string) {
	p.Helper()
	p.must(p.Commit(p.Context(), []queue.Job{{Kind: queue.Turn, Key: lane}}, message(lane, text)))
}

func await[T any](p *process, from <-chan T) T {
	p.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		p.Fatalf("no %T came", *new(T))
		panic("unreachable")
	}
}

// begins requires the next step, on any gateway, to be for a text.
func (p *process) begins(want string) step {
	p.Helper()
	s := await(p, p.steps)
	if s.text != want {
		p.Fatalf("a step began on %q, want %q", s.text, want)
	}
	return s
}

func (p *process) exec(query string, args ...any) {
	p.Helper()
	db, err := p.store.DB(p.Context())
	p.must(err)
	_, err = db.ExecContext(p.Context(), query, args...)
	p.must(err)
}

func TestALaneIsWorkedInOrderWhileOthersGoOn(t *testing.T) {
	p := newProcess(t).start()
	p.send("a", "first")
	first := p.begins("first")
	p.send("a", "second")
	p.send("b", "other")
	p.begins("other").result <- nil
	first.result <- nil
	p.begins("second").result <- nil
}

func TestNoMessageIsMissedAsItsLaneEmpties(t *testing.T) {
	p := newProcess(t).start()
	for i := range 100 {
		p.send("a", fmt.Sprint(i))
		p.begins(fmt.Sprint(i)).result <- nil
	}
}

func TestAFailedStepIsTriedAgain(t *testing.T) {
	p := newProcess(t).start()
	p.send("a", "text")
	p.begins("text").result <- errors.New("it broke")
	p.begins("text").result <- queue.RetryAfter(time.Millisecond)
	p.begins("text").result <- nil
}

func TestOnlyRetryNowEndsAPause(t *testing.T) {
	p := newProcess(t).start()
	p.send("a", "paused")
	p.begins("paused").result <- queue.RetryAfter(time.Hour)
	p.send("a", "behind it")
	p.send("b", "other")
	p.begins("other").result <- nil
	p.RetryNow()
	p.begins("paused").result <- nil
	p.begins("behind it").result <- nil
}

func TestWorkIsTakenUpFromOtherProcessesAndEarlierRuns(t *testing.T) {
	p := newProcess(t)
	p.must(p.store.Apply(t.Context(), message("a", "restored"))) // It has no job, like a row of a backup or of schema 5.
	p.start().begins("restored").result <- nil
	p.another().send("b", "from a command")
	p.begins("from a command")
	p.stop()
	p.another().start().begins("from a command").result <- nil
}

func TestRecurringWorkOutlastsItsFailures(t *testing.T) {
	p := newProcess(t)
	var steps atomic.Int64
	third := make(chan struct{})
	p.startWith(map[queue.Kind]queue.Worker{queue.Schedule: {Every: time.Millisecond, Step: func(context.Context, string) error {
		switch steps.Add(1) {
		case 1:
			panic("out of range")
		case 3:
			close(third)
		}
		return errors.New("it broke")
	}}})
	await(p, third)
}

func TestBackoffDoublesToFiveMinutes(t *testing.T) {
	for failures, want := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 9: 5 * time.Minute, 1000: 5 * time.Minute} {
		if got := queue.Backoff(failures); got != want {
			t.Errorf("after %d failures: %v, want %v", failures, got, want)
		}
	}
}
