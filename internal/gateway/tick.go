package gateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// tickLock is held by a tick for as long as it works, and by a gateway while it starts its queue.
	tickLock = "tick"
	// tickRetry is the soonest that a tick asks for another to try what has failed, or is in other hands.
	tickRetry = time.Minute
	// tickPause is the longest pause of a turn that a tick waits out, so that a reminder whose model is down still comes within a minute.
	tickPause = 20 * time.Second
	// tickRounds allows for a conversation whose job, fold and renewal are all due, and must take turns.
	tickRounds = 3
	// tickPoll is how soon a tick sees that its work is done.
	tickPoll = 2 * time.Millisecond
)

// The reasons for which a tick does nothing.
const (
	GatewayRuns = "gateway"
	TickRuns    = "tick"
)

// A TickResult says when to tick again.
type TickResult struct {
	// Next is nil if nothing is planned.
	Next *time.Time `json:"next"`
	// Skipped is [GatewayRuns] or [TickRuns] if the work was left to another process.
	Skipped string `json:"skipped,omitempty"`
}

// Tick does what a gateway would do now, other than listen, and returns when all of that is done. The
// runtime is that of a turn without a gateway, and has the store and the config of the options.
func Tick(ctx context.Context, rt *agent.Runtime, opts Options) (TickResult, error) {
	unlock, err := rt.Store.Locks().LockNow(ctx, tickLock)
	if errors.Is(err, store.ErrLocked) {
		return tickResult(ctx, rt, TickRuns)
	}
	if err != nil {
		return TickResult{}, err
	}
	defer unlock()
	elsewhere, err := rt.Store.Locks().GatewayRunsElsewhere(ctx)
	if err != nil {
		return TickResult{}, err
	}
	if _, here := Find(rt); here || elsewhere {
		return tickResult(ctx, rt, GatewayRuns)
	}

	batch := queue.NewBatch(rt.Store)
	g, err := newGateway(opts, func(*store.Store) queue.Queue { return batch })
	if err != nil {
		return TickResult{}, err
	}
	// The conversations' turns had no gateway, and their prompts say so. Idle work must find the same heads.
	g.idle.borrow = func() (*agent.Runtime, func()) { return rt, func() {} }
	g.background.ShortLived = true
	retries, err := ticker{gateway: g, batch: batch}.run(ctx)
	if err != nil {
		return TickResult{}, err
	}
	return tickResult(ctx, rt, "", retries...)
}

// A ticker runs a gateway's workers until nothing is due.
type ticker struct {
	gateway *Gateway
	batch   queue.Batch
}

// run returns when the work that has failed should be tried again, if there is any.
func (t ticker) run(ctx context.Context) (retries []time.Time, err error) {
	g := t.gateway
	defer g.callers.Close()
	if err := t.keepUp(ctx); err != nil {
		return nil, err
	}
	if err := g.background.ReportLost(ctx); err != nil {
		return nil, err
	}
	stopSupervising := supervise(ctx, g)
	work, suspend := context.WithCancelCause(context.WithoutCancel(ctx))
	g.accounts.Replace(g.First, g.Accounts(g.First, g.Log))
	defer g.accounts.Close()
	options := g.queueOptions()
	maps.DeleteFunc(options.Workers, func(_ queue.Kind, w queue.Worker) bool { return w.Every > 0 })
	err = t.batch.Start(work, options)
	if err == nil {
		err = t.workUntilDone(ctx)
	}
	if _, wait, paused := t.batch.Progress(tickPause); paused {
		retries = append(retries, g.Runtime.Now().Add(max(wait, tickRetry)))
	}
	suspend(agent.ErrSuspended) // After an interruption, the next tick resumes the turns.
	return retries, errors.Join(err, t.batch.Stop(), stopSupervising(), g.runtimes.close())
}

// keepUp does the upkeep in the first tick of each hour, and notes that ticks come.
func (t ticker) keepUp(ctx context.Context) error {
	rt := t.gateway.Runtime
	ticks, err := rt.Store.Memos().Ticks(ctx)
	record, first := ticks.Add(rt.Now())
	if err != nil || !first {
		return err
	}
	if err := t.gateway.upkeep.step(ctx, ""); err != nil {
		return err
	}
	return rt.Store.Apply(ctx, record)
}

// workUntilDone ends once nothing is due, or what still is seems not to be this process's to do.
func (t ticker) workUntilDone(ctx context.Context) error {
	rt := t.gateway.Runtime
	for range tickRounds {
		if err := t.round(ctx); err != nil {
			return err
		}
		times, err := plannedTimes(ctx, rt)
		if err != nil || !slices.ContainsFunc(times, func(at time.Time) bool { return !at.After(rt.Now()) }) {
			return err
		}
	}
	return nil
}

// round starts what is due and waits for it. It looks again as often as a gateway does, so that a long job delays no reminder.
func (t ticker) round(ctx context.Context) error {
	g := t.gateway
	var looked time.Time
	for {
		if time.Since(looked) >= schedule.Interval {
			looked = time.Now()
			g.scheduler.FireDue(ctx)
			if err := errors.Join(g.idle.queueDue(ctx), t.batch.TakeOwed(ctx)); err != nil {
				return err
			}
		}
		if busy, _, _ := t.batch.Progress(tickPause); !busy {
			return nil
		}
		if !timespan.Wait(ctx, tickPoll) {
			return ctx.Err()
		}
	}
}

// plannedTimes returns the next times of the schedules, and of the conversations' idle work.
func plannedTimes(ctx context.Context, rt *agent.Runtime) ([]time.Time, error) {
	times, scheduleErr := schedule.Upcoming(ctx, rt)
	idle, idleErr := rt.Store.IdleConversations().Next(ctx)
	if !idle.IsZero() {
		times = append(times, idle)
	}
	return times, cmp.Or(scheduleErr, idleErr)
}

// tickResult names the earliest of the planned times and the retries, rounded up to a second. It names none that has passed.
func tickResult(ctx context.Context, rt *agent.Runtime, skipped string, retries ...time.Time) (TickResult, error) {
	result, now := TickResult{Skipped: skipped}, rt.Now()
	times, err := plannedTimes(ctx, rt)
	for i, at := range times {
		if !at.After(now) {
			times[i] = now.Add(tickRetry)
		}
	}
	times = append(times, retries...)
	if skipped == TickRuns { // What the other tick leaves to be done is not yet known.
		times = append(times, now.Add(tickRetry))
	}
	if len(times) > 0 {
		first := slices.MinFunc(times, time.Time.Compare)
		result.Next = new(first.Add(time.Second - 1).Truncate(time.Second).UTC())
	}
	return result, err
}
