package window

import (
	"time"

	"github.com/chela-agent/chela/llm"
)

// An Observation is what a provider's usage report showed.
type Observation struct {
	Cause string // of a cache miss; empty after a hit
	Diff  string // see [State.Diff]
	// Truncated says that the server counted far fewer tokens than it was sent,
	// which is the only sign that some give of dropping the start.
	Truncated bool
	// Spared is how many more tokens the request would have had without folds. See [FoldState.Spared].
	Spared int
}

const (
	surelyCached   = 4096 // the highest of the models' minimums for caching
	leastTruncated = 1000 // no server has a smaller window
	leastRatio     = 0.65 // no tokenizer beats the estimate by more
)

// A usageReport is what a provider said of a request of an estimated size.
type usageReport struct {
	llm.Usage
	estimated int
	sent      time.Time
}

func (r usageReport) ratio() float64 { return float64(r.Input()) / float64(r.estimated) }

// Observe learns from the answer to a request of the given estimated size.
func (w *Window) Observe(d Draft, estimated int, sent time.Time, usage llm.Usage) Observation {
	s, report := &w.State, usageReport{usage, estimated, sent}
	if s.Fold.Spared > 0 && w.Room(d.Budget.Input()).Full(estimated+s.Cache.scale().uncorrected(s.Fold.Spared)) {
		s.Fold.Spared = 0
	}
	// Providers stop counting replayed thinking after its turn, which would explain a count that has not grown.
	stalled := s.Cause == "" && s.Cache.stalled(report) && !transcript(w.Entries).hasThinking()
	observed := Observation{
		Cause:     s.Cache.explainMiss(d, &w.Head, s.Cause, report),
		Diff:      s.Diff,
		Truncated: usage.Input() >= leastTruncated && (report.ratio() < leastRatio || stalled),
		Spared:    s.Fold.Spared,
	}
	hit := observed.Cause == ""
	if s.Cause == "" {
		s.Fold.Uncached = !hit
	}
	s.Fold.payRent(w.backlog().removable(d, s.Fold.Keep), s.prices(d), hit)
	s.Cache.record(d, report, observed)
	s.Cause, s.Diff = "", ""
	return observed
}

// Counted returns the provider's count of the conversation's last request. It is
// zero if there is none, or a compaction or a change of model has outdated it.
func (w *Window) Counted(model string) int {
	if w.State.Cache.Compacted || w.Head.Model != model {
		return 0
	}
	return w.State.Cache.Input
}

// explainMiss returns why a request missed the cache, or "" after a hit. The cause is known if the window had foreseen the miss.
// A miss or a hit that the lifetime did not foretell corrects that lifetime.
func (c *CacheState) explainMiss(d Draft, head *Head, known string, r usageReport) string {
	cached := c.expectedHit(d, head, r.sent)
	idle := r.sent.Sub(c.touched())
	unused := min(idle, r.sent.Sub(c.Folded))
	switch {
	case known == "" && c.Thinking != d.Thinking && r.CacheRead < cached*9/10:
		return "the thinking level changed"
	case known == "" && r.CacheRead < cached/2:
		c.Learned = min(c.Learned, idle/2)
		if cached < surelyCached {
			return "probably too short to be cached (models need 512 to 4,096 tokens)"
		}
		if !d.marksCache() && idle > automaticLifetime {
			c.Limit = max(idle/2, automaticLifetime)
		}
		return "the provider reported no hit, though the prefix was unchanged"
	case c.Input > 0 && unused > min(c.stated(d), c.Lifetime(d)) && c.reachedHistory(d, head, r.CacheRead):
		c.Learned = max(c.Learned, 2*unused)
	}
	return known
}

// expectedHit returns how much of a request should be cached, if nothing has been rebuilt.
func (c CacheState) expectedHit(d Draft, head *Head, sent time.Time) int {
	switch {
	case c.Intact > 0:
		return c.Intact
	case c.tailLapsed(d, sent): // A tool has taken that long.
		return c.Corrected(head.size())
	}
	return c.Input
}

// reachedHistory reports whether a hit covered more than the head, which another conversation may have kept warm.
func (c CacheState) reachedHistory(d Draft, head *Head, cached int) bool {
	whole := c.Input * 9 / 10
	if d.marksCache() { // A hit ends exactly at a mark and the lifetime is known, so only a whole hit counts.
		whole = c.Input - messageTokens
	}
	return cached >= min(whole, c.Corrected(head.size())*115/100)
}

// stalled reports whether the request grew while the provider's count did not.
func (c CacheState) stalled(r usageReport) bool {
	return c.Intact == 0 && r.estimated > c.Estimated && r.Input() <= c.Input
}

// record makes a request the last one, and plans the renewals for the pause after it.
func (c *CacheState) record(d Draft, r usageReport, observed Observation) {
	c.Rhythm = c.rhythmUntil(d, r.estimated, r.sent, observed.Cause != "" && !c.Lapsed)
	if !observed.Truncated && r.ratio() >= leastRatio {
		c.Ratio = min(r.ratio(), 2)
	}
	c.Used, c.Input, c.Estimated, c.Thinking = r.sent, r.Input(), r.estimated, d.Thinking
	c.Intact, c.Lapsed, c.Compacted = 0, false, false
	c.Renewed, c.Renewals = time.Time{}, 0
	if r.CacheRead+r.CacheWrite > 0 {
		c.Renewals = c.renewalsWorthMaking(d)
	}
}
