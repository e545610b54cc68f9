package wire

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"
)

const (
	// dialTimeout covers the name's lookup, the connection and the handshake.
	dialTimeout = 40 * time.Second
	// earlyLifetime is how long a connection waits for its first request. Servers drop one that is silent for much longer.
	earlyLifetime = 5 * time.Second
)

// A tlsDialer opens the TLS connections of a transport. It is safe for concurrent use.
type tlsDialer struct {
	protocols []string // to offer by ALPN
	// expired says when an early connection has waited too long.
	expired func() <-chan time.Time

	mu sync.Mutex
	// early has each address that was ever dialled. The value is nil unless an early dial has yet to be claimed,
	// and is closed without a result if no request came in time.
	early map[string]chan dialResult
}

type dialResult struct {
	conn net.Conn
	err  error
}

func newTLSDialer(protocols []string) *tlsDialer {
	expired := func() <-chan time.Time { return time.After(earlyLifetime) }
	return &tlsDialer{protocols: protocols, expired: expired, early: map[string]chan dialResult{}}
}

// dialEarly connects in the background, unless the address has been dialled before.
func (d *tlsDialer) dialEarly(address string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.early[address]; known {
		return
	}
	early := make(chan dialResult)
	d.early[address] = early
	go func() {
		defer close(early)
		conn, err := d.connect(context.Background(), address)
		select {
		case early <- dialResult{conn, err}:
		case <-d.expired():
			if err == nil {
				_ = conn.Close() // Nothing was sent on it.
			}
		}
	}()
}

// dial returns the outcome of an early dial that is under way or fresh, and otherwise connects.
func (d *tlsDialer) dial(ctx context.Context, _, address string) (net.Conn, error) {
	d.mu.Lock()
	early := d.early[address]
	d.early[address] = nil
	d.mu.Unlock()
	if early != nil {
		select {
		case result, fresh := <-early:
			if fresh {
				return result.conn, result.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return d.connect(ctx, address)
}

func (d *tlsDialer) connect(ctx context.Context, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	bundle := sync.OnceValue(readBundle)
	go bundle() // It is read while the server answers.
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: &tls.Config{
		NextProtos:         d.protocols,
		InsecureSkipVerify: true, // VerifyConnection makes the same checks, without loading every root.
		VerifyConnection:   func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, host, bundle()) },
	}}
	return dialer.DialContext(ctx, "tcp", address)
}
