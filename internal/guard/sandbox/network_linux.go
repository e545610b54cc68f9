package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/guard/sandbox/guest"
)

const (
	maxConnections = 512
	dnsPort        = 53
	acceptTimeout  = 5 * time.Second
	flushTimeout   = 5 * time.Second
)

// A network joins a sandbox, whose own network has only a loopback, to the gate.
//
// The kernel holds each connect and listen of the sandbox until it is answered here. For a connect, the gate dials the real
// host, and the program's socket is connected to a listener in the sandbox instead, from which the bytes are relayed. So it
// serves any program, port and address, and needs neither a proxy setting nor a privilege in the sandbox.
type network struct {
	gate     *netgate.Gate
	notifier notifier
	slots    chan struct{} // It holds a value for each call or connection in hand.

	redirecting sync.Mutex // One socket at a time is connected to the listener and accepted.
	listener    *net.TCPListener

	supplying sync.Mutex
	supply    *net.UnixConn

	ownPorts sync.Map // It has the ports on which the sandbox has listened.
}

// serveNetwork takes over the sockets of a sandbox, and serves them until ctx ends.
func serveNetwork(ctx context.Context, sockets []*os.File, gate *netgate.Gate, calls Answerer) error {
	for _, socket := range sockets {
		context.AfterFunc(ctx, func() { socket.Close() })
	}
	// The owner of a user namespace has every right in it, from outside.
	err := unix.Bind(int(sockets[guest.ResolverSocket].Fd()), &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: dnsPort})
	if err != nil {
		return fmt.Errorf("starting the resolver: %w", err)
	}
	resolver, resolverErr := net.FilePacketConn(sockets[guest.ResolverSocket])
	listener, listenerErr := net.FileListener(sockets[guest.GateSocket])
	callListener, callErr := net.FileListener(sockets[guest.CallSocket])
	supply, supplyErr := net.FileConn(sockets[guest.SupplySocket])
	for _, opened := range []io.Closer{resolver, listener, callListener, supply} {
		if opened != nil {
			context.AfterFunc(ctx, func() { opened.Close() })
		}
	}
	if err := errors.Join(resolverErr, listenerErr, callErr, supplyErr); err != nil {
		return err
	}
	n := &network{
		gate: gate, notifier: notifier{sockets[guest.NotifySocket]}, slots: make(chan struct{}, maxConnections),
		listener: listener.(*net.TCPListener), supply: supply.(*net.UnixConn),
	}
	go gate.Names.Serve(resolver)
	go calls.Serve(ctx, callListener)
	go n.serve(ctx)
	return nil
}

func (n *network) serve(ctx context.Context) {
	for {
		call, err := n.notifier.next()
		if err != nil {
			return
		}
		select {
		case n.slots <- struct{}{}:
			go func() {
				defer func() { <-n.slots }()
				n.handle(ctx, call)
			}()
		default:
			n.notifier.answer(call, unix.ENOBUFS)
		}
	}
}

// handle answers a call, and returns when the connection that it has made, if any, has ended.
func (n *network) handle(ctx context.Context, call heldCall) {
	if call.number == unix.SYS_LISTEN {
		n.notifier.answer(call, n.listen(ctx, call))
		return
	}
	inner, outer, outcome := n.connect(ctx, call)
	n.notifier.answer(call, outcome)
	if inner != nil {
		// What the program wrote just before it exited still has to go out.
		defer context.AfterFunc(ctx, func() { _ = outer.SetDeadline(time.Now().Add(flushTimeout)) })()
		netgate.Relay(inner, outer)
	}
}

// connect returns the two connections to relay between, if there are any, and what the program is to be told.
func (n *network) connect(ctx context.Context, call heldCall) (inner, outer net.Conn, outcome error) {
	to, isInternet := call.target()
	if !isInternet || n.staysInside(to) {
		return nil, nil, errLetThrough
	}
	socket, isTCP := n.notifier.tcpSocket(call)
	if !isTCP {
		return nil, nil, errLetThrough
	}
	defer unix.Close(socket)
	if _, err := unix.Getpeername(socket); err == nil { // Some programs connect again to learn that the first call has succeeded.
		return nil, nil, n.connectToListener(socket)
	}
	outer, err := n.gate.Dial(ctx, n.gate.Names.HostAt(to.Addr()), to.Port())
	if err != nil {
		return nil, nil, errnoOf(err)
	}
	if n.notifier.isHeld(call) {
		inner, outcome = n.redirect(socket)
	}
	if inner == nil {
		outer.Close()
	}
	return inner, outer, outcome
}

// staysInside reports whether an address is that of the sandbox's resolver, or of a server of its own.
func (n *network) staysInside(to netip.AddrPort) bool {
	_, isOwn := n.ownPorts.Load(to.Port())
	return (to.Addr().IsLoopback() || to.Addr().IsUnspecified()) && (isOwn || to.Port() == dnsPort)
}

// errnoOf returns the error that a program is given for a connection which the gate did not make.
func errnoOf(err error) error {
	if _, refused := errors.AsType[policy.Refusal](err); refused {
		return unix.EACCES
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return errno
	}
	switch {
	case errors.Is(err, netgate.ErrNoServer):
		return errLetThrough
	case os.IsTimeout(err):
		return unix.ETIMEDOUT
	}
	return unix.EHOSTUNREACH
}

// redirect connects a program's socket to the listener. It returns the accepted connection, and the result of the connect.
func (n *network) redirect(socket int) (net.Conn, error) {
	n.redirecting.Lock()
	defer n.redirecting.Unlock()
	outcome := n.connectToListener(socket)
	if outcome != nil && !errors.Is(outcome, unix.EINPROGRESS) {
		return nil, outcome
	}
	from, err := addressOf(socket)
	err = errors.Join(err, n.listener.SetDeadline(time.Now().Add(acceptTimeout)))
	if err != nil {
		return nil, unix.ECONNABORTED
	}
	for {
		conn, err := n.listener.Accept()
		if err != nil {
			return nil, unix.ECONNABORTED
		}
		if conn.RemoteAddr().(*net.TCPAddr).Port == int(from.Port()) {
			return conn, outcome
		}
		conn.Close()
	}
}

func (n *network) connectToListener(socket int) error {
	at := n.listener.Addr().(*net.TCPAddr).AddrPort()
	if family, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DOMAIN); family == unix.AF_INET6 {
		_ = unix.SetsockoptInt(socket, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0) // If it stays on, the connect reports that.
		return unix.Connect(socket, &unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())})
	}
	return unix.Connect(socket, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())})
}

// listen makes a held listen call, and publishes the server before the program can say that it is up.
func (n *network) listen(ctx context.Context, call heldCall) error {
	socket, isTCP := n.notifier.tcpSocket(call)
	if !isTCP {
		return errLetThrough
	}
	defer unix.Close(socket)
	if err := unix.Listen(socket, int(int32(call.args[1]))); err != nil {
		return err
	}
	at, err := addressOf(socket)
	if err != nil {
		return err
	}
	n.ownPorts.Store(at.Port(), true)
	n.gate.Servers.Publish(n.gate, at.Port(), func() (net.Conn, error) { return n.dialInside(at) })
	if ctx.Err() != nil { // The sandbox has ended meanwhile.
		n.gate.Servers.Withdraw(n.gate)
	}
	return nil
}

// dialInside connects to a server in the sandbox.
func (n *network) dialInside(at netip.AddrPort) (net.Conn, error) {
	family, to := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())})
	if at.Addr().Is4() {
		family, to = unix.AF_INET, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	socket, err := n.newSocket(family)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	fd := int(socket.Fd())
	if err := errors.Join(unix.SetNonblock(fd, false), unix.Connect(fd, to)); err != nil {
		return nil, err
	}
	return net.FileConn(socket)
}

func (n *network) newSocket(family int) (*os.File, error) {
	n.supplying.Lock()
	defer n.supplying.Unlock()
	if _, err := n.supply.Write([]byte{byte(family)}); err != nil {
		return nil, err
	}
	files, err := receiveFiles(n.supply, 1)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

func addressOf(socket int) (netip.AddrPort, error) {
	name, err := unix.Getsockname(socket)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port)), nil
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(name.Addr), uint16(name.Port)), nil
	}
	return netip.AddrPort{}, err
}
