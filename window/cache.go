package window

import (
	"cmp"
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
	case d.marksCache() && c.TTL == 0:
		return 0
	case c.long():
		return max(terms.LongLifetime, terms.Lifetime)
	}
	return terms.Lifetime
}

// Lifetime returns how long the provider keeps the stable prefix after a use: what its terms say, corrected by its usage reports.
func (c CacheState) Lifetime(d Draft) time.Duration {
	lifetime := c.stated(d)
	if c.Limit > 0 {
		lifetime = min(lifetime, c.Limit)
	}
	return max(lifetime, c.Learned)
}

// tailLapsed reports whether lifetimes are mixed, and the part of the last request that has the short one has left the cache.
func (c CacheState) tailLapsed(d Draft, now time.Time) bool {
	return c.StableTTL > 0 && now.Sub(c.Used) > max(d.caching().Lifetime, c.Learned)
}

// lapses returns when the stable prefix leaves the cache, if no message comes and each planned renewal is made.
func (c CacheState) lapses(d Draft) time.Time {
	lifetime := c.Lifetime(d)
	return c.touched().Add(time.Duration(c.Renewals)*(lifetime-RenewalLead) + lifetime)
}

// cold reports whether the stable prefix has left the cache.
func (c CacheState) cold(d Draft, now time.Time) bool { return now.Sub(c.touched()) > c.Lifetime(d) }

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
func (c *CacheState) chooseLifetimes(d Draft, now time.Time) {
	wasLong := c.long()
	c.TTL, c.StableTTL = llm.ShortTTL, 0
	switch {
	case d.Retention == NoRetention:
		c.TTL = 0
	case d.Retention == LongRetention:
		c.TTL = llm.LongTTL
	case d.Retention == ShortRetention || !c.longPays(d, now):
	case d.caching().Mixed:
		c.StableTTL = llm.LongTTL
	default:
		c.TTL = llm.LongTTL
	}
	if c.long() != wasLong {
		c.Limit = 0
	}
}

// Corrected turns an estimate into the provider's tokens, as far as they are known.
func (c CacheState) Corrected(estimated int) int { return c.scale().corrected(estimated) }

func (c CacheState) scale() scale { return scale(cmp.Or(c.Ratio, 1)) }

// A scale is the number of the provider's tokens for each estimated one.
type scale float64

func (s scale) corrected(estimated int) int { return int(float64(estimated) * float64(s)) }

func (s scale) uncorrected(counted int) int { return int(float64(counted) / float64(s)) }
