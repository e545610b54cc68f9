package webhook

import (
	"sync"
	"time"
)

// A rate counts turns in windows of a minute. The zero value is ready to use.
type rate struct {
	mu    sync.Mutex
	began time.Time
	count int
}

// take counts some turns and returns zero, or else how long it is until they may be taken.
// A window's last request may pass the limit, so that a batch which is larger than that is not refused for ever.
func (r *rate) take(now time.Time, turns, limit int) (wait time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if age := now.Sub(r.began); age < 0 || age >= time.Minute {
		r.began, r.count = now, 0
	}
	if r.count >= limit {
		return r.began.Add(time.Minute).Sub(now)
	}
	r.count += turns
	return 0
}

func (r *rate) giveBack(turns int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count = max(0, r.count-turns)
}
