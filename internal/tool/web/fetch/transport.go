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
)

const maxHeaderBytes = 256 << 10

// guarded is a transport that puts every request, and so every redirect, to a guard.
type guarded struct {
	guard address.Guard
	proxy func(*http.Request) (*url.URL, error) // nil to connect directly
}

// Transport returns a transport that connects directly, and checks each address as [Get] does.
func Transport(guard address.Guard) http.RoundTripper { return guarded{guard: guard} }

func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	host := req.URL.Hostname()
	// net/http would turn such a name into another after the lists were consulted.
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil, errors.New("write the host's name in ASCII, as in xn--bcher-kva.example")
	}
	if err := g.guard.CheckName(host); err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.URL.RawQuery = escapeQuery(req.URL.RawQuery)
	// A connection serves one request, so that none outlives the check that allowed it.
	transport := &http.Transport{DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaderBytes}
	if g.proxy != nil {
		proxy, err := g.proxy(req)
		if err != nil {
			return nil, err
		}
		if proxy != nil {
			if err := g.guard.CheckUnresolved(host); err != nil {
				return nil, err
			}
			transport.Proxy = http.ProxyURL(proxy)
			return transport.RoundTrip(req)
		}
	}
	// The address is judged as the socket is about to connect, when no DNS answer can change it.
	dialer := net.Dialer{ControlContext: func(_ context.Context, _, peer string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(peer)
		if err != nil {
			return err
		}
		return g.guard.CheckAddress(host, to.Addr())
	}}
	transport.DialContext = dialer.DialContext
	return transport.RoundTrip(req)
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
