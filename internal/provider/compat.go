package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// Compat is OpenClaw's compat block, which says where a model's server departs from its wire format.
// What is set overrides all that chela knows or assumes.
type Compat struct {
	Tools            *bool
	Store            *bool
	CacheKey         *bool
	DeveloperRole    *bool
	Instructions     *bool
	Effort           *bool
	Temperature      *bool
	StreamUsage      *bool
	StrictField      *bool
	StringContent    *bool
	BareMessages     *bool
	NamedResults     *bool
	AlternatingRoles *bool
	ShortCallIDs     *bool
	ThinkingAsText   *bool
	ThinkingRequired *bool
	SessionHeaders   *bool

	Efforts             []string          // the server's words for the levels that it takes
	EffortNames         map[string]string // the server's word for a level
	ThinkingFormat      string
	MaxTokensField      string
	CacheFormat         string
	SchemaProfile       string
	UnsupportedKeywords []string
	ArgumentsEncoding   string
}

// notInGeminiSchemas are the keywords that a server which translates schemas into Gemini's subset of OpenAPI may reject.
const notInGeminiSchemas = "$schema $id additionalProperties patternProperties propertyNames examples format pattern " +
	"minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf " +
	"minItems maxItems uniqueItems minProperties maxProperties"

func (c Compat) apply(t *wire.Target) {
	for trait, flag := range map[wire.Trait]*bool{
		wire.CacheKey: c.CacheKey, wire.DeveloperRole: c.DeveloperRole, wire.Instructions: c.Instructions,
		wire.StrictField: c.StrictField, wire.StringContent: c.StringContent, wire.BareMessages: c.BareMessages,
		wire.NamedResults: c.NamedResults, wire.AlternatingRoles: c.AlternatingRoles, wire.ShortCallIDs: c.ShortCallIDs,
		wire.ThinkingAsText: c.ThinkingAsText, wire.ThinkingRequired: c.ThinkingRequired, wire.SessionHeaders: c.SessionHeaders,

		wire.NoStore: not(c.Store), wire.NoEffort: not(c.Effort),
		wire.FixedTemperature: not(c.Temperature), wire.NoStreamUsage: not(c.StreamUsage),
	} {
		if flag != nil {
			setTrait(t, trait, *flag)
		}
	}
	if c.MaxTokensField != "" {
		setTrait(t, wire.CompletionTokens, c.MaxTokensField == "max_completion_tokens")
	}
	if c.CacheFormat == "anthropic" {
		t.Traits |= wire.CacheMarks
	}
	if c.ArgumentsEncoding == "html-entities" {
		t.Traits |= wire.EscapedArguments
	}
	t.UnsupportedKeywords = c.UnsupportedKeywords
	switch c.SchemaProfile {
	case "llamacpp":
		t.Traits |= wire.PlainSchemas
	case "gemini":
		t.UnsupportedKeywords = append(strings.Fields(notInGeminiSchemas), c.UnsupportedKeywords...)
	}
	if t.Model.Reasoning {
		c.applyThinking(t)
	}
}

func (c Compat) applyThinking(t *wire.Target) {
	t.ThinkingFormat = cmp.Or(wire.ThinkingFormat(c.ThinkingFormat), t.ThinkingFormat)
	switch {
	case len(c.Efforts) > 0:
		t.Levels = nil
	case c.ThinkingFormat != "" && c.ThinkingFormat != "openai": // Each of the others has a way to say off.
		t.Levels = append([]llm.Thinking{llm.ThinkOff}, orLowToHigh(t.Levels)...)
	case c.Effort != nil && *c.Effort:
		t.Levels = orLowToHigh(t.Levels)
	}
	t.Levels, t.Efforts = slices.Clone(t.Levels), map[llm.Thinking]string{}
	for _, word := range c.Efforts {
		if level, known := levelCalled(word); known {
			t.Levels, t.Efforts[level] = append(t.Levels, level), word
		}
	}
	for name, word := range c.EffortNames {
		if level, known := levelCalled(name); known {
			t.Levels, t.Efforts[level] = append(t.Levels, level), word
		}
	}
	t.Levels = wire.SortLevels(t.Levels)
}

func levelCalled(word string) (llm.Thinking, bool) {
	if strings.EqualFold(word, "none") {
		return llm.ThinkOff, true
	}
	level, err := llm.ParseThinking(word)
	return level, err == nil
}

func orLowToHigh(levels []llm.Thinking) []llm.Thinking {
	if len(levels) == 0 {
		return lowToHigh
	}
	return levels
}

func not(flag *bool) *bool {
	if flag == nil {
		return nil
	}
	return new(!*flag)
}

func setTrait(t *wire.Target, trait wire.Trait, on bool) {
	t.Traits &^= trait
	if on {
		t.Traits |= trait
	}
}
