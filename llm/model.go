package llm

// API names a wire format, as OpenClaw's config does.
type API string

// The wire formats.
const (
	AnthropicMessages API = "anthropic-messages"
	OpenAICompletions API = "openai-completions"
	OpenAIResponses   API = "openai-responses"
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
	Price         Price
}

// Ref returns "provider/id".
func (m Model) Ref() string { return m.Provider + "/" + m.ID }

// Price is in US dollars per million tokens. The zero value means unknown.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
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
