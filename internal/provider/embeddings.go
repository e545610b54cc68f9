package provider

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/chela-agent/chela/llm"
)

// Embeddings returns where, and with which headers, to ask a provider for embeddings in OpenAI's format.
func Embeddings(provider string, e Endpoint) (*url.URL, http.Header, error) {
	if e.API != googleAPI && e.API != ollamaAPI {
		e.API = string(llm.OpenAICompletions)
	}
	e.BaseURL = strings.TrimSuffix(strings.TrimRight(e.BaseURL, "/"), "/embeddings")
	t, err := target(llm.Model{Provider: provider}, e)
	if err != nil {
		return nil, nil, err
	}
	t.URL.Path = strings.TrimSuffix(t.URL.Path, "/chat/completions") + "/embeddings"
	return t.URL, t.Header, nil
}
