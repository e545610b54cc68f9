// Package netgate is the one way out of a container. A [Gate] connects to the hosts that are allowed, [Names] stands in
// for DNS, and [Servers] makes what listens in a container reachable from outside it.
package netgate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/chela-agent/chela/internal/guard/address"
)

// Localhost is the one name that a [Destination] has for this machine's loopback.
const Localhost = address.Localhost

const (
	dialTimeout = 15 * time.Second
	maxVisits   = 100
)

// ErrNoServer says that nothing listens on a port of the loopback, in a container or on the host.
var ErrNoServer = errors.New("nothing listens there")

// A Destination is where a connection is to go.
type Destination struct {
	Host string // a name in lower case, or an address
	Port uint16
	// Local says that the host is on the user's own machine or network.
	Local bool
	// Via is the name that led to the address in Host, if any did.
	Via string
}

func (d Destination) String() string { return net.JoinHostPort(d.Host, strconv.Itoa(int(d.Port))) }

// DestinationOf classifies a host by its spelling.
func DestinationOf(host string, port uint16) Destination {
	host = address.Normal(host)
	return Destination{Host: host, Port: port, Local: address.IsLocal(host)}
}

// DestinationAt returns where a request for an http or https address goes.
func DestinationAt(u *url.URL) Destination {
	port, _ := strconv.ParseUint(u.Port(), 10, 16)
	if port == 0 && u.Scheme == "https" {
		port = 443
	}
	return DestinationOf(u.Hostname(), uint16(cmp.Or(port, 80)))
}

// Covers reports whether the permission for a destination extends to an address that is not public. It does to the address
// that it names. A name on the user's network covers that network too, but neither this machine nor a cloud's link-local services.
func (d Destination) Covers(addr netip.Addr) bool {
	addr = addr.Unmap()
	isOnNetwork := !addr.IsLoopback() && !addr.IsLinkLocalUnicast() && !addr.IsUnspecified()
	return address.Normal(addr.String()) == d.Host || d.Local && isOnNetwork
}

// LeadingTo returns the destination of an address that d's name has led to.
func (d Destination) LeadingTo(addr netip.Addr) Destination {
	next := DestinationOf(addr.String(), d.Port)
	next.Via = d.Host
	return next
}

// Serves reports whether d is where the connections for another destination end.
func (d Destination) Serves(named Destination) bool {
	return d.Port == named.Port && cmp.Or(d.Via, d.Host) == named.Host
}

// A Visit is the latest attempt to connect to one destination.
type Visit struct {
	Destination
	Err error
}

// A Gate makes the connections of one command. It is safe for concurrent use.
type Gate struct {
	// Allow returns nil if a connection may be made, and may take as long as asking a person does.
	// No name is looked up before it has been allowed, since a lookup can carry data out too.
	Allow func(context.Context, Destination) error
	// Addresses says which names are blocked, and which addresses need no permission of their own.
	Addresses address.Guard
	// Proxy, if set, returns the HTTP proxy through which the user reaches a URL, or nil.
	Proxy    func(*url.URL) (*url.URL, error)
	Servers  *Servers
	Resolver *net.Resolver // nil for the system's
	Names    Names
	// ProxyFailed, if set, is told why the gate could not serve a request as a proxy, which its client may not pass on.
	ProxyFailed func(hostAndPort string, err error)
	// Track, if set, is given each connection that has been made without a proxy, and returns the one to use in its place.
	Track func(Destination, *net.TCPConn) net.Conn

	mu        sync.Mutex
	visits    []Visit
	connected string
	peers     []*Gate // those of the containers whose servers were dialled
}

// Dial connects to a server in one of the run's containers or, if that is allowed, to a host outside them.
func (g *Gate) Dial(ctx context.Context, host string, port uint16) (net.Conn, error) {
	to := DestinationOf(host, port)
	if to.Host == Localhost {
		if server := g.Servers.find(port); server != nil {
			g.addPeer(server.gate)
			return server.dial()
		}
		if !g.Servers.isTakenOnHost(port) {
			return nil, ErrNoServer
		}
	}
	conn, err := g.dialOut(ctx, to)
	if ctx.Err() == nil || err == nil {
		g.record(Visit{to, err})
	}
	return conn, err
}

// A localAddress is the error of a name that led to an address which is not public.
type localAddress struct{ netip.AddrPort }

func (l localAddress) Error() string { return l.String() + " is not a public address" }

func (g *Gate) dialOut(ctx context.Context, to Destination) (net.Conn, error) {
	if err := g.Addresses.CheckName(to.Host); err != nil {
		return nil, err
	}
	if err := g.Allow(ctx, to); err != nil {
		return nil, err
	}
	proxy, err := g.proxyFor(to)
	if err != nil {
		return nil, err
	}
	if proxy != nil {
		return tunnel(ctx, proxy, to)
	}
	// The address is judged as the socket is about to connect, when no DNS answer can change it.
	check := func(_ context.Context, _, peer string, _ syscall.RawConn) error { return g.checkAddress(to, peer) }
	dialer := net.Dialer{Timeout: dialTimeout, Resolver: g.Resolver, ControlContext: check}
	conn, err := dialer.DialContext(ctx, "tcp", to.String())
	if local, ok := errors.AsType[localAddress](err); ok {
		return g.dialOut(ctx, to.LeadingTo(local.Addr()))
	}
	if tcp, ok := conn.(*net.TCPConn); ok && g.Track != nil {
		return g.Track(to, tcp), nil
	}
	return conn, err
}

// checkAddress passes an address that the permission for a destination covers. A public name covers public addresses.
func (g *Gate) checkAddress(to Destination, peer string) error {
	at, err := netip.ParseAddrPort(peer)
	if err != nil {
		return err
	}
	addr := at.Addr().Unmap()
	if to.Covers(addr) || g.Addresses.CheckAddress(to.Host, addr) == nil {
		return nil
	}
	return localAddress{at}
}

func (g *Gate) proxyFor(to Destination) (*url.URL, error) {
	if g.Proxy == nil || to.Local {
		return nil, nil
	}
	target := &url.URL{Scheme: "https", Host: to.String()}
	if to.Port == 80 {
		target.Scheme = "http"
	}
	proxy, err := g.Proxy(target)
	if err != nil {
		return nil, fmt.Errorf("the proxy setting is wrong: %w", err)
	}
	return proxy, nil
}

func (g *Gate) record(visit Visit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if visit.Err == nil && g.connected == "" {
		g.connected = visit.Host
	}
	at := slices.IndexFunc(g.visits, func(v Visit) bool { return v.Destination == visit.Destination })
	switch {
	case at >= 0:
		g.visits[at] = visit
	case len(g.visits) < maxVisits:
		g.visits = append(g.visits, visit)
	}
}

// Visits returns how the first hundred destinations outside the containers fared.
func (g *Gate) Visits() []Visit {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.visits)
}

func (g *Gate) addPeer(peer *Gate) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(g.peers, peer) {
		g.peers = append(g.peers, peer)
	}
}

// Connected returns the first host outside the containers that was reached, or "". A host
// that another container has reached counts if this one used its server, which may pass on what the host sent.
func (g *Gate) Connected() string {
	for gates, i := []*Gate{g}, 0; i < len(gates); i++ {
		host, peers := gates[i].reached()
		if host != "" {
			return host
		}
		gates = append(gates, slices.DeleteFunc(peers, func(peer *Gate) bool { return slices.Contains(gates, peer) })...)
	}
	return ""
}

func (g *Gate) reached() (host string, peers []*Gate) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.connected, slices.Clone(g.peers)
}
