package config

import (
	"reflect"

	"github.com/chela-agent/chela/internal/config/schema"
)

// ModelParams are a model's request settings. What is unset is nil or zero.
type ModelParams struct {
	Temperature    *float64 `key:"temperature"`
	MaxTokens      int      `key:"maxTokens"`
	CacheRetention string   `key:"cacheRetention" oneof:"none short long"`
	// Thinking is the model's default: a level, a boolean, or an object whose type is "enabled" or "disabled".
	Thinking schema.JSON `key:"thinking think"`
	// ContextSize is the size of an Ollama model's context, whatever the model's entry says.
	ContextSize int `key:"num_ctx,zero"`

	// ExtraBody is laid over the body of each request.
	ExtraBody         schema.Object `key:"extraBody extra_body"`
	TemplateArguments schema.Object `key:"chatTemplateKwargs chat_template_kwargs"`
	// Routing is OpenRouter's choice of the providers behind it.
	Routing schema.JSON `key:"provider"`
	// ToolStream asks Z.AI and its like to send a call's arguments as they are written.
	ToolStream *bool `key:"tool_stream"`
	Sampling
	OllamaOptions
	OllamaFields
}

// Sampling has the settings that both Chat Completions and Ollama take, under the names in its JSON form.
type Sampling struct {
	TopP             schema.JSON `key:"topP top_p" json:"top_p,omitempty"`
	FrequencyPenalty schema.JSON `key:"frequencyPenalty frequency_penalty" json:"frequency_penalty,omitempty"`
	PresencePenalty  schema.JSON `key:"presencePenalty presence_penalty" json:"presence_penalty,omitempty"`
	Seed             schema.JSON `key:"seed" json:"seed,omitempty"`
	Stop             schema.JSON `key:"stop" json:"stop,omitempty"`
}

// OllamaOptions are passed to Ollama among a request's options.
type OllamaOptions struct {
	TopK          schema.JSON `key:"top_k" json:"top_k,omitempty"`
	MinP          schema.JSON `key:"min_p" json:"min_p,omitempty"`
	TypicalP      schema.JSON `key:"typical_p" json:"typical_p,omitempty"`
	RepeatLastN   schema.JSON `key:"repeat_last_n" json:"repeat_last_n,omitempty"`
	RepeatPenalty schema.JSON `key:"repeat_penalty" json:"repeat_penalty,omitempty"`
	NumKeep       schema.JSON `key:"num_keep" json:"num_keep,omitempty"`
	NumPredict    schema.JSON `key:"num_predict" json:"num_predict,omitempty"`
	NumBatch      schema.JSON `key:"num_batch" json:"num_batch,omitempty"`
	NumGPU        schema.JSON `key:"num_gpu" json:"num_gpu,omitempty"`
	MainGPU       schema.JSON `key:"main_gpu" json:"main_gpu,omitempty"`
	UseMMap       schema.JSON `key:"use_mmap" json:"use_mmap,omitempty"`
	NumThread     schema.JSON `key:"num_thread" json:"num_thread,omitempty"`
}

// OllamaFields are passed to Ollama at the top of a request.
type OllamaFields struct {
	KeepAlive schema.JSON `key:"keep_alive" json:"keep_alive,omitempty"`
	Format    schema.JSON `key:"format" json:"format,omitempty"`
	Truncate  schema.JSON `key:"truncate" json:"truncate,omitempty"`
	Shift     schema.JSON `key:"shift" json:"shift,omitempty"`
}

// ownParams are the params in an agent's entry.
type ownParams struct {
	ForAll  ModelParams `key:"params"`
	ByModel map[string]struct {
		Params ModelParams `key:"params"`
	} `key:"models"`
}

// layers returns those that hold for a model, the last on top.
func (o ownParams) layers(ref ModelRef) (layers []ModelParams) {
	for name, model := range sorted(o.ByModel) {
		if named, err := parseModelRef(name); err == nil && named == ref {
			layers = append(layers, model.Params)
		}
	}
	return append(layers, o.ForAll)
}

// overlay replaces each of p's settings that a layer has, the last on top.
func (p *ModelParams) overlay(layers ...ModelParams) {
	for _, layer := range layers {
		if layer != (ModelParams{}) {
			overlayFields(reflect.ValueOf(p).Elem(), reflect.ValueOf(layer))
		}
	}
}

func overlayFields(to, from reflect.Value) {
	for i := range from.NumField() {
		switch value := from.Field(i); {
		case value.Kind() == reflect.Struct:
			overlayFields(to.Field(i), value)
		case !value.IsZero():
			to.Field(i).Set(value)
		}
	}
}

// Compat says where a model's server departs from its wire format. What is unset is nil or zero.
type Compat struct {
	Tools            *bool `key:"supportsTools"`
	Store            *bool `key:"supportsStore"`
	CacheKey         *bool `key:"supportsPromptCacheKey"`
	DeveloperRole    *bool `key:"supportsDeveloperRole"`
	Instructions     *bool `key:"supportsInstructions"`
	Effort           *bool `key:"supportsReasoningEffort"`
	Temperature      *bool `key:"supportsTemperature"`
	StreamUsage      *bool `key:"supportsUsageInStreaming"`
	StrictField      *bool `key:"supportsStrictMode"`
	StringContent    *bool `key:"requiresStringContent"`
	BareMessages     *bool `key:"strictMessageKeys"`
	NamedResults     *bool `key:"requiresToolResultName"`
	AlternatingRoles *bool `key:"requiresAssistantAfterToolResult"`
	ShortCallIDs     *bool `key:"requiresMistralToolIds"`
	ThinkingAsText   *bool `key:"requiresThinkingAsText"`
	ThinkingRequired *bool `key:"requiresReasoningContentOnAssistantMessages"`
	SessionHeaders   *bool `key:"sendSessionAffinityHeaders"`

	Efforts             []string          `key:"supportedReasoningEfforts"`
	EffortNames         map[string]string `key:"reasoningEffortMap"`
	ThinkingFormat      string            `key:"thinkingFormat" oneof:"openai openrouter deepseek together qwen qwen-chat-template zai"`
	MaxTokensField      string            `key:"maxTokensField" oneof:"max_tokens max_completion_tokens"`
	CacheFormat         string            `key:"cacheControlFormat" oneof:"anthropic"`
	SchemaProfile       string            `key:"toolSchemaProfile"`
	UnsupportedKeywords []string          `key:"unsupportedToolSchemaKeywords"`
	ArgumentsEncoding   string            `key:"toolCallArgumentsEncoding"`
}
