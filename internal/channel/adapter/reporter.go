package adapter

import (
	"sync"
	"time"
)

// reconnectGrace is how long a lost connection may take to be replaced before the
// loss is reported. Services end stable connections every few hours.
const reconnectGrace = 2 * time.Second

// A reporter passes on whether an account is connected, without flapping at a routine reconnect.
type reporter struct {
	report func(problem error)

	mu      sync.Mutex
	up      bool        // the current attempt has connected
	pending *time.Timer // reports a loss once reconnectGrace is over
}

func (r *reporter) connected() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.up, r.pending = true, nil
	r.report(nil)
}

// failed reports a failed attempt at once, and the loss of a connection if nothing else is reported first.
func (r *reporter) failed(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.up {
		r.pending = nil
		r.report(cause)
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(reconnectGrace, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.pending == timer {
			r.report(cause)
		}
	})
	r.up, r.pending = false, timer
}

// stop ends the reports.
func (r *reporter) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = nil
}
