package provider

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// azureVersion is the latest stable version of the API that Azure serves under a deployment's path.
const azureVersion = "2024-10-21"

// callURL returns the address to post to. A base URL may stop at the host, at
// the version or at the call itself, with or without a slash.
func callURL(m llm.Model, baseURL string, server builtin) (*url.URL, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// Not quoted: it may hold a password.
		return nil, fmt.Errorf("models.providers.%s.baseUrl is not a web address; write it like http://127.0.0.1:8080/v1", m.Provider)
	}
	path := strings.TrimRight(u.Path, "/")
	u.RawPath = ""
	switch m.API {
	case llm.Ollama:
		u.Path = trimSuffixes(path, "/chat/completions", "/chat", "/v1", "/api") + "/api/chat"
	case llm.GoogleGenerativeAI:
		u.Path = geminiPath(trimSuffixes(path, "/chat/completions", "/openai", "/models"), m.ID)
		setQuery(u, "alt", "sse")
	case llm.BedrockConverse: // An id may be an ARN, which holds a slash.
		u.Path = path + "/model/" + m.ID + "/converse-stream"
		u.RawPath = path + "/model/" + url.PathEscape(m.ID) + "/converse-stream"
	default:
		call := map[llm.API]string{llm.AnthropicMessages: "/messages", llm.OpenAIResponses: "/responses"}[m.API]
		call = cmp.Or(call, "/chat/completions")
		if !strings.HasSuffix(path, call) {
			path = versioned(path, m.API, server) + call
		}
		u.Path = path
	}
	if server.service == wire.Azure && strings.Contains(u.Path, "/deployments/") {
		setQuery(u, "api-version", azureVersion)
	}
	return u, nil
}

func versioned(path string, api llm.API, server builtin) string {
	switch service := server.service; {
	case service == wire.Ollama:
		return trimSuffixes(path, "/v1", "/api") + "/v1"
	case service == wire.OpenRouter && path == "":
		return "/api/v1"
	case server.name == mantleName && api == llm.AnthropicMessages:
		return trimSuffixes(path, "/v1", "/anthropic") + "/anthropic/v1"
	case api == llm.AnthropicMessages || service == wire.OpenRouter:
		return trimSuffixes(path, "/v1") + "/v1"
	case service == wire.Google:
		return trimSuffixes(path, "/openai", "/v1beta", "/v1") + "/v1beta/openai"
	case service == wire.Azure && (path == "" || path == "/openai"):
		return "/openai/v1"
	case service == wire.Azure && api == llm.OpenAIResponses && strings.Contains(path, "/deployments/"):
		resource, _, _ := strings.Cut(path, "/deployments/") // Responses is not served under a deployment.
		return resource + "/v1"
	case path == "":
		return "/v1"
	}
	return path
}

// geminiPath replaces version 1 by the beta, since only that has all the fields that are sent.
func geminiPath(base, id string) string {
	if !strings.HasSuffix(base, "/v1alpha") {
		base = trimSuffixes(base, "/v1beta", "/v1") + "/v1beta"
	}
	if !strings.HasPrefix(id, "tunedModels/") {
		id = "models/" + strings.TrimPrefix(id, "models/")
	}
	return base + "/" + id + ":streamGenerateContent"
}

// trimSuffixes removes each suffix in turn.
func trimSuffixes(path string, suffixes ...string) string {
	for _, suffix := range suffixes {
		path = strings.TrimSuffix(path, suffix)
	}
	return path
}

// setQuery gives u a parameter that it lacks.
func setQuery(u *url.URL, name, value string) {
	if query := u.Query(); !query.Has(name) {
		query.Set(name, value)
		u.RawQuery = query.Encode()
	}
}
