package webhook

import (
	"net/netip"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/recent"
)

const (
	// wrongTokensPerMinute is how many wrong tokens one client may send in a minute.
	wrongTokensPerMinute = 20
	// longToken is the length from which a random token cannot be guessed at any speed.
	longToken = 24
)

// A Throttle limits how fast a client can guess the token. The zero value is ready, and is safe for concurrent use.
type Throttle struct {
	mu      sync.Mutex
	clients recent.Map[*rate]
}

// An Attempt is one offer of a token.
type Attempt struct {
	From        string // the client's address and port
	At          time.Time
	Right       bool
	TokenLength int // that of the right token
}

// Try records an attempt and returns zero, or else how long the client must wait for a verdict on it.
//
// A client that is over the limit gets no verdict on a short token even if it is right, or it could go on guessing. A long
// one always passes: behind a proxy all clients have one address, and a stranger could otherwise lock the real caller out.
func (t *Throttle) Try(a Attempt) (wait time.Duration) {
	if a.Right && a.TokenLength >= longToken {
		return 0
	}
	attempts := t.attemptsOf(clientOf(a.From))
	wait = attempts.take(a.At, 1, wrongTokensPerMinute)
	if wait == 0 && a.Right {
		attempts.giveBack(1)
	}
	return wait
}

func (t *Throttle) attemptsOf(client string) *rate {
	t.mu.Lock()
	defer t.mu.Unlock()
	attempts, found := t.clients.Get(client)
	if !found {
		attempts = new(rate)
		t.clients.Put(client, attempts)
	}
	return attempts
}

// clientOf leaves out the port and the second half of an IPv6 address, both of which a client can change at will.
func clientOf(remote string) string {
	parsed, err := netip.ParseAddrPort(remote)
	if err != nil {
		return ""
	}
	addr := parsed.Addr().Unmap()
	if addr.Is4() {
		return addr.String()
	}
	return netip.PrefixFrom(addr, 64).Masked().String()
}
