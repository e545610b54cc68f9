// Package provider knows the built-in providers and model families, and opens a
// client for a model. It reads no config and no key from the environment.
package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/provider/anthropic"
	"github.com/chela-agent/chela/internal/provider/openai"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// An Endpoint says where and as whom to call a provider. Every field is optional for a built-in one.
type Endpoint struct {
	BaseURL string
	API     string     // OpenClaw's api value, as configured
	Auth    Authorizer // nil sends no credential
	Headers map[string]string
}

// KeyVariables returns the environment variables that may hold the provider's key, first choice first.
func KeyVariables(provider string) []string { return strings.Fields(builtinNamed(provider).keys) }

// NeedsKey reports whether a call without a key is sure to fail: the provider is
// a hosted one, and baseURL is empty or its usual server.
func NeedsKey(provider, baseURL string) bool {
	b := builtinNamed(provider)
	if baseURL != "" && builtinAt(baseURL).name != b.name {
		return false
	}
	return b.name != "" && b.service != wire.Ollama
}

// WireFormat resolves a configured api value, which may be empty. It fails for
// a provider or an api that chela does not support.
func WireFormat(provider, api string) (llm.API, error) {
	switch format := llm.API(api); format {
	case llm.AnthropicMessages, llm.OpenAICompletions, llm.OpenAIResponses:
		return format, nil
	case googleAPI, ollamaAPI:
		return llm.OpenAICompletions, nil
	case "":
		if slices.Contains(unsupported, strings.ToLower(provider)) {
			return "", unsupportedError(provider)
		}
		return cmp.Or(builtinNamed(provider).api, llm.OpenAICompletions), nil
	}
	return "", fmt.Errorf("the api %q of provider %s is not supported; use %s, %s, %s, %s or %s", api, provider,
		llm.AnthropicMessages, llm.OpenAICompletions, llm.OpenAIResponses, googleAPI, ollamaAPI)
}

// Open returns a client for m, without connecting. The wire format is e.API, or else m.API.
func Open(m llm.Model, e Endpoint) (Client, error) {
	t, err := target(m, e)
	if err != nil {
		return nil, err
	}
	return newClient(t), nil
}

func newClient(t wire.Target) Client { return &client{target: t, adapter: newAdapter(t)} }

func newAdapter(t wire.Target) Client {
	switch t.Model.API {
	case llm.AnthropicMessages:
		return anthropic.Client{Target: t}
	case llm.OpenAIResponses:
		return openai.Responses{Target: t}
	}
	return openai.Chat{Target: t}
}

func target(m llm.Model, e Endpoint) (wire.Target, error) {
	var err error
	m.API, err = WireFormat(m.Provider, cmp.Or(e.API, string(m.API)))
	if err != nil {
		return wire.Target{}, err
	}
	e.BaseURL = cmp.Or(strings.TrimSpace(e.BaseURL), builtinNamed(m.Provider).baseURL)
	if e.BaseURL == "" {
		return wire.Target{}, unsupportedError(m.Provider)
	}
	server, f := serverOf(m.Provider, e), familyOf(m.ID)
	t := wire.Target{Model: m, Service: server.service, Traits: f.traits, Auth: e.Auth}
	t.BearerIsOAuth = builtinAt(e.BaseURL).name == "anthropic"
	if m.Reasoning {
		t.Levels = levels(m, server)
	}
	t.URL, err = callURL(m, e.BaseURL, server.service)
	if err != nil {
		return t, err
	}
	if key, static := e.Auth.(StaticKey); static {
		// A mistyped key is reported now, before a turn has stored anything.
		if _, err := t.With(Credential(key)); err != nil {
			return t, err
		}
	}
	t.Header, err = header(m, e)
	return t, err
}

// header returns the headers that every request has, whatever its credential.
func header(m llm.Model, e Endpoint) (http.Header, error) {
	h := http.Header{}
	if m.API == llm.AnthropicMessages {
		h.Set("Anthropic-Version", anthropic.Version)
	}
	for name, value := range e.Headers {
		value = strings.TrimSpace(value)
		if name == "" || strings.ContainsAny(name, " :") || strings.ContainsFunc(name+value, unicode.IsControl) {
			return nil, fmt.Errorf("the header %q in models.providers.%s.headers has a character that HTTP forbids", name, m.Provider)
		}
		h.Set(name, value)
	}
	return h, nil
}
