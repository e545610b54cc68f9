package window

import (
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/llm"
)

// Retention says how long a provider is asked to keep a prefix.
type Retention string

// The retentions. The zero value picks short or long from the pauses between the user's messages.
const (
	NoRetention    Retention = "none"
	ShortRetention Retention = "short"
	LongRetention  Retention = "long"
)

// automaticLifetime is assumed for providers that cache unasked, until their usage reports show more.
const automaticLifetime = 10 * time.Minute

// CacheState is what a window knows of the provider's cache.
type CacheState struct {
	Used      time.Time     `json:"used,omitzero"` // when the last answered request was sent
	TTL       time.Duration `json:"ttl,omitempty"`
	Learned   time.Duration `json:"learned,omitempty"`   // a longer lifetime that the provider has shown
	Input     int           `json:"input,omitempty"`     // the size of that request, by the provider's count
	Estimated int           `json:"estimated,omitempty"` // the size of that request, by [Estimate]
	Ratio     float64       `json:"ratio,omitempty"`     // the provider's tokens for each estimated one
	Thinking  llm.Thinking  `json:"thinking,omitempty"`  // of that request
	Compacted bool          `json:"compacted,omitempty"` // since that request
}

// MarksCache reports whether the provider keeps only what a request asks it to, for as long as it asks.
func (d Draft) MarksCache() bool {
	return d.Model.API == llm.AnthropicMessages || d.Model.Provider == "openrouter" && strings.HasPrefix(d.Model.ID, "anthropic/")
}

func (c CacheState) stated(d Draft) time.Duration {
	if d.MarksCache() {
		return c.TTL
	}
	return automaticLifetime
}

func (c CacheState) lifetime(d Draft) time.Duration { return max(c.stated(d), c.Learned) }

func (r Retention) allows(ttl time.Duration) bool { return r == "" && ttl != 0 || r.ttl(nil) == ttl }

// ttl returns the lifetime to ask for, given the pauses between recent messages.
func (r Retention) ttl(gaps []time.Duration) time.Duration {
	switch {
	case r == NoRetention:
		return 0
	case r == LongRetention, r == "" && longPays(gaps):
		return llm.LongTTL
	}
	return llm.ShortTTL
}

// longPays replays the pauses at Anthropic's prices: a write costs 1.25 for
// five minutes or 2 for an hour, and a read 0.1.
func longPays(gaps []time.Duration) bool {
	const (
		dearerWrite = 2 - 1.25
		savedWrite  = 1.25 - 0.1
		newShare    = 0.05 // of a warm request is new, and written at the dearer price
		margin      = 0.35 // a long pause must pay by this much, since it may be chance, and a cold start also tidies
	)
	saving := -dearerWrite // The last write of a conversation is never read.
	for _, gap := range gaps {
		switch {
		case gap <= llm.ShortTTL:
			saving -= dearerWrite * newShare
		case gap <= llm.LongTTL:
			saving += savedWrite - dearerWrite*newShare - margin
		default:
			saving -= dearerWrite + margin
		}
	}
	return saving > savedWrite // One lucky pause is not yet a pattern.
}

// gaps returns the pauses before the latest messages, and the one that ends now.
func (w *Window) gaps(now time.Time) (gaps []time.Duration) {
	const remembered = 40
	for i := len(w.Entries) - 1; i >= 0 && len(gaps) < remembered; i-- {
		if e := w.Entries[i]; e.Role == llm.User && e.Tag == "" {
			gaps, now = append(gaps, now.Sub(e.At)), e.At
		}
	}
	return gaps
}

// An Observation is what a provider's usage report showed.
type Observation struct {
	Cause string // of a cache miss; empty after a hit
	Diff  string // see [State.Diff]
	// Truncated says that the server counted far fewer tokens than it was sent,
	// which is the only sign that some give of dropping the start.
	Truncated bool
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
	observed := Observation{Cause: w.State.Cause, Diff: w.State.Diff, Truncated: truncated}

	idle, missed := sent.Sub(c.Used), usage.CacheRead < c.Input/2
	switch {
	case observed.Cause == "" && c.Thinking != d.Thinking && usage.CacheRead < c.Input*9/10:
		observed.Cause = "the thinking level changed"
	case observed.Cause == "" && missed:
		observed.Cause, c.Learned = "the provider reported no hit, though the prefix was unchanged", min(c.Learned, idle/2)
		if c.Input < surelyCached {
			observed.Cause = "probably too short to be cached (models need 512 to 4,096 tokens)"
		}
	case c.Input > 0 && idle > c.stated(d) && w.reachedHistory(d, usage.CacheRead):
		c.Learned = max(c.Learned, 2*idle)
	}

	if !observed.Truncated && ratio >= leastRatio {
		c.Ratio = min(ratio, 2)
	}
	c.Used, c.Input, c.Estimated, c.Thinking = sent, input, estimated, d.Thinking
	c.Compacted, w.State.Cause, w.State.Diff = false, "", ""
	return observed
}

// stalled reports whether the request grew while the provider's count did not.
// Replayed thinking excuses that, as providers stop counting it after its turn.
func (w *Window) stalled(estimated, input int) bool {
	c := w.State.Cache
	return w.State.Cause == "" && estimated > c.Estimated && input <= c.Input &&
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
