package web

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/web/fetch"
)

// A visit is one fetch of a page, with the questions that it needs. The owner is asked between requests, so that the time
// which they take is not the page's.
type visit struct {
	run      *tool.Run
	settings fetch.Settings
	plain    bool

	address string
	// from is the host that redirected to address, until the owner has allowed that. Otherwise it is "".
	from string
	// vouched says that the owner or a result gave an earlier address, so that its redirects carry nothing of the model's.
	vouched bool
}

// newVisit starts with no local host open, since a grant may have been revoked since the last one.
func (s Source) newVisit(run *tool.Run, configured config.WebFetch, in fetchInput) *visit {
	isGatewayPort := func(port uint16) bool { return slices.Contains(s.GatewayPorts(run.Config), port) }
	settings := fetch.Settings{WebFetch: configured, Local: &fetch.Local{IsGatewayPort: isGatewayPort}}
	return &visit{run: run, settings: settings, plain: in.Mode == "text", address: in.URL}
}

// get fetches the page, and goes on from each redirect that has to be judged.
func (v *visit) get(ctx context.Context) (fetch.Page, error) {
	for range v.settings.MaxRedirects + 1 {
		page, err := v.request(ctx)
		redirect, stopped := errors.AsType[fetch.Redirect](err)
		if !stopped {
			return page, err
		}
		v.address, v.from = redirect.To, redirect.From
	}
	return fetch.Page{}, v.settings.TooManyRedirects()
}

// request fetches the present address if the guards allow. One that the model made up may hold private text, which a
// redirect could pass on, so each redirect from it to another site is put to the guard too.
func (v *visit) request(ctx context.Context) (fetch.Page, error) {
	if err := v.settings.CheckSpelling(v.address); err != nil { // It comes first, or a yes to the next question could be in vain.
		if err := v.askIfLocal(ctx, err); err != nil {
			return fetch.Page{}, err
		}
	}
	if !v.vouched {
		madeUp, err := v.run.Outsiders(fetchName).ConfirmAddress(ctx, v.address)
		if err != nil {
			return fetch.Page{}, err
		}
		v.vouched = !madeUp
	}
	stopsAt := func(next string) bool { return !v.vouched && outsider.LeavesSite(v.address, next) }
	page, err := fetch.Get(ctx, v.settings, v.address, v.plain, stopsAt)
	if err == nil {
		return page, nil
	}
	if err := v.askIfLocal(ctx, err); err != nil { // Only the look-up has shown where the name leads.
		return fetch.Page{}, err
	}
	return fetch.Get(ctx, v.settings, v.address, v.plain, stopsAt)
}

// askIfLocal returns nil if a failure was for want of a grant, which the run now holds.
func (v *visit) askIfLocal(ctx context.Context, failure error) error {
	lacking, isLocal := errors.AsType[fetch.NotGranted](failure)
	if !isLocal {
		return failure
	}
	err := v.run.RequireLocal(ctx, tool.LocalVisit{
		Tool: fetchName, Question: "May I fetch this page?", To: lacking.To, Address: v.address, From: v.from,
		FromOutside: v.from != "" && !v.isGranted(v.from),
	})
	if err == nil {
		v.settings.Local.Granted, v.from = append(v.settings.Local.Granted, lacking.To), ""
	}
	return err
}

// isGranted reports whether the visit has reached a host by a grant.
func (v *visit) isGranted(host string) bool {
	return slices.ContainsFunc(v.settings.Local.Granted, func(to netgate.Destination) bool {
		return to.Serves(netgate.DestinationOf(host, to.Port))
	})
}

// grantedFor returns those of the visit's grants that are for a page's own server.
func (v *visit) grantedFor(page string) (granted []netgate.Destination) {
	u, err := url.Parse(page)
	for _, to := range v.settings.Local.Granted {
		if err == nil && to.Serves(netgate.DestinationAt(u)) {
			granted = append(granted, to)
		}
	}
	return granted
}
