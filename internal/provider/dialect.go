package provider

import (
	"strings"

	"github.com/chela-agent/chela/internal/provider/catalog"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

const (
	// mistralModels bring their rules for a history to any host, since those are in their tokenizer and chat template.
	mistralModels = "mistral* open-mistral* mixtral* open-mixtral* codestral* devstral* magistral* ministral* pixtral*"
	// updatingModels write what they say before a call in thinking blocks.
	updatingModels = "claude-opus-5-* claude-sonnet-5-* claude-haiku-5-* claude-fable-* claude-mythos-5*"
)

// A makersSetting is how a model's maker takes a thinking level, where the catalogue has no levels for it.
type makersSetting struct {
	provider string
	names    string // as in a [family]
	levels   []llm.Thinking
	format   wire.ThinkingFormat
}

var offOrOn = []llm.Thinking{llm.ThinkOff, llm.ThinkLow}

// makersSettings is searched in order. Without one, these models think at full effort.
var makersSettings = []makersSetting{
	{"moonshot", "kimi-k2-5 kimi-k2-6", offOrOn, wire.ZAIThinking},
	{"zai", "glm-5-2", []llm.Thinking{"off", "high", "max"}, wire.DeepSeekThinking},
	{"zai", "glm-4-5* glm-4-6* glm-4-7* glm-5 glm-5-1 glm-5-code glm-5-turbo glm-5v*", offOrOn, wire.ZAIThinking},
	{"xai", "grok-3-mini*", []llm.Thinking{"low", "high"}, ""},
	{"minimax", "minimax-m2*", offToHigh, ""},
	{"minimax", "minimax-m3", []llm.Thinking{llm.ThinkAdaptive}, ""}, // Told not to think, it says nothing.
}

// makersSettingOf returns the zero value if there is none.
func makersSettingOf(provider, id string) makersSetting {
	name := catalog.Name(id)
	for _, s := range makersSettings {
		if s.provider == provider && matches(s.names, name) {
			return s
		}
	}
	return makersSetting{}
}

// setDialect gives a target the traits that follow from its server and its model.
func setDialect(t *wire.Target, server builtin) {
	name, chat := catalog.Name(t.Model.ID), t.Model.API == llm.OpenAICompletions
	t.Traits |= server.traits
	t.ThinkingFormat = server.thinking
	if setting := makersSettingOf(server.name, t.Model.ID); setting.format != "" {
		t.ThinkingFormat = setting.format
	}
	if t.Service != wire.OpenAI && t.Service != wire.Azure && t.Service != wire.Compatible {
		t.Traits &^= wire.CompletionTokens // Such a service translates max_tokens itself.
	}
	for trait, applies := range map[wire.Trait]bool{
		wire.StrictField:   t.Model.API == llm.OpenAIResponses,
		wire.DeveloperRole: t.Service == wire.OpenAI && t.Model.Reasoning,
		wire.CacheMarks:    t.Service == wire.OpenRouter && t.Has(wire.Claude),
		wire.Updates:       server.name == "anthropic" && matches(updatingModels, name),
		wire.Adaptive:      strings.HasPrefix(name, "minimax-m3"),
		// Moonshot rejects any temperature but the model's own.
		wire.FixedTemperature:                     t.Service == wire.Moonshot && t.Model.Reasoning,
		wire.ShortCallIDs | wire.AlternatingRoles: chat && matches(mistralModels, name),
	} {
		if applies {
			t.Traits |= trait
		}
	}
}
