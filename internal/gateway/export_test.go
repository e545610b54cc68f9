package gateway

import "context"

// FireDue does now what the gateway does each second.
func (g *Gateway) FireDue(ctx context.Context) { g.check("firing", g.fireDue(ctx)) }
