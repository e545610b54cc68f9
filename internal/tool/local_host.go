package tool

import (
	"context"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/netgate"
)

// A LocalVisit is a tool's request for a page on the user's own machine or network.
type LocalVisit struct {
	Tool, Question string
	To             netgate.Destination
	Address        string
	// From is the host that redirected to the address, or "".
	From string
	// FromOutside says that From has no grant. It chose the address, and a request can work a device, so no lasting grant is enough.
	FromOutside bool
}

// LocalGrant returns the grant that opens a destination on the user's own machine or network, to any tool or command.
func LocalGrant(to netgate.Destination) grant.Grant {
	return grant.Grant{Kind: grant.Host, Target: to.String(), Local: true}
}

// RequireLocal returns nil once the run holds the grant for a visit, and asks the owner if it does not.
func (r *Run) RequireLocal(ctx context.Context, v LocalVisit) error {
	reason := ""
	switch {
	case v.From != "":
		reason = v.From + " redirects to it"
	case v.To.Via != "":
		reason = v.To.Via + " leads to this address"
	}
	needs := []grant.Grant{LocalGrant(v.To)}
	if v.FromOutside {
		needs = append(needs, grant.Grant{Kind: grant.Action, Target: "follow a redirect from " + v.From + " to " + v.To.String()})
	}
	return r.Env.Grants.Require(ctx, approval.Request{
		Question: v.Question, Script: r.Mask(v.Address), Grants: needs, Reason: r.Outsiders(v.Tool).AddReason(reason),
	})
}
