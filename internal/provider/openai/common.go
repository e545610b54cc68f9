package openai

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

const maxCacheKey = 64

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      *bool           `json:"strict,omitempty"`
}

func functions(t wire.Target, tools []llm.Tool) (all []function) {
	for _, tool := range t.Tools(tools) {
		f := function{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}
		if t.Has(wire.StrictField) {
			f.Strict = new(false)
		}
		all = append(all, f)
	}
	return all
}

// caching holds the settings that steer a request to a warm cache, and say how long that lives.
type caching struct {
	CacheKey     string       `json:"prompt_cache_key,omitempty"`
	Retention    string       `json:"prompt_cache_retention,omitempty"`
	CacheOptions cacheOptions `json:"prompt_cache_options,omitzero"`
	Session      string       `json:"session_id,omitempty"` // OpenRouter
}

type cacheOptions struct {
	Mode string `json:"mode,omitempty"`
	// Only the Responses API takes these.
	TTL     string `json:"ttl,omitempty"`
	Prewarm bool   `json:"prewarm,omitempty"`
}

type cacheMode struct {
	Mode string `json:"mode"`
}

func newCaching(t wire.Target, cache llm.Cache) (c caching) {
	if t.Has(wire.CacheKey) {
		c.CacheKey = cacheKey(cache)
	}
	switch {
	case t.Service == wire.OpenRouter:
		c.Session = cacheKey(cache)
	case t.Service != wire.OpenAI:
	case t.Has(wire.Breakpoints) && cache.TTL <= 0:
		c.CacheOptions.Mode = "explicit" // With no breakpoint, no write is billed.
	case t.Has(wire.DayCache) && wire.Long(cache.TTL):
		c.Retention = "24h"
	}
	return c
}

func cacheKey(cache llm.Cache) string {
	if len(cache.Key) <= maxCacheKey {
		return cache.Key
	}
	sum := sha256.Sum256([]byte(cache.Key))
	return hex.EncodeToString(sum[:])
}

// routed returns t with the headers by which its server finds the machine that has the prefix cached.
func routed(t wire.Target, cache llm.Cache) wire.Target {
	var names []string
	switch {
	case cache.Key == "":
	case t.Service == wire.XAI:
		names = []string{"X-Grok-Conv-Id"}
	case t.Has(wire.SessionHeaders):
		names = []string{"Session_id", "X-Client-Request-Id", "X-Session-Affinity"}
	}
	for _, name := range names {
		if t.Header.Get(name) == "" {
			t = t.WithHeader(name, cacheKey(cache))
		}
	}
	return t
}

// headBreakpoint returns the mark for the system prompt, or nil. The service
// marks the newest message itself.
func headBreakpoint(t wire.Target, cache llm.Cache) *cacheMode {
	if t.Service == wire.OpenAI && t.Has(wire.Breakpoints) && cache.TTL > 0 {
		return &cacheMode{"explicit"}
	}
	return nil
}

// asksForHalfDay reports whether a request to the Responses API asks for the lifetime of twelve hours.
func asksForHalfDay(t wire.Target, cache llm.Cache) bool {
	return t.Service == wire.OpenAI && t.Has(wire.Breakpoints) && wire.Long(cache.TTL)
}

func systemRole(t wire.Target) string {
	if t.Has(wire.DeveloperRole) {
		return "developer"
	}
	return "system"
}

// effort returns the service's word for a level; the empty one leaves it to the model.
func effort(t wire.Target, level llm.Thinking) string {
	switch {
	case t.Has(wire.NoEffort):
		return ""
	case t.Efforts[level] != "":
		return t.Efforts[level]
	case level == llm.ThinkOff:
		return "none"
	case level == llm.ThinkAdaptive:
		return ""
	}
	return string(level)
}

func dataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

type inputDetails struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

// usage splits input, which in these formats includes the cached tokens.
func (d inputDetails) usage(input, output int) llm.Usage {
	return llm.Usage{Fresh: max(input-d.Read-d.Write, 0), CacheRead: d.Read, CacheWrite: d.Write, Output: output}
}
