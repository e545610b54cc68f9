// Package provider knows the built-in providers and model families, and opens a
// client for a model. It reads no config and no key from the environment.
package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/chela-agent/chela/internal/provider/anthropic"
	"github.com/chela-agent/chela/internal/provider/chatgpt"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// An Endpoint says where and as whom to call a provider. Every field is optional for a built-in one.
type Endpoint struct {
	BaseURL string
	API     string     // OpenClaw's api value, as configured
	Auth    Authorizer // nil sends no credential
	Headers map[string]string
	Options Options
	// Quirks keeps what a client learns of its server for later clients. If it is nil, each learns for itself.
	Quirks *Quirks
}

// Token returns the endpoint's present key or token, or "" if it takes none.
func (e Endpoint) Token(ctx context.Context) (string, error) {
	if e.Auth == nil {
		return "", nil
	}
	credential, err := e.Auth.Credential(ctx)
	return strings.TrimSpace(credential.Token), err
}

// Options is what the config says of the form of one model's requests.
type Options struct {
	Compat Compat
	// Extra holds JSON objects that are merged into each request's body, the last on top.
	Extra []json.RawMessage
	// IdleTimeout is how long the server may send nothing, or zero for the usual time.
	IdleTimeout time.Duration
	// These say that the model's output limit, and the size of its context, are the user's choice and not chela's.
	OwnOutputLimit, OwnContextSize bool
}

func (o Options) apply(t *wire.Target) {
	t.Extra, t.IdleTimeout = o.Extra, o.IdleTimeout
	if o.OwnOutputLimit {
		t.Traits &^= wire.NoOutputLimit
	}
	if !o.OwnContextSize {
		t.Traits |= wire.AnyContextSize
	}
	o.Compat.apply(t)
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

// WireFormat returns the wire format of a model at an endpoint, of which it reads only the address and
// the api. It fails for a provider or an api that chela does not support.
func WireFormat(m llm.Model, e Endpoint) (llm.API, error) {
	switch api := llm.API(e.API); api {
	case llm.AnthropicMessages, llm.OpenAICompletions, llm.OpenAIResponses, llm.GoogleGenerativeAI, llm.Ollama, llm.BedrockConverse:
		return api, nil
	case azureName:
		return llm.OpenAIResponses, nil
	case "":
		if slices.Contains(unsupported, strings.ToLower(m.Provider)) {
			return "", unsupportedError(m.Provider)
		}
		return usualFormat(m, e.BaseURL), nil
	}
	return "", fmt.Errorf("the api %q of provider %s is not supported; use %s, %s, %s, %s, %s, %s or %s", e.API, m.Provider,
		llm.AnthropicMessages, llm.OpenAICompletions, llm.OpenAIResponses, azureName, llm.GoogleGenerativeAI, llm.Ollama, llm.BedrockConverse)
}

// usualFormat returns the wire format where the config names none.
func usualFormat(m llm.Model, baseURL string) llm.API {
	b, address := builtinNamed(m.Provider), strings.TrimRight(strings.TrimSpace(baseURL), "/")
	namesChat := strings.HasSuffix(address, "/chat/completions") || strings.HasSuffix(address, "/openai")
	switch {
	case namesChat && (b.service == wire.Google || b.service == wire.Ollama):
		return llm.OpenAICompletions
	case b.name == mantleName && familyOf(m.ID).traits&wire.Claude != 0:
		return llm.AnthropicMessages
	}
	return cmp.Or(b.api, llm.OpenAICompletions)
}

// IsOllama reports whether the server at an endpoint is an Ollama, whatever wire format it is called in.
func IsOllama(provider string, e Endpoint) bool { return serverOf(provider, e).service == wire.Ollama }

// Open returns a client for m, without connecting. The wire format is e.API, or else m.API.
func Open(m llm.Model, e Endpoint) (Client, error) {
	t, err := target(m, e)
	if err != nil {
		return nil, err
	}
	return newClient(t, e.Quirks), nil
}

func target(m llm.Model, e Endpoint) (wire.Target, error) {
	if _, signedIn := e.Auth.(chatgpt.Account); signedIn {
		return chatGPTTarget(m, e)
	}
	var err error
	m.API, err = WireFormat(m, Endpoint{BaseURL: e.BaseURL, API: cmp.Or(e.API, string(m.API))})
	if err != nil {
		return wire.Target{}, err
	}
	e.BaseURL = cmp.Or(strings.TrimSpace(e.BaseURL), builtinNamed(m.Provider).baseURL)
	if e.BaseURL == "" {
		return wire.Target{}, noAddressError(m.Provider)
	}
	return targetAt(serverOf(m.Provider, e), m, e)
}

// targetAt takes a model whose wire format is settled, and an endpoint that has an address.
func targetAt(server builtin, m llm.Model, e Endpoint) (wire.Target, error) {
	t := wire.Target{Model: m, Service: server.service, Traits: familyOf(m.ID).traits, Auth: e.Auth, KeyHeader: keyHeader(m.API, server)}
	t.BearerIsOAuth = builtinAt(e.BaseURL).name == "anthropic"
	_, t.Successor = Retirement(m)
	if m.Reasoning {
		t.Levels = levels(m, server)
	}
	setDialect(&t, server)
	e.Options.apply(&t)

	var err error
	t.URL, err = callURL(m, e.BaseURL, server)
	if err != nil {
		return t, err
	}
	if key, static := e.Auth.(StaticKey); static {
		// A mistyped key is reported now, before a turn has stored anything.
		if _, err := t.Authorize(Credential(key)); err != nil {
			return t, err
		}
	}
	t.Header, err = header(m, e)
	return t, err
}

// keyHeader returns the header for an API key, or "" for the usual one of the wire format.
func keyHeader(api llm.API, server builtin) string {
	switch {
	case api == llm.GoogleGenerativeAI:
		return "X-Goog-Api-Key"
	case server.service == wire.Azure && api != llm.AnthropicMessages:
		return "Api-Key"
	case server.name == mantleName:
		return "Authorization"
	}
	return ""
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
