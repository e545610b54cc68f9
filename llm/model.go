package llm

import "time"

// API names a wire format, as OpenClaw's config does.
type API string

// The wire formats.
const (
	AnthropicMessages  API = "anthropic-messages"
	BedrockConverse    API = "bedrock-converse-stream"
	GoogleGenerativeAI API = "google-generative-ai"
	Ollama             API = "ollama"
	OpenAICompletions  API = "openai-completions"
	OpenAIResponses    API = "openai-responses"
)

// A Model is what is known about one model. It holds no secret, so that a
// prompt can be previewed without keys.
type Model struct {
	Provider      string
	ID            string
	API           API
	ContextWindow int  // tokens, input and output together
	MaxTokens     int  // of output
	Reasoning     bool // takes a thinking level
	Images        bool // takes images
	NoTools       bool // cannot call tools
	Price         Price
	Step          PriceStep
	Cache         Caching
}

// Ref returns "provider/id".
func (m Model) Ref() string { return m.Provider + "/" + m.ID }

// Price is in US dollars per million tokens. The zero value means unknown.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
}

// A PriceStep is the higher price at which all of a large request is billed. The zero value means that there is none.
type PriceStep struct {
	Above int // tokens of input
	Price Price
}

// PriceAt returns the price of a request with that many tokens of input.
func (m Model) PriceAt(input int) Price {
	if m.Step.Above > 0 && input > m.Step.Above {
		return m.Step.Price
	}
	return m.Price
}

// Caching says how long a provider keeps a prefix after its last use. The zero value means what is usual for the model's wire format.
type Caching struct {
	// Lifetime is that of a request which asks for [ShortTTL] or, where caching is automatic, for nothing.
	Lifetime time.Duration
	// LongLifetime is that of a request which asks for [LongTTL]. It is zero if the provider has only the one.
	LongLifetime time.Duration
	// LongWrite is the price of a write for that long, as a multiple of the price of input.
	LongWrite float64
	// Mixed says that one request can have both lifetimes, and that the client honours [Cache.StableTTL].
	Mixed bool
	// Known says that these are the published terms of the server that is called, and no assumption.
	Known bool
}

// Thinking is how hard a model is asked to think.
type Thinking string

// The thinking levels, lowest first. An adapter sends the nearest that its model takes.
const (
	ThinkOff      Thinking = "off"
	ThinkMinimal  Thinking = "minimal"
	ThinkLow      Thinking = "low"
	ThinkMedium   Thinking = "medium"
	ThinkHigh     Thinking = "high"
	ThinkXHigh    Thinking = "xhigh"
	ThinkMax      Thinking = "max"
	ThinkAdaptive Thinking = "adaptive" // the model decides
)
