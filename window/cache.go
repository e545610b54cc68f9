package window

import (
	"slices"
	"time"

	"github.com/chela-agent/chela/llm"
)

// Retention says how long a provider is asked to keep a prefix.
type Retention string

// The retentions. The zero value follows the conversation's pauses.
const (
	NoRetention    Retention = "none"
	ShortRetention Retention = "short"
	LongRetention  Retention = "long"
)

// CacheState is what a window knows of the provider's cache.
type CacheState struct {
	Used      time.Time     `json:"used,omitzero"` // when the last answered request was sent
	TTL       time.Duration `json:"ttl,omitempty"`
	StableTTL time.Duration `json:"stableTtl,omitempty"` // see [llm.Cache]
	Learned   time.Duration `json:"learned,omitempty"`   // a longer lifetime that the provider has shown
	Limit     time.Duration `json:"limit,omitempty"`     // a shorter one that it has shown
	Input     int           `json:"input,omitempty"`     // the size of that request, by the provider's count
	Estimated int           `json:"estimated,omitempty"` // the size of that request, by [Estimate]
	Ratio     float64       `json:"ratio,omitempty"`     // the provider's tokens for each estimated one
	Thinking  llm.Thinking  `json:"thinking,omitempty"`  // of that request
	Compacted bool          `json:"compacted,omitempty"` // since that request

	// Anchor is where the stable prefix ended before it last grew, as an [Entry.Seq].
	Anchor int64 `json:"anchor,omitempty"`
	// Intact is how much of the next request should be cached, if the tail has been rewritten since the last.
	Intact int `json:"intact,omitempty"`
	// Lapsed says that the head has been rebuilt since that request only because the cache was cold.
	Lapsed bool `json:"lapsed,omitempty"`

	// Folded is when a fold last sent the prefix. A hit soon after that shows nothing of how long the cache lasts.
	Folded time.Time `json:"folded,omitzero"`

	Renewed  time.Time `json:"renewed,omitzero"`   // when the last renewal since that request was sent
	Renewals int       `json:"renewals,omitempty"` // how many more this pause is worth
	Rhythm   Rhythm    `json:"rhythm,omitzero"`
}

// touched returns when the stable prefix was last read or written.
func (c CacheState) touched() time.Time {
	if c.Renewed.After(c.Used) {
		return c.Renewed
	}
	return c.Used
}

// forgetPrefix drops what held only for the prefix that a rebuild replaces.
func (c *CacheState) forgetPrefix() { c.Anchor, c.Intact, c.Lapsed, c.Renewals = 0, 0, false, 0 }

// long reports whether any part of a request asks for the long lifetime.
func (c CacheState) long() bool { return max(c.TTL, c.StableTTL) == llm.LongTTL }

// stated returns the lifetime of the stable prefix by the provider's terms.
func (c CacheState) stated(d Draft) time.Duration {
	terms := d.caching()
	switch {
	case d.MarksCache() && c.TTL == 0:
		return 0
	case c.long():
		return max(terms.LongLifetime, terms.Lifetime)
	}
	return terms.Lifetime
}

// Lifetime returns how long the provider keeps the stable prefix after a use: what its terms say, corrected by its usage reports.
func (w *Window) Lifetime(d Draft) time.Duration {
	c := w.State.Cache
	lifetime := c.stated(d)
	if c.Limit > 0 {
		lifetime = min(lifetime, c.Limit)
	}
	return max(lifetime, c.Learned)
}

// TailLapses returns when the last request will no longer be cached whole.
func (w *Window) TailLapses(d Draft) time.Time {
	c := w.State.Cache
	if c.StableTTL == 0 {
		return w.Lapses(d)
	}
	return c.Used.Add(max(d.caching().Lifetime, c.Learned))
}

// Lapses returns when the stable prefix leaves the cache, if no message comes and each planned renewal is made.
func (w *Window) Lapses(d Draft) time.Time {
	c, lifetime := w.State.Cache, w.Lifetime(d)
	return c.touched().Add(time.Duration(c.Renewals)*(lifetime-RenewalLead) + lifetime)
}

// cold reports whether the stable prefix has left the cache.
func (w *Window) cold(d Draft, now time.Time) bool {
	return now.Sub(w.State.Cache.touched()) > w.Lifetime(d)
}

// allows reports whether a cache was asked for as the retention says.
func (r Retention) allows(c CacheState) bool {
	switch r {
	case NoRetention:
		return c.TTL == 0
	case ShortRetention:
		return c.TTL == llm.ShortTTL && !c.long()
	case LongRetention:
		return c.TTL == llm.LongTTL
	}
	return c.TTL != 0
}

// chooseLifetimes settles what the requests ask for until the next rebuild.
func (w *Window) chooseLifetimes(d Draft, now time.Time) {
	c := &w.State.Cache
	wasLong := c.long()
	c.TTL, c.StableTTL = llm.ShortTTL, 0
	switch {
	case d.Retention == NoRetention:
		c.TTL = 0
	case d.Retention == LongRetention:
		c.TTL = llm.LongTTL
	case d.Retention == ShortRetention || !w.pricing(d).longPays(now):
	case d.caching().Mixed:
		c.StableTTL = llm.LongTTL
	default:
		c.TTL = llm.LongTTL
	}
	if c.long() != wasLong {
		c.Limit = 0
	}
}

// tidyTail moves the finished turns but the last into the stable prefix, once the tail has left the cache and so must be
// written again anyway. The head stays, and with it the notices.
func (w *Window) tidyTail(d Draft, now time.Time) {
	c, turns := &w.State.Cache, transcript(w.Entries).turnStarts()
	if c.StableTTL == 0 || c.Intact > 0 || w.State.Cause != "" || !now.After(w.TailLapses(d)) {
		return
	}
	c.Intact = w.Corrected(Estimate(w.requestFor(w.stableEntries())))
	if len(turns) == 0 || transcript(w.Entries).inRound() {
		return
	}
	if end := w.Entries[turns[len(turns)-1]].Seq - 1; end > w.State.Tidied {
		c.Anchor, w.State.Tidied, w.State.Stripped = w.State.Tidied, end, w.State.Last
	}
}

// stableEntries returns those that have the long lifetime where lifetimes are mixed.
func (w *Window) stableEntries() []Entry {
	if end := slices.IndexFunc(w.Entries, func(e Entry) bool { return e.Seq > w.State.Tidied }); end >= 0 {
		return w.Entries[:end]
	}
	return w.Entries
}

// endsStablePrefix reports whether a request has a breakpoint after the entry with that number. A provider looks back only a
// few messages from each, so the prefix's earlier end keeps its own.
func (w *Window) endsStablePrefix(seq int64) bool {
	c := w.State.Cache
	return c.StableTTL > 0 && (seq == w.State.Tidied || seq == c.Anchor)
}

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

// Observe learns from the answer to a request of the given estimated size.
func (w *Window) Observe(d Draft, estimated int, sent time.Time, usage llm.Usage) Observation {
	c, input := &w.State.Cache, usage.Input()
	ratio := float64(input) / float64(estimated)
	truncated := input >= leastTruncated && (ratio < leastRatio || w.stalled(estimated, input))
	if spared := w.State.Fold.Spared; spared > 0 && w.Full(d.Budget, estimated+w.uncorrected(spared)) {
		w.State.Fold.Spared = 0
	}
	observed := Observation{Cause: w.State.Cause, Diff: w.State.Diff, Truncated: truncated, Spared: w.State.Fold.Spared}

	cached := w.expectedHit(d, sent)
	idle, missed := sent.Sub(c.touched()), usage.CacheRead < cached/2
	unused := min(idle, sent.Sub(c.Folded))
	switch {
	case observed.Cause == "" && c.Thinking != d.Thinking && usage.CacheRead < cached*9/10:
		observed.Cause = "the thinking level changed"
	case observed.Cause == "" && missed:
		observed.Cause, c.Learned = "the provider reported no hit, though the prefix was unchanged", min(c.Learned, idle/2)
		if cached < surelyCached {
			observed.Cause = "probably too short to be cached (models need 512 to 4,096 tokens)"
		} else if !d.MarksCache() && idle > automaticLifetime {
			c.Limit = max(idle/2, automaticLifetime)
		}
	case c.Input > 0 && unused > min(c.stated(d), w.Lifetime(d)) && w.reachedHistory(d, usage.CacheRead):
		c.Learned = max(c.Learned, 2*unused)
	}
	c.Rhythm = c.rhythmUntil(d, estimated, sent, observed.Cause != "" && !c.Lapsed)
	w.pricing(d).payRent(observed.Cause == "")

	if !observed.Truncated && ratio >= leastRatio {
		c.Ratio = min(ratio, 2)
	}
	c.Used, c.Input, c.Estimated, c.Thinking = sent, input, estimated, d.Thinking
	c.Intact, c.Lapsed, c.Renewed, c.Renewals = 0, false, time.Time{}, 0
	if usage.CacheRead+usage.CacheWrite > 0 {
		c.Renewals = w.pricing(d).renewalsWorthMaking()
	}
	c.Compacted, w.State.Cause, w.State.Diff = false, "", ""
	return observed
}

// expectedHit returns how much of a request should be cached, if nothing has been rebuilt.
func (w *Window) expectedHit(d Draft, sent time.Time) int {
	switch c := w.State.Cache; {
	case c.Intact > 0:
		return c.Intact
	case c.StableTTL > 0 && sent.After(w.TailLapses(d)): // A tool has taken that long.
		return w.Corrected(w.headSize())
	default:
		return c.Input
	}
}

// stalled reports whether the request grew while the provider's count did not.
// Replayed thinking excuses that, as providers stop counting it after its turn.
func (w *Window) stalled(estimated, input int) bool {
	c := w.State.Cache
	return w.State.Cause == "" && c.Intact == 0 && estimated > c.Estimated && input <= c.Input &&
		!slices.ContainsFunc(w.Entries, func(e Entry) bool { return e.Replay != nil })
}

// reachedHistory reports whether a hit covered more than the head, which
// another conversation may have kept warm.
func (w *Window) reachedHistory(d Draft, cached int) bool {
	whole := w.State.Cache.Input * 9 / 10
	if d.MarksCache() { // A hit ends exactly at a mark and the lifetime is known, so only a whole hit counts.
		whole = w.State.Cache.Input - messageTokens
	}
	return cached >= min(whole, w.Corrected(w.headSize())*115/100)
}

func (w *Window) ratio() float64 {
	if w.State.Cache.Ratio == 0 {
		return 1
	}
	return w.State.Cache.Ratio
}

// Counted returns the provider's count of the conversation's last request. It is
// zero if there is none, or a compaction or a change of model has outdated it.
func (w *Window) Counted(model string) int {
	if w.State.Cache.Compacted || w.Head.Model != model {
		return 0
	}
	return w.State.Cache.Input
}

// Corrected turns an estimate into the provider's tokens, as far as they are known.
func (w *Window) Corrected(estimated int) int { return int(float64(estimated) * w.ratio()) }

func (w *Window) uncorrected(count int) int { return int(float64(count) / w.ratio()) }
