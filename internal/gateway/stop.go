package gateway

import "context"

// begin lets /stop, or a caller that leaves, end a lane's turn.
func (g *Gateway) begin(ctx context.Context, lane string, c *caller) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(c.ctx, func() { cancel(errStopped) })
	if c.ctx.Err() != nil {
		cancel(errStopped)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running[lane] = cancel
	return ctx, func() {
		forget()
		cancel(nil)
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.running, lane)
	}
}

// Stop ends a conversation's turn, on whichever gateway, and reports whether it had one.
func (g *Gateway) Stop(key string) bool {
	return g.stopHere(key) || !g.lanes.holds(turnLane, key) && g.tellHolder(lane{turnLane, key}.claim(), signal{Stop: key})
}

func (g *Gateway) stopHere(key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	cancel, running := g.running[key]
	if running {
		cancel(errStopped)
	}
	return running
}
