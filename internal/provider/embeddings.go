package provider

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// maxEmbeddingsBytes is several times the largest batch of the widest vectors.
const maxEmbeddingsBytes = 64 << 20

// Embeddings is a client for a server that speaks OpenAI's embeddings format.
type Embeddings struct{ target wire.Target }

// OpenEmbeddings returns a client for a provider's embeddings, without connecting.
func OpenEmbeddings(provider string, e Endpoint) (*Embeddings, error) {
	e.BaseURL = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(e.BaseURL), "/"), "/embeddings")
	e.BaseURL = cmp.Or(e.BaseURL, builtinNamed(provider).baseURL)
	if e.BaseURL == "" {
		return nil, noAddressError(provider)
	}
	t, err := targetAt(serverOf(provider, e), llm.Model{Provider: provider, API: llm.OpenAICompletions}, e)
	if err != nil {
		return nil, err
	}
	t.URL.Path = strings.TrimSuffix(t.URL.Path, "/chat/completions") + "/embeddings"
	return &Embeddings{t}, nil
}

// Host returns the server's host and port.
func (e *Embeddings) Host() string { return e.target.URL.Host }

// Post sends a request's JSON and returns the reply's. mask hides the caller's own secrets in what a failing server says.
func (e *Embeddings) Post(ctx context.Context, body []byte, mask func(string) string) ([]byte, error) {
	// A bare transport follows no redirect, so the text goes only where the config says.
	res, explainer, err := e.target.Post(ctx, http.DefaultTransport.RoundTrip, body)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(res.Body, maxEmbeddingsBytes))
	if err == nil && res.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d: %.200s", res.StatusCode, explainer.Redact(mask(wire.ParseFault(reply).Error())))
	}
	return reply, err
}
