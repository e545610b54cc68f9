package provider

import (
	"context"

	"github.com/chela-agent/chela/internal/provider/ollama"
	"github.com/chela-agent/chela/llm"
)

// The windows of an Ollama model of which nothing is known.
const (
	// OllamaWindow holds a full workspace and a long conversation, and its cache fits beside a small model in a laptop's memory.
	OllamaWindow      = 32_768
	OllamaCloudWindow = defaultWindow
	// OllamaChatWindow is the server's smallest default. Its Chat Completions take no other, and drop what is beyond it in silence.
	OllamaChatWindow = 4096
)

// OllamaDetails is what an Ollama server says of a model.
type OllamaDetails = ollama.Details

// ShowOllama asks the server about a model whose wire format is [llm.Ollama]. It gives up after a few seconds.
func ShowOllama(ctx context.Context, m llm.Model, e Endpoint) (OllamaDetails, error) {
	t, err := target(m, e)
	if err != nil {
		return OllamaDetails{}, err
	}
	return ollama.Show(ctx, t)
}

// IsOllamaCloud reports whether a model of an Ollama runs at ollama.com.
func IsOllamaCloud(id, baseURL string) bool { return ollama.IsCloud(id, baseURL) }
