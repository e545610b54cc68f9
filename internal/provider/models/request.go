package models

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/llm"
)

// DefaultThinking returns the level that the model's params give it, or "".
func (m Model) DefaultThinking() llm.Thinking {
	var word string
	if json.Unmarshal([]byte(m.Params.Thinking), &word) != nil {
		var setting struct{ Type string }
		word = string(m.Params.Thinking)
		if json.Unmarshal([]byte(m.Params.Thinking), &setting) == nil {
			word = setting.Type
		}
	}
	switch word {
	case "false", "disabled":
		return llm.ThinkOff
	case "true", "enabled":
		return llm.ThinkLow
	}
	level, _ := llm.ParseThinking(word)
	return level
}

// requestOptions returns what the config says of the form of a model's requests.
func (c *Catalog) requestOptions(m Model) provider.Options {
	configured := c.Config.Models.Providers[m.Provider]
	entry := configured.Entry(m.ID)
	return provider.Options{
		Compat:         provider.Compat(entry.Compat),
		Extra:          extraFields(m, entry, provider.Deployment(m.Provider, m.ID, c.Config.Env.Get)),
		IdleTimeout:    time.Duration(configured.TimeoutSeconds) * time.Second,
		OwnOutputLimit: m.Params.MaxTokens > 0 || entry.MaxTokens > 0,
		OwnContextSize: m.ownContextSize,
	}
}

// extraFields returns the JSON objects to lay over a request, the last on top. A server is sent only the params of its wire format.
func extraFields(m Model, entry config.Model, deployment string) (objects []json.RawMessage) {
	add := func(fields any) {
		data, _ := json.Marshal(fields) // It holds only strings and JSON that was parsed.
		if string(data) != "{}" {
			objects = append(objects, data)
		}
	}
	if deployment != "" {
		add(map[string]string{"model": deployment})
	}
	switch p := m.Params; m.API {
	case llm.OpenAICompletions:
		fields := chatFields{Sampling: p.Sampling, TemplateArguments: p.TemplateArguments, Routing: entry.Routing}
		if m.Provider == "openrouter" {
			fields.Routing = cmp.Or(p.Routing, entry.Routing)
		}
		if streams := cmp.Or(p.ToolStream, entry.ToolStream); streams != nil {
			fields.ToolStream = *streams
		}
		add(fields)
	case llm.Ollama:
		add(ollamaFields{p.OllamaFields, ollamaOptions{p.Sampling, p.OllamaOptions}})
	}
	if m.Params.ExtraBody != "" {
		add(m.Params.ExtraBody)
	}
	return objects
}

type chatFields struct {
	config.Sampling
	TemplateArguments schema.Object `json:"chat_template_kwargs,omitempty"`
	Routing           schema.JSON   `json:"provider,omitempty"`
	ToolStream        bool          `json:"tool_stream,omitempty"`
}

type ollamaFields struct {
	config.OllamaFields
	Options ollamaOptions `json:"options,omitzero"`
}

type ollamaOptions struct {
	config.Sampling
	config.OllamaOptions
}
