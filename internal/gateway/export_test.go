package gateway

import (
	"context"

	"github.com/chela-agent/chela/internal/gateway/queue"
)

// FireDue does now what the queue has a gateway do each second.
func (g *Gateway) FireDue(ctx context.Context) { g.scheduler.FireDue(ctx) }

// Queue returns the gateway's queue, for a test to add rows with their jobs.
func (g *Gateway) Queue() queue.Queue { return g.queue }
