package provider

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// callURL returns the address to post to. A base URL may stop at the host, at
// the version or at the call itself, with or without a slash.
func callURL(m llm.Model, baseURL string, service wire.Service) (*url.URL, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// Not quoted: it may hold a password.
		return nil, fmt.Errorf("models.providers.%s.baseUrl is not a web address; write it like http://127.0.0.1:8080/v1", m.Provider)
	}
	call := "/chat/completions"
	switch m.API {
	case llm.AnthropicMessages:
		call = "/messages"
	case llm.OpenAIResponses:
		call = "/responses"
	}
	path := strings.TrimRight(u.Path, "/")
	if !strings.HasSuffix(path, call) {
		path = versioned(path, m.API, service) + call
	}
	u.Path, u.RawPath = path, ""
	return u, nil
}

func versioned(path string, api llm.API, service wire.Service) string {
	switch {
	case service == wire.Ollama:
		return strings.TrimSuffix(strings.TrimSuffix(path, "/v1"), "/api") + "/v1"
	case service == wire.OpenRouter && path == "":
		return "/api/v1"
	case api == llm.AnthropicMessages || service == wire.OpenRouter:
		return strings.TrimSuffix(path, "/v1") + "/v1"
	case service == wire.Google:
		for _, suffix := range []string{"/openai", "/v1beta", "/v1"} {
			path = strings.TrimSuffix(path, suffix)
		}
		return path + "/v1beta/openai"
	case path == "":
		return "/v1"
	}
	return path
}
