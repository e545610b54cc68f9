package window

import (
	"cmp"
	"strings"
	"time"

	"github.com/chela-agent/chela/llm"
)

// automaticLifetime is assumed for providers that cache unasked, until their usage reports show more.
const automaticLifetime = 10 * time.Minute

// Rates are a model's prices for a token, as multiples of its base price for input.
type Rates struct {
	Input     float64 // neither read from the cache nor written to it
	Read      float64
	Write     float64 // for the short lifetime; the same as Input where writes are free
	LongWrite float64
	Output    float64
}

// Rates returns the prices for a request of that many tokens. Those of a model with no price are the usual ones for its wire format.
func (d Draft) Rates(size int) Rates {
	r := Rates{Input: 1, Read: 0.1, Write: 1, Output: 5}
	if d.marksCache() {
		r.Write = 1.25
	}
	if base := d.Model.Price.Input; base > 0 {
		p := d.Model.PriceAt(size)
		r = Rates{
			Input: p.Input / base, Read: cmp.Or(p.CacheRead, p.Input) / base, Write: cmp.Or(p.CacheWrite, p.Input) / base,
			Output: p.Output / base,
		}
	}
	r.LongWrite = max(r.Write, d.caching().LongWrite*r.Input)
	return r
}

// marksCache reports whether the provider keeps only what a request asks it to, for as long as it asks.
func (d Draft) marksCache() bool {
	if d.Model.API == llm.BedrockConverse {
		return strings.Contains(d.Model.ID, "claude")
	}
	return d.Model.API == llm.AnthropicMessages || d.Model.Provider == "openrouter" && strings.HasPrefix(d.Model.ID, "anthropic/")
}

// caching returns the model's terms or, if it states none, the usual ones for its wire format.
func (d Draft) caching() llm.Caching {
	switch {
	case d.Model.Cache.Lifetime > 0:
		return d.Model.Cache
	case d.marksCache():
		return llm.Caching{Lifetime: llm.ShortTTL, LongLifetime: llm.LongTTL, LongWrite: 2}
	}
	return llm.Caching{Lifetime: automaticLifetime}
}
