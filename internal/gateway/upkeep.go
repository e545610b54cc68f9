package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/store"
)

// tend does the regular work until ctx ends. A failure in one kind does not hold up the others.
func (g *Gateway) tend(ctx context.Context) {
	tick, pruning := time.NewTicker(time.Second), time.NewTicker(time.Minute)
	defer tick.Stop()
	defer pruning.Stop()
	do := func(what string, work func(context.Context) error) {
		if err := panics.Catch(func() error { return work(ctx) }); err != nil {
			g.warnOnce(what + " failed: " + err.Error())
		}
	}
	do("looking for damaged jobs", g.setAsideDamagedJobs)
	for {
		do("reading the config", g.refresh)
		do("looking for work", g.sweep)
		do("firing schedules", g.fireDue)
		do("checking the gateway's health", g.monitor.check)
		g.check("standing in for this machine's gateway", g.standFirst())
		select {
		case <-ctx.Done():
			return
		case <-g.store.Evicted():
			return
		case <-pruning.C:
			do("pruning", g.prune)
			do("looking for damaged jobs", g.setAsideDamagedJobs)
		case <-tick.C:
		}
	}
}

// sweep wakes the lanes with work that an earlier run, or another process, left.
func (g *Gateway) sweep(ctx context.Context) error {
	turns, deliveries, err := g.store.Owed(ctx)
	var claimed map[string]bool
	if len(turns)+len(deliveries) > 0 {
		claimed, err = g.store.ClaimedElsewhere(ctx)
	}
	if err != nil {
		g.writeFailed.Store(true)
		return err
	}
	g.lanes.sweep(turnLane, turns, claimed)
	g.lanes.sweep(deliveryLane, deliveries, claimed)
	return nil
}

// prune deletes what is no longer needed.
func (g *Gateway) prune(ctx context.Context) error {
	gen, release := g.acquire()
	defer release()
	w := g.newWrites()
	w.add(store.Prune(w.now.Add(-remembered)), store.PruneRuns(w.now), store.PruneSilentRuns, store.PruneNotices(w.now))
	if err := errors.Join(g.resolveObsolete(ctx, gen, w), g.releaseLostRuns(ctx, gen, w)); err != nil {
		return err
	}
	if err := g.commit(ctx, w); err != nil {
		return err
	}
	g.store.RemoveIdleLocks()
	g.check("removing unused files and pictures", g.store.CollectBlobs(ctx))
	return nil
}

func (g *Gateway) setAsideDamagedJobs(ctx context.Context) error {
	damaged, err := cronstore.Damaged(ctx, g.store)
	for _, job := range damaged {
		what := fmt.Sprintf("The job %.64q", job.ID)
		err = errors.Join(err, g.setAside(ctx, what, string(job.Body), errors.New("its row is damaged"), store.RemoveJob(job.ID)))
	}
	return err
}
