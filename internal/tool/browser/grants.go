package browser

import (
	"cmp"
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/netgate"
)

// permitAddress asks for whatever the call's address needs, before any browser is started for it.
func (c *call) permitAddress(ctx context.Context) error {
	if c.in.URL == "" || c.in.URL == "about:blank" {
		return nil
	}
	u, err := parsePage(c.in.URL)
	if err != nil {
		return err
	}
	to := destinationOf(u)
	if err := c.rules.checkName(to); err != nil {
		return err
	}
	if c.rules.needsGrant(to) {
		if err := c.requireGrant(ctx, to, c.in.URL); err != nil {
			return err
		}
	}
	return c.run.Outsiders(toolName).ConfirmPage(ctx, c.in.URL)
}

func grantOf(to netgate.Destination) grant.Grant {
	return grant.Grant{Kind: grant.Host, Target: to.String(), Local: true}
}

func (c *call) requireGrant(ctx context.Context, to netgate.Destination, address string) error {
	reason := ""
	if to.Via != "" {
		reason = to.Via + " leads to this address"
	}
	return c.run.Env.Grants.Require(ctx, approval.Request{
		Question: "May I open this in the browser?", Script: c.run.Mask(address), Grants: []grant.Grant{grantOf(to)},
		Reason: c.run.Outsiders(toolName).AddReason(reason),
	})
}

// letThrough opens the gate to a local host that has been granted.
func (c *call) letThrough(to netgate.Destination) {
	network, conversation := c.session.entry.network, c.session.conversation
	if granted := network.grantedTo(conversation); !slices.Contains(granted, to) {
		network.setGranted(conversation, append(granted, to))
	}
	c.session.lapsed = slices.DeleteFunc(c.session.lapsed, func(other netgate.Destination) bool { return other == to })
}

// dropRevoked closes the gate to the local hosts whose grants have ended.
func (c *call) dropRevoked(ctx context.Context) error {
	network, conversation := c.session.entry.network, c.session.conversation
	var kept []netgate.Destination
	for _, to := range network.grantedTo(conversation) {
		held, err := c.run.Env.Grants.Has(ctx, grantOf(to))
		if err != nil {
			return err
		}
		if held {
			kept = append(kept, to)
		} else if !slices.Contains(c.session.lapsed, to) {
			c.session.lapsed = append(c.session.lapsed, to)
		}
	}
	network.setGranted(conversation, kept)
	return nil
}

// renewGrant asks again before the call works a page of a local host whose grant has ended. Cut off from its server, the page
// would seem to take a click, and do nothing.
func (c *call) renewGrant(ctx context.Context) error {
	if len(c.session.lapsed) == 0 || !slices.Contains([]string{"act", "dialog", "upload", "download"}, c.in.Action) {
		return nil
	}
	info, _ := c.tab.Info(ctx) // The action reports a tab that has gone.
	u, err := parsePage(info.URL)
	if err != nil {
		return nil //nolint:nilerr // Such a page has no server.
	}
	at := destinationOf(u)
	for _, to := range slices.Clone(c.session.lapsed) {
		if to.Port != at.Port || cmp.Or(to.Via, to.Host) != at.Host {
			continue
		}
		if err := c.requireGrant(ctx, to, u.Scheme+"://"+u.Host); err != nil {
			return err
		}
		c.letThrough(to)
	}
	return nil
}
