package browser

import (
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/tool"
)

// An addressGuard asks the owner for what an address needs.
type addressGuard struct {
	run   *tool.Run
	rules hostRules
}

// permit is called before any browser is started for the address.
func (g addressGuard) permit(ctx context.Context, address string) error {
	if address == "" || address == "about:blank" {
		return nil
	}
	u, err := parsePage(address)
	if err != nil {
		return err
	}
	to := netgate.DestinationAt(u)
	if err := g.rules.checkName(to); err != nil {
		return err
	}
	if g.rules.needsGrant(to) {
		if err := g.requireGrant(ctx, to, address); err != nil {
			return err
		}
	}
	return g.run.Outsiders(toolName).ConfirmPage(ctx, address)
}

func (g addressGuard) requireGrant(ctx context.Context, to netgate.Destination, address string) error {
	return g.run.RequireLocal(ctx, tool.LocalVisit{Tool: toolName, Question: "May I open this in the browser?", To: to, Address: address})
}

// renewGrant asks again if a tab is at a local host whose grant has ended. Cut off from its server, the page would seem to take a
// click, and do nothing.
func (g addressGuard) renewGrant(ctx context.Context, hosts *localHosts, t *tab) error {
	if len(hosts.lapsed) == 0 {
		return nil
	}
	info, _ := t.Info(ctx) // The action reports a tab that has gone.
	u, err := parsePage(info.URL)
	if err != nil {
		return nil //nolint:nilerr // Such a page has no server.
	}
	at := netgate.DestinationAt(u)
	for _, to := range slices.Clone(hosts.lapsed) {
		if !to.Serves(at) {
			continue
		}
		if err := g.requireGrant(ctx, to, u.Scheme+"://"+u.Host); err != nil {
			return err
		}
		hosts.letThrough(to)
	}
	return nil
}

// localHosts are the hosts on the owner's own network that one conversation has opened with permission.
type localHosts struct {
	network      *network
	conversation string
	// lapsed has those whose grants have ended since.
	lapsed []netgate.Destination
}

// letThrough opens the gate to a host that has been granted.
func (h *localHosts) letThrough(to netgate.Destination) {
	if granted := h.network.grantedTo(h.conversation); !slices.Contains(granted, to) {
		h.network.setGranted(h.conversation, append(granted, to))
	}
	h.lapsed = slices.DeleteFunc(h.lapsed, func(other netgate.Destination) bool { return other == to })
}

// dropRevoked closes the gate to the hosts whose grants have ended.
func (h *localHosts) dropRevoked(ctx context.Context, grants *approval.Granter) error {
	var kept []netgate.Destination
	for _, to := range h.network.grantedTo(h.conversation) {
		held, err := grants.Has(ctx, tool.LocalGrant(to))
		if err != nil {
			return err
		}
		if held {
			kept = append(kept, to)
		} else if !slices.Contains(h.lapsed, to) {
			h.lapsed = append(h.lapsed, to)
		}
	}
	h.network.setGranted(h.conversation, kept)
	return nil
}

func (h *localHosts) dropAll() { h.network.setGranted(h.conversation, nil) }
