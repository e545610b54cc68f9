package wire

import (
	"time"

	"github.com/chela-agent/chela/llm"
)

// A CacheControl is Anthropic's cache mark, which OpenRouter takes too.
type CacheControl struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

// Mark returns the mark that asks for a lifetime, or nil for none.
func Mark(ttl time.Duration) *CacheControl {
	switch {
	case ttl <= 0:
		return nil
	case Long(ttl):
		return &CacheControl{Type: "ephemeral", TTL: "1h"}
	}
	return &CacheControl{Type: "ephemeral"}
}

// Long reports whether a lifetime is nearer to the long one than to the short one.
func Long(ttl time.Duration) bool { return ttl > (llm.ShortTTL+llm.LongTTL)/2 }

// LongWrite returns how much of a write was for the long lifetime, where the server does not say. With mixed
// lifetimes, a request that read nothing mostly wrote the stable prefix, and any other mostly the tail.
func LongWrite(c llm.Cache, u llm.Usage) int {
	if Long(c.TTL) || Long(c.StableTTL) && u.CacheRead == 0 {
		return u.CacheWrite
	}
	return 0
}
