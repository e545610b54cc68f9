package gateway

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/command"
)

const (
	// maxResumes keeps a message that crashes the process from doing so for ever.
	maxResumes = 3
	// A job whose model is down is tried again twice, within so long of falling due, so that a reminder's own text still comes within a minute.
	jobRetries, jobRetryWindow = 2, 40 * time.Second
)

// A task is what differs between a chat's turn, a job and a heartbeat. [Gateway.runNext] does all that does not.
type task interface {
	// perform has the model do the work, and fills in the outcome but for its error.
	perform(ctx context.Context, o *outcome) error
	// conclude adds the writes that follow from the outcome.
	conclude(ctx context.Context, o outcome, w *writes)
}

// A run is the work on one batch of the inbox.
type run struct {
	g      *Gateway
	gen    *generation
	batch  batch
	caller *caller
	began  time.Time
}

func (r *run) task(waiting []queued) task {
	switch scheduled := r.batch.Scheduled; {
	case scheduled == nil:
		return chatTask{r, waiting}
	case scheduled.Job != nil:
		return &jobTask{run: r, job: *scheduled.Job}
	default:
		return &beatTask{run: r, agentID: scheduled.Beat}
	}
}

// runNext does a lane's next work. If that returns an error, the work stays in the inbox.
func (g *Gateway) runNext(ctx context.Context, lane string) (err error) {
	gen, release := g.acquire()
	defer release()
	waiting, err := g.readInbox(ctx, lane)
	b, found := nextBatch(gen, waiting, math.MaxInt64)
	if err != nil || !found {
		return err
	}
	if err := g.leaveToCaller(ctx, b.Work); err != nil {
		return err
	}
	if b.isRecord() {
		return g.record(ctx, gen, b)
	}

	r := &run{g: g, gen: gen, batch: b, caller: g.callerOf(b.Work), began: g.now()}
	defer func() { r.caller.finish(outcome{err: cmp.Or(context.Cause(ctx), err, errStopped)}) }() // unless it had its answer
	t := r.task(waiting)
	o := r.perform(ctx, t)
	if err := r.again(ctx, o); err != nil {
		return err
	}
	w := g.newWrites(r.batch.done())
	t.conclude(ctx, o, w)
	if o.Damage != "" {
		w.notify(g.ownerDestination(ctx, gen, agentOfKey(lane)), store.Notice{Text: warning(o.Damage), Problem: true})
	}
	if len(o.Calls) > 0 && o.fault() == nil {
		w.add(store.ResolveUnder(outageTopic(agentOfKey(lane), "")))
	}
	if !errors.Is(o.err, errSkipped) {
		g.count(lane, o, g.now().Sub(r.began))
	}
	if err := g.commit(ctx, w); err != nil {
		return err
	}
	r.caller.finish(o)
	g.tellOfFileFaults(ctx, gen, agentOfKey(lane), o.FileFaults)
	return nil
}

// perform runs a task, until it ends or panics, or /stop or a caller that leaves ends it.
func (r *run) perform(ctx context.Context, t task) (o outcome) {
	ctx, end := r.g.begin(ctx, r.batch.Address.Key, r.caller)
	defer end()
	o.err = panics.Catch(func() error { return t.perform(ctx, &o) })
	if o.err != nil && ctx.Err() != nil {
		o.err = context.Cause(ctx)
	}
	return o
}

// again returns an error if the run is to be taken up again, in place of being concluded.
func (r *run) again(ctx context.Context, o outcome) error {
	b := r.batch
	_, ofStore := errors.AsType[*store.Error](o.err)
	pause := cmp.Or(r.g.ModelRetry, 5*time.Second) * time.Duration(1+2*o.resumed)
	switch {
	case o.err != nil && ctx.Err() != nil: // the gateway is stopping
		return o.err
	case ofStore && b.Caller == "" && b.last.Attempts < maxResumes:
		_ = r.g.apply(ctx, store.Attempt(b.last.ID)) // while the database is away, tries do not count
		return o.err
	case b.isJob() && o.modelIsDown() && o.resumed < jobRetries && r.g.now().Add(pause).Sub(b.At) < jobRetryWindow:
		r.g.Log.Warn("a job will be tried again", "id", b.Scheduled.Job.ID, "in", pause, "error", o.err)
		return postponed(pause)
	}
	return nil
}

// respond answers a message in a session, or takes up the turn that an earlier run began for it.
func (r *run) respond(ctx context.Context, s *agent.Session, m agent.Message, o *outcome) (err error) {
	o.private = !s.Audience.Shared
	defer func() { o.SessionID = s.Conversation.SessionID }()
	if s.Conversation.Settings.Ticket.ID < m.Ticket {
		o.Reply, err = command.Respond(ctx, s, m, r.emit)
		return err
	}
	if r.batch.last.Attempts >= maxResumes {
		return errors.New("the gateway stopped several times while it worked on this message, so it was given up")
	}
	if err := r.g.apply(ctx, store.Attempt(r.batch.last.ID)); err != nil {
		return err
	}
	o.resumed = r.batch.last.Attempts + 1
	o.Reply, err = command.Resume(ctx, s, m, r.emit)
	return err
}

func (r *run) emit(e agent.Event) {
	r.g.logWarning(e)
	r.caller.emit(e)
}

func (g *Gateway) count(lane string, o outcome, took time.Duration) {
	g.Stats.Turns.Add(1)
	g.Stats.TurnMillis.Add(took.Milliseconds())
	g.Stats.Fresh.Add(int64(o.Usage.Fresh))
	g.Stats.CacheRead.Add(int64(o.Usage.CacheRead))
	g.Stats.CacheWrite.Add(int64(o.Usage.CacheWrite))
	g.Stats.Wrote.Add(int64(o.Usage.Output))
	if o.failed() || o.Empty {
		g.Stats.FailedTurns.Add(1)
		g.Log.Error("turn failed", "session", lane, "error", o.fault())
		return
	}
	g.Log.Debug("turn", "session", lane, "took", took, "input", o.Usage.Input(), "cached", o.Usage.CacheRead)
}
