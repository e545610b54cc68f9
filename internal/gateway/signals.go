package gateway

import (
	"context"
	"encoding/json"

	"github.com/chela-agent/chela/internal/guard/approval"
)

// A signal is a word from one gateway to the others on its database. One field besides To is set.
type signal struct {
	To       string   `json:"to,omitempty"`   // a gateway's id; empty means all
	Wake     string   `json:"wake,omitempty"` // a conversation whose next caller waits there
	Stop     string   `json:"stop,omitempty"` // a conversation
	Approval *verdict `json:"approval,omitempty"`
}

type verdict struct {
	ID     string          `json:"id"`
	Answer approval.Answer `json:"answer"`
}

func (g *Gateway) heard(data []byte) {
	var s signal
	switch {
	case json.Unmarshal(data, &s) != nil || s.To != "" && s.To != g.id:
	case s.Wake != "":
		g.lanes.wake(turnLane, s.Wake)
	case s.Stop != "":
		g.stopHere(s.Stop)
	case s.Approval != nil:
		g.approveHere(s.Approval.ID, s.Approval.Answer)
	}
}

// tellHolder sends a signal if some gateway has a claim, and reports whether one has.
func (g *Gateway) tellHolder(claim string, s signal) bool {
	ctx := context.Background()
	claimed, err := g.store.Claimed(ctx, claim)
	if claimed {
		err = g.store.Signal(ctx, s)
	}
	g.check("reaching the other gateways", err)
	return claimed && err == nil
}

// gatewayClaim is held for as long as the gateway with that id runs.
func gatewayClaim(id string) string { return "gateway " + id }
