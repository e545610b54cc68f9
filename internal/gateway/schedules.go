package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/store"
)

// Scheduled marks work that a clock began, and is one of three things. Its JSON form is stored.
type Scheduled struct {
	Beat string    `json:"beat,omitempty"` // the id of the agent whose heartbeat it is
	Job  *cron.Job `json:"job,omitempty"`  // as it was when it fired
	Said string    `json:"said,omitempty"` // by either, for the conversation of the chat that got it
}

// errTaken says that a schedule has moved on since it was read, as when another gateway fired it.
var errTaken = errors.New("the schedule has moved on")

// fireDue puts the work whose time has come in the inbox. Each schedule moves on
// in the same transaction, and only from the state that was read, so it fires
// once however many gateways see it.
func (g *Gateway) fireDue(ctx context.Context) error {
	gen, release := g.acquire()
	defer release()
	for agentID, h := range gen.beats {
		if ctx.Err() != nil {
			return nil
		}
		g.checkFiring("the heartbeat of "+agentID, g.fireBeat(ctx, agentID, h))
	}
	enabled, err := gen.Config.CronEnabled()
	var due []cron.Job
	if enabled {
		due, err = cronstore.Due(ctx, g.store, g.now())
	}
	for _, job := range due {
		g.checkFiring("job "+job.ID, g.fireJob(ctx, gen, job))
	}
	return err
}

// checkFiring logs a fault once, since what did not fire is tried again each second.
func (g *Gateway) checkFiring(what string, err error) {
	if err != nil && !errors.Is(err, errTaken) && !errors.Is(err, store.ErrNoJob) {
		g.warnOnce(fmt.Sprintf("%s cannot fire: %v", what, err))
	}
}

func (g *Gateway) logWarning(e agent.Event) {
	if e.Kind == agent.Warning {
		g.warnOnce(e.Text)
	}
}
