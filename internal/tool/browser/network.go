package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// maxFailures is how many failed connections are remembered.
const maxFailures = 50

// hostRules say which hosts a browser may reach without a grant.
type hostRules struct {
	// private says which hosts and addresses pass although they are not public.
	private       address.Guard
	blocked, only []string
}

// hostRulesOf returns the rules of the browser tool. A host that web_fetch must not reach is closed to the browser too.
func hostRulesOf(cfg *config.Config) hostRules {
	settings := cfg.Browser.Value
	rules := hostRules{private: address.Guard(settings.Guard), only: settings.OnlyHosts}
	rules.blocked = slices.Concat(settings.Guard.Blocked, cfg.Web.Fetch.Value.Guard.Blocked)
	rules.private.Blocked, rules.private.AllowPrivate = nil, settings.Guard.AllowPrivate || settings.AllowPrivate
	return rules
}

// checkName refuses a host that no grant can open.
func (r hostRules) checkName(to netgate.Destination) error {
	name := cmp.Or(to.Via, to.Host)
	switch {
	case lists(r.blocked, to.Host):
		return policy.Refusal(fmt.Sprintf("%.100s is refused by the config's ssrfPolicy.blockedHostnames", to.Host))
	case len(r.only) > 0 && !lists(r.only, name):
		return policy.Refusal(fmt.Sprintf("%.100s is refused, as it is not in browser.ssrfPolicy.hostnameAllowlist", name))
	case r.needsGrant(to) && address.MayBeMetadata(to.Host):
		return policy.Refusal(fmt.Sprintf("%.100s is refused, as it may lead to a cloud's metadata service", name))
	}
	return nil
}

func (r hostRules) needsGrant(to netgate.Destination) bool {
	return to.Local && !lists(r.private.Allowed, to.Host) && r.private.CheckUnresolved(to.Host) != nil
}

// lists matches the loopback by any of its names, as the gate knows it by one.
func lists(patterns []string, host string) bool {
	return address.Listed(patterns, host) ||
		slices.ContainsFunc(patterns, func(pattern string) bool { return address.Normal(pattern) == host })
}

// A localError is the refusal of a host on the user's own network, which a grant would lift.
type localError struct{ to netgate.Destination }

func (e localError) Error() string {
	return e.to.String() + " is on the owner's own network, and is reached only once it has been opened with the owner's permission"
}

// A failure is a connection that the gate did not make.
type failure struct {
	to  netgate.Destination
	err error
	at  time.Time
}

// A network is a browser's one way out: a proxy on the loopback, which makes its connections through a [netgate.Gate].
type network struct {
	rules   hostRules
	address string
	server  *http.Server

	mu sync.Mutex
	// granted has, for each conversation, the local hosts that it has opened with permission.
	granted map[string][]netgate.Destination
	// open has the connections that rest on those permissions.
	open     map[*grantedConn]netgate.Destination
	failures []failure
}

func startNetwork(rules hostRules, upstream func(*url.URL) (*url.URL, error)) (*network, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	n := &network{rules: rules, address: listener.Addr().String(), granted: map[string][]netgate.Destination{}}
	n.open = map[*grantedConn]netgate.Destination{}
	gate := &netgate.Gate{
		Allow: n.allow, Addresses: rules.private, Proxy: upstream, Servers: &netgate.Servers{}, ProxyFailed: n.noteFailure, Track: n.track,
	}
	n.server = &http.Server{Handler: gate, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go n.server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	return n, nil
}

// upstreamOf returns the way to the user's own proxy, or nil. The environment's is used only if web_fetch trusts it.
func upstreamOf(cfg *config.Config, p profile) func(*url.URL) (*url.URL, error) {
	if p.upstream != nil {
		return func(*url.URL) (*url.URL, error) { return p.upstream, nil }
	}
	if !cfg.Web.Fetch.Value.TrustProxy {
		return nil
	}
	variable := func(name string) string { return cmp.Or(cfg.Env.Get(name), cfg.Env.Get(strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: variable("HTTP_PROXY"), HTTPSProxy: variable("HTTPS_PROXY"), NoProxy: variable("NO_PROXY")}
	return proxies.ProxyFunc()
}

func (n *network) close() { _ = n.server.Close() } // Only its listener could fail to close.

func (n *network) allow(_ context.Context, to netgate.Destination) error {
	if err := n.rules.checkName(to); err != nil || !n.rules.needsGrant(to) {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.isGranted(to) {
		return localError{to}
	}
	return nil
}

// isGranted is called under the lock.
func (n *network) isGranted(to netgate.Destination) bool {
	for _, granted := range n.granted {
		if slices.Contains(granted, to) {
			return true
		}
	}
	return false
}

// A grantedConn is a connection that is closed when the grant of its host ends.
type grantedConn struct {
	*net.TCPConn
	network *network
}

func (c *grantedConn) Close() error {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	delete(c.network.open, c)
	return c.TCPConn.Close()
}

func (n *network) track(to netgate.Destination, conn *net.TCPConn) net.Conn {
	if !n.rules.needsGrant(to) {
		return conn
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	tracked := &grantedConn{conn, n}
	n.open[tracked] = to
	n.closeRevoked() // The grant may have ended while the connection was being made.
	return tracked
}

// closeRevoked is called under the lock.
func (n *network) closeRevoked() {
	for conn, to := range n.open {
		if !n.isGranted(to) {
			_ = conn.TCPConn.Close() // It may be closed already.
			delete(n.open, conn)
		}
	}
}

func (n *network) grantedTo(conversation string) []netgate.Destination {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.granted[conversation])
}

func (n *network) setGranted(conversation string, hosts []netgate.Destination) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.granted[conversation] = hosts
	if len(hosts) == 0 {
		delete(n.granted, conversation)
	}
	n.closeRevoked()
}

func (n *network) noteFailure(hostAndPort string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	to := netgate.DestinationAt(&url.URL{Scheme: "http", Host: hostAndPort})
	n.failures = append(n.failures[max(0, len(n.failures)+1-maxFailures):], failure{to, err, time.Now()})
}

// failureOf returns why a host has not been reached since a time, or nil. The browser itself learns only that its proxy failed.
func (n *network) failureOf(to netgate.Destination, since time.Time) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, f := range slices.Backward(n.failures) {
		if f.to == to && !f.at.Before(since) {
			return f.err
		}
	}
	return nil
}

// parsePage reads the address of a web page. It refuses what the browser would read otherwise than the guards do.
func parsePage(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || strings.Trim(u.Hostname(), ".") == "":
		return nil, errors.New("the url must be a whole address that starts with http:// or https://; files and the browser's own pages " +
			"cannot be opened")
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > '~' }):
		return nil, errors.New("write the host's name in ASCII, as in xn--bcher-kva.example")
	}
	return u, nil
}
