package provider

import (
	"strings"

	"github.com/chela-agent/chela/internal/provider/catalog"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// A family is a group of models that take the same settings, wherever they are served. Their limits and prices are in package catalog.
type family struct {
	maker  string
	names  string // in [catalog.Name] form; one that ends in * matches any that begins so
	levels []llm.Thinking
	traits wire.Trait
}

var (
	lowToHigh     = []llm.Thinking{"low", "medium", "high"}
	lowToMax      = []llm.Thinking{"low", "medium", "high", "xhigh", "max"}
	minimalToHigh = []llm.Thinking{"minimal", "low", "medium", "high"}
	offToHigh     = []llm.Thinking{"off", "minimal", "low", "medium", "high"}
	offLowToHigh  = []llm.Thinking{"off", "low", "medium", "high"}
	offLowToXHigh = []llm.Thinking{"off", "low", "medium", "high", "xhigh"}
	offLowToMax   = []llm.Thinking{"off", "low", "medium", "high", "xhigh", "max"}
	noXHigh       = []llm.Thinking{"off", "low", "medium", "high", "max"}
)

const (
	newClaude = wire.Claude | wire.Adaptive | wire.FixedTemperature
	reasoner  = wire.CompletionTokens | wire.FixedTemperature
	newGPT    = reasoner | wire.Breakpoints
)

// families is searched in order. Each maker's last rows catch models that are
// newer or rarer than the table, with settings that all their kin accept.
var families = []family{
	{"anthropic", "claude-opus-5-6 claude-sonnet-5-6 claude-opus-5-5 claude-sonnet-5-5", lowToMax, newClaude},
	{"anthropic", "claude-fable-* claude-mythos-*", lowToMax, newClaude},
	{"anthropic", "claude-haiku-5-5 claude-opus-5 claude-sonnet-5 claude-opus-4-8 claude-opus-4-7", offLowToMax, newClaude},
	{"anthropic", "claude-opus-4-6 claude-sonnet-4-6", noXHigh, wire.Claude | wire.Adaptive},
	{"anthropic", "claude-opus-4* claude-sonnet-4* claude-haiku-4*", offToHigh, wire.Claude},
	{"anthropic", "claude-3*", nil, wire.Claude},
	{"anthropic", "claude-*", lowToHigh, newClaude},

	{"openai", "gpt-6-astra gpt-6-2-astra gpt-6-3-astra gpt-6-1-sol gpt-6-2-sol", lowToMax, newGPT},
	{"openai", "gpt-6-sol gpt-6-luna gpt-6-1-terra", offLowToMax, newGPT | wire.NoChatReasoning},
	{"openai", "gpt-5-6 gpt-5-6-sol gpt-5-6-terra gpt-5-6-luna", offLowToXHigh, newGPT | wire.NoChatReasoning},
	{"openai", "gpt-5-5 gpt-5-4", offLowToXHigh, reasoner | wire.DayCache | wire.NoChatReasoning},
	{"openai", "gpt-5-4-mini gpt-5-4-nano", offLowToXHigh, reasoner | wire.NoChatReasoning},
	{"openai", "gpt-5-2", offLowToXHigh, reasoner | wire.DayCache},
	{"openai", "gpt-5-1", offLowToHigh, reasoner | wire.DayCache},
	{"openai", "gpt-5 gpt-5-mini gpt-5-nano", minimalToHigh, reasoner},
	{"openai", "gpt-5-codex gpt-5-1-codex* gpt-5-2-codex gpt-5-3-codex", lowToHigh, reasoner},
	{"openai", "o1 o3 o3-mini o4-mini", lowToHigh, reasoner},
	{"openai", "gpt-4-1 gpt-4-1-mini gpt-4-1-nano gpt-4o gpt-4o-mini", nil, 0},
	{"openai", "gpt-6*", lowToHigh, newGPT},
	{"openai", "gpt-5*", nil, reasoner},

	{"google", "gemini-2-5-flash gemini-2-5-flash-lite", offToHigh, 0},
	{"google", "gemini-3-flash gemini-3-1-flash-lite gemini-3-5-flash", minimalToHigh, 0},
	{"google", "gemini-3-5-flash-lite gemini-3-6-flash", minimalToHigh, wire.FixedTemperature},
	{"google", "gemini-2-5-pro gemini-3-1-pro", lowToHigh, 0},
	{"google", "gemini-3* gemini-4* gemini-flash* gemini-pro", lowToHigh, wire.FixedTemperature},

	{"deepseek", "deepseek-flash deepseek-v4-flash deepseek-v4-pro", noXHigh, 0},
}

// familyOf returns the zero family for an unknown model.
func familyOf(id string) family {
	name := catalog.Name(id)
	for _, f := range families {
		if matches(f.names, name) {
			return f
		}
	}
	return family{}
}

// matches reports whether a name in [catalog.Name] form is among some that are written as a family's are.
func matches(names, name string) bool {
	for pattern := range strings.FieldsSeq(names) {
		prefix, open := strings.CutSuffix(pattern, "*")
		if name == pattern || open && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
