package dashboard

import (
	"context"
	"strconv"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/ui/report"
)

// A grantList is `chela grants`.
type grantList struct {
	Grants []grantView `json:"grants"` // oldest first
	Zone   string      `json:"zone"`
}

// A grantView is something that the owner has allowed.
type grantView struct {
	ID    int64      `json:"id"`
	Agent string     `json:"agent"`
	Kind  grant.Kind `json:"kind"`
	// Allows has words that follow "may", and Holder says for whom and how long.
	Allows   string    `json:"allows"`
	Holder   string    `json:"holder"`
	Granted  time.Time `json:"granted"`
	LastUsed time.Time `json:"lastUsed,omitzero"`
}

// showGrants lists the grants of all agents, since one that has left the config has no page of its own.
func showGrants(ctx context.Context, rt *agent.Runtime, addr agent.Address) (grantList, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return grantList{}, err
	}
	list, err := report.NewGrantList(ctx, rt.Store, "")
	shown := grantList{Grants: []grantView{}, Zone: zoneName(s)}
	quote := func(text string) string { return "“" + text + "”" }
	for _, r := range list.Grants {
		g := grantView{
			ID: r.ID, Agent: r.Agent, Kind: r.Kind, Allows: rt.Mask(r.String()), Holder: list.Holder(r, quote),
			Granted: r.Granted.In(s.Agent.Zone),
		}
		if !r.LastUsed.IsZero() {
			g.LastUsed = r.LastUsed.In(s.Agent.Zone)
		}
		shown.Grants = append(shown.Grants, g)
	}
	return shown, err
}

// revokeGrant is `chela grants revoke`. It reads only the grant's id.
func revokeGrant(ctx context.Context, rt *agent.Runtime, g grantView) (struct{}, error) {
	list, err := report.NewGrantList(ctx, rt.Store, "")
	if err != nil {
		return struct{}{}, err
	}
	list, err = list.Select([]string{"#" + strconv.FormatInt(g.ID, 10)})
	if err != nil {
		return struct{}{}, err
	}
	_, err = list.Revoke(ctx, rt.Store, strconv.Quote)
	return struct{}{}, err
}
