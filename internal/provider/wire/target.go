// Package wire holds what the adapters of all wire formats share: one streamed
// POST, the meaning of its failures, the repair of a history that a service
// would refuse, and the assembly of an answer.
//
// It uses the OpenAI SDK's event-stream decoder, and no more of either SDK:
// their clients would add 27 MB to the binary, and 10 MB and 3 ms to every process.
package wire

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/chela-agent/chela/llm"
)

// A Target is one model at one address.
type Target struct {
	Model   llm.Model
	Service Service
	Traits  Trait
	Levels  []llm.Thinking // those that the model takes, lowest first
	URL     *url.URL       // of the call itself; may hold credentials
	Header  http.Header    // without the credential, which [Target.Authorize] adds
	Auth    Authorizer     // nil sends no credential
	// BearerIsOAuth says that the server takes every bearer token for an OAuth token, as Anthropic's own does.
	BearerIsOAuth bool

	// KeyHeader names the header that carries an API key, where that is not the usual one of the wire format.
	KeyHeader string

	ThinkingFormat ThinkingFormat
	// Efforts has the server's word for each level that it does not call by its usual name.
	Efforts map[llm.Thinking]string
	// UnsupportedKeywords are taken out of the tools' schemas.
	UnsupportedKeywords []string
	// Extra holds JSON objects that are merged into each request's body, the last on top.
	Extra []json.RawMessage
	// IdleTimeout is how long the server may send nothing. If it is zero, that depends on where the server is.
	IdleTimeout time.Duration

	// Successor is the model to suggest if the server no longer has this one, or "".
	Successor string
}

// Service names a server whose dialect departs from its wire format's common ground.
type Service int

// The services.
const (
	Compatible Service = iota
	OpenAI
	OpenRouter
	Google
	Ollama
	DeepSeek
	Moonshot
	Mistral
	XAI
	Azure
)

// ThinkingFormat names the fields in which a server of Chat Completions takes a thinking level, as OpenClaw's config does.
type ThinkingFormat string

// The thinking formats. Any other value means reasoning_effort alone.
const (
	OpenRouterThinking ThinkingFormat = "openrouter"         // reasoning.effort
	DeepSeekThinking   ThinkingFormat = "deepseek"           // thinking.type and reasoning_effort
	ZAIThinking        ThinkingFormat = "zai"                // thinking.type
	TogetherThinking   ThinkingFormat = "together"           // reasoning.enabled and reasoning_effort
	QwenThinking       ThinkingFormat = "qwen"               // enable_thinking
	TemplateThinking   ThinkingFormat = "qwen-chat-template" // chat_template_kwargs.enable_thinking
)

// Trait is a set of facts about a model and its server that decide what it may be sent.
type Trait uint64

// The traits.
const (
	Claude           Trait = 1 << iota // caches only up to a mark, wherever it is served
	Adaptive                           // takes an effort, where older Claude models take a budget
	FixedTemperature                   // rejects a temperature
	CompletionTokens                   // rejects max_tokens on Chat Completions
	NoChatReasoning                    // on Chat Completions, rejects tools unless it does not reason
	DayCache                           // takes prompt_cache_retention "24h"
	Breakpoints                        // bills cache writes, and takes prompt_cache_options
	Updates                            // writes what it says before a call in thinking blocks

	ShortCallIDs     // takes only call ids of nine letters or digits
	AlternatingRoles // rejects a user's message that follows a tool's result
	StringContent    // rejects content that is a list of parts
	BareMessages     // rejects a message with more than a role and content
	NamedResults     // wants the tool's name on each result
	ThinkingAsText   // wants its thinking back as part of the text
	ThinkingRequired // rejects an answer in the history that has no reasoning_content
	DeveloperRole    // wants the system prompt under the role developer
	Instructions     // wants the system prompt in the instructions of the Responses API
	CacheKey         // takes prompt_cache_key
	CacheMarks       // takes Anthropic's cache marks on Chat Completions
	SessionHeaders   // routes to a warm cache by the headers that name a session
	PlainSchemas     // rejects a schema with a pattern, a great maxLength, or a boolean in place of a schema
	StrictField      // makes every optional parameter required unless a tool says strict: false
	EscapedArguments // writes the strings of a call's arguments with HTML entities
	NoStreamUsage    // rejects stream_options
	NoStore          // rejects store
	NoEffort         // rejects reasoning_effort
	NoOutputLimit    // counts the output limit against a small rate limit, and so is sent none
	NoBetas          // rejects Anthropic's beta features
	AnyContextSize   // is on an Ollama whose context size the config leaves open
	ChatGPTPlan      // is paid for by a ChatGPT plan, which takes tools only in a namespace, and has no flex tier
)

// Has reports whether the model has the trait.
func (t Target) Has(trait Trait) bool { return t.Traits&trait != 0 }

var ladder = []llm.Thinking{
	llm.ThinkOff, llm.ThinkMinimal, llm.ThinkLow, llm.ThinkMedium, llm.ThinkHigh, llm.ThinkXHigh, llm.ThinkMax,
}

// SortLevels puts levels in the order that [Target.Levels] has, and drops repeats.
func SortLevels(levels []llm.Thinking) []llm.Thinking {
	slices.SortFunc(levels, func(a, b llm.Thinking) int { return slices.Index(ladder, a) - slices.Index(ladder, b) })
	return slices.Compact(levels)
}

// Level returns the nearest level to asked that the model takes: the lower of
// two equally near, but off only if asked for. Empty means to send no setting.
func (t Target) Level(asked llm.Thinking) llm.Thinking {
	if len(t.Levels) == 0 {
		return ""
	}
	if asked == llm.ThinkAdaptive || slices.Contains(t.Levels, asked) {
		return asked
	}
	rung := slices.Index(ladder, asked)
	if rung < 0 {
		return ""
	}
	distance := func(level llm.Thinking) int {
		if level == llm.ThinkOff {
			return len(ladder)
		}
		other := slices.Index(ladder, level)
		return max(other-rung, rung-other)
	}
	return slices.MinFunc(t.Levels, func(a, b llm.Thinking) int { return distance(a) - distance(b) })
}

// MaxTokens returns the output limit to send, or zero if neither the request nor the model has one.
func (t Target) MaxTokens(req llm.Request) int {
	if t.Has(NoOutputLimit) {
		return 0
	}
	if req.MaxTokens <= 0 || t.Model.MaxTokens <= 0 {
		return max(req.MaxTokens, t.Model.MaxTokens, 0)
	}
	return min(req.MaxTokens, t.Model.MaxTokens)
}

// Temperature returns the temperature to send, or nil.
func (t Target) Temperature(req llm.Request) *float64 {
	if t.Has(FixedTemperature) {
		return nil
	}
	return req.Temperature
}

// WithHeader returns a copy of t whose requests have one more header value.
func (t Target) WithHeader(name, value string) Target {
	header := http.Header{}
	maps.Copy(header, t.Header.Clone())
	header.Add(name, value)
	t.Header = header
	return t
}
