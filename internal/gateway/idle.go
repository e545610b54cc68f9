package gateway

import (
	"context"
	"strconv"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/gateway/runner"
)

// idleConcurrency is how many conversations one gateway does idle work for at once. That work takes no turn's place.
const idleConcurrency = 8

// An idleWorker does what falls due while conversations pause, such as renewing a cache.
type idleWorker struct {
	borrow func() (*agent.Runtime, func())
	queue  queue.Queue
	warn   func(string)
}

// queueDue adds a job for each conversation that has work now.
func (w idleWorker) queueDue(ctx context.Context) error {
	rt, release := w.borrow()
	defer release()
	ids, err := rt.Store.IdleConversations().Due(ctx, rt.Now())
	if err != nil || len(ids) == 0 {
		return err
	}
	jobs := make([]queue.Job, len(ids))
	for i, id := range ids {
		jobs[i] = queue.Job{Kind: queue.Idle, Key: strconv.FormatInt(id, 10)}
	}
	return w.queue.Commit(ctx, jobs)
}

// step never asks the queue to try again, since whatever is still due gets a new job.
func (w idleWorker) step(ctx context.Context, key string) error {
	rt, release := w.borrow()
	defer release()
	id, err := strconv.ParseInt(key, 10, 64)
	if err == nil {
		err = agent.DoIdleWork(ctx, rt, id, runner.WarningsTo(w.warn))
	}
	if err != nil && ctx.Err() == nil {
		w.warn(err.Error())
	}
	return nil
}
