package gateway

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/gateway/background"
	"github.com/chela-agent/chela/internal/store"
)

// newSupervisor returns the supervisor of a gateway's background work.
func newSupervisor(g *Gateway) *background.Supervisor {
	stopTurn := func(ctx context.Context, key string) error {
		g.runner.Stop(key)
		_, err := g.questions.Withdraw(ctx, key)
		return err
	}
	return &background.Supervisor{Gateway: g.id, Borrow: g.runtimes.borrow, Writer: g.writer, StopTurn: stopTurn}
}

// supervise checks the background work each second. The function that it returns ends that, and the commands with it.
func supervise(ctx context.Context, g *Gateway) (stop func() error) {
	const closeTimeout = 10 * time.Second
	checking, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var checker sync.WaitGroup
	checker.Go(func() {
		for timespan.Wait(checking, time.Second) {
			g.try(context.WithoutCancel(checking), "checking the background work", g.background.Check)
		}
	})
	return func() error {
		cancel()
		checker.Wait()
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		return g.background.Close(closing)
	}
}

// subagentConcurrency returns how many sub-agents a gateway runs at once. More wait in the queue.
func subagentConcurrency(rt *agent.Runtime) int {
	first, _ := rt.Config.Agents.Get("") // The gateway has checked that there is one.
	settings, _ := first.Subagents.Get() // If these are wrong, no sub-agent can be started.
	return settings.MaxConcurrent
}

// endBackground ends the background work of sessions that are about to be deleted, and waits until none of it can write any more.
func endBackground(ctx context.Context, rt *agent.Runtime, sessions []store.Session, timeout time.Duration) error {
	var rows []store.BackgroundRow
	for _, session := range sessions {
		own, err := rt.Store.Background().Of(ctx, session)
		if err != nil {
			return err
		}
		rows = append(rows, own...)
	}
	if len(rows) == 0 {
		return nil
	}
	elsewhere, err := rt.Store.Locks().GatewayRunsElsewhere(ctx)
	if err != nil {
		return err
	}
	if _, here := rt.Gateway(); !here && !elsewhere { // Nothing runs, and the rows go with their conversations.
		return nil
	}
	ended, err := background.Stop(ctx, rt.Store, store.StopSilently, max(timeout, 5*time.Second), rows...)
	if err == nil && !ended {
		return errors.New("its background work has not ended yet, so nothing was deleted; try again")
	}
	return err
}
