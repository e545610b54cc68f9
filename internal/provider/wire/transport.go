package wire

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"sync"
)

// shared serves every model, so that connections are reused.
var shared = sync.OnceValue(newPool)

// A pool is an HTTP client that can open a connection ahead of its first request. It honours the proxy variables.
type pool struct {
	*http.Client
	dialer *tlsDialer
}

func newPool() pool {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	dialer := newTLSDialer(cmp.Or(transport.TLSClientConfig, new(tls.Config)).NextProtos)
	transport.DialTLSContext = dialer.dial
	return pool{&http.Client{Transport: transport, CheckRedirect: sameOrigin}, dialer}
}

// Preconnect begins the process's first handshake with the target's server, so that it can pass while the request is built. It sends
// no request.
func (t Target) Preconnect() { shared().preconnect(t.URL) }

func (p pool) preconnect(server *url.URL) {
	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: server})
	if server.Scheme == "https" && proxy == nil && err == nil {
		p.dialer.dialEarly(net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443")))
	}
}

// sameOrigin follows a redirect only if it repeats the POST at the same server.
// The standard policy would forward x-api-key, and the conversation, anywhere.
func sameOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}
