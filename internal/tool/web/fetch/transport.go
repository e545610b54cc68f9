package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"unicode"

	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/netgate"
)

const maxHeaderBytes = 256 << 10

// guarded is a transport that puts every request, and so every redirect, to a guard.
type guarded struct {
	guard address.Guard
	proxy func(*http.Request) (*url.URL, error) // nil to connect directly
	local *Local
}

// Transport returns a transport that connects directly, and checks each address as [Get] does.
func Transport(guard address.Guard) http.RoundTripper { return guarded{guard: guard} }

func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := g.send(req)
	if _, lacking := errors.AsType[NotGranted](err); lacking && req.Response != nil {
		return nil, redirectTo(req) // The caller can go on from here, once it has the grant.
	}
	return res, err
}

// checkSpelling judges a host as far as that needs no look-up. granted says that it passes only by a grant.
func (g guarded) checkSpelling(u *url.URL) (granted bool, err error) {
	host := u.Hostname()
	// net/http would turn such a name into another after the lists were consulted.
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return false, errors.New("write the host's name in ASCII, as in xn--bcher-kva.example")
	}
	if err := g.guard.CheckName(host); err != nil {
		return false, err
	}
	refusal := g.guard.CheckUnresolved(host)
	_, notAddress := netip.ParseAddr(host)
	switch {
	case refusal == nil:
		return false, nil
	case g.local == nil && notAddress != nil && host != address.Localhost: // With no grants, the address that the name leads to decides.
		return false, nil
	case g.local == nil:
		return false, refusal
	}
	err = g.local.checkName(netgate.DestinationAt(u), refusal)
	return err == nil, err
}

func (g guarded) send(req *http.Request) (*http.Response, error) {
	granted, err := g.checkSpelling(req.URL)
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.URL.RawQuery = escapeQuery(req.URL.RawQuery)
	// A connection serves one request, so that none outlives the check that allowed it.
	transport := &http.Transport{DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaderBytes}
	if g.proxy != nil && !granted { // To a proxy, a local name would mean another machine.
		proxy, err := g.proxy(req)
		if err != nil {
			return nil, err
		}
		if proxy != nil {
			if err := g.guard.CheckUnresolved(req.URL.Hostname()); err != nil {
				return nil, err
			}
			transport.Proxy = http.ProxyURL(proxy)
			return transport.RoundTrip(req)
		}
	}
	// The address is judged as the socket is about to connect, when no DNS answer can change it.
	dialer := net.Dialer{ControlContext: func(_ context.Context, _, peer string, _ syscall.RawConn) error {
		at, err := netip.ParseAddrPort(peer)
		if err != nil {
			return err
		}
		return g.checkAddress(req.URL, at.Addr())
	}}
	transport.DialContext = dialer.DialContext
	return transport.RoundTrip(req)
}

// checkAddress judges an address that a request's host has led to.
func (g guarded) checkAddress(u *url.URL, addr netip.Addr) error {
	refusal := g.guard.CheckAddress(u.Hostname(), addr)
	if refusal == nil || g.local == nil {
		return refusal
	}
	return g.local.checkAddress(netgate.DestinationAt(u), addr, refusal)
}

// escapeQuery encodes what a browser would. net/http sends a query as it is, and a space spoils the request.
func escapeQuery(query string) string {
	var escaped strings.Builder
	for _, b := range []byte(query) {
		if b > unicode.MaxASCII || strings.IndexByte(` "<>`, b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
