package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// A navigator loads addresses for one call, and knows why the gate has refused a connection during it.
type navigator struct {
	guard   addressGuard
	hosts   *localHosts
	network *network
	logins  *loginSites
	// since is the time from which the gate's failures count.
	since time.Time
}

// load loads an address that the guard has permitted. A public name that turns out to lead to the user's own network is asked for as such.
func (n *navigator) load(ctx context.Context, p page, address string) (isDownload bool, err error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return false, err
	}
	if maySignIn(address) { // A visit is reported without the address's user and fragment.
		if err := n.logins.add(address); err != nil {
			return false, err
		}
	}
	to := netgate.DestinationAt(u)
	if u.Host != "" && n.guard.rules.needsGrant(to) {
		n.hosts.letThrough(to)
	}
	isDownload, err = n.navigate(ctx, p, address, to)
	local, isLocal := errors.AsType[localError](err)
	if !isLocal || local.to.Via != to.Host {
		return isDownload, err
	}
	if err := n.guard.requireGrant(ctx, local.to, address); err != nil {
		return false, err
	}
	n.hosts.letThrough(local.to)
	n.since = time.Now()
	return n.navigate(ctx, p, address, to)
}

func (n *navigator) navigate(ctx context.Context, p page, address string, to netgate.Destination) (isDownload bool, err error) {
	err = p.act(ctx, func(ctx context.Context) error {
		isDownload, err = p.Loader.Navigate(ctx, strings.TrimSpace(address))
		return err
	})
	_, failed := errors.AsType[driver.LoadError](err)
	if err != nil && !failed {
		return false, err
	}
	info, _ := p.Info(ctx) // Without it, the browser's own words do.
	if failed || info.Status == http.StatusBadGateway {
		atStart, atEnd := n.network.failureOf(to, n.since), n.failureAt(info.URL) // They differ after a redirect.
		err = cmp.Or(atStart, atEnd, err)
	}
	if err != nil {
		return false, fmt.Errorf("the page could not be loaded: %w", err)
	}
	return isDownload, nil
}

// failureAt returns why the gate did not connect to an address's host, or nil.
func (n *navigator) failureAt(address string) error {
	u, err := parsePage(address)
	if err != nil {
		return nil //nolint:nilerr // No connection is made for such an address.
	}
	return n.network.failureOf(netgate.DestinationAt(u), n.since)
}
