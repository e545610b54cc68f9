package notes

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/tool"
)

// embedder returns nil unless the config names a provider or a server. An API key that happens to be set is no permission to
// send the notes anywhere.
func (s Source) embedder(run *tool.Run, settings config.MemorySearch) (*memory.Embedder, error) {
	name := strings.ToLower(settings.Provider)
	switch name {
	case "none":
		return nil, nil
	case "local":
		return nil, errors.New(`memorySearch.provider "local" is not supported; serve the model with Ollama or llama.cpp`)
	case "", "auto", "openai-compatible":
		if !settings.Remote.BaseURL.IsSet() {
			return nil, nil
		}
		name = ""
	case "gemini":
		name = "google"
	}
	defaults := embeddingsDefaults(name)
	endpoint, err := s.embeddingsEndpoint(run, name, settings.Remote, defaults)
	if err != nil {
		return nil, err
	}
	server, err := provider.OpenEmbeddings(name, endpoint)
	if err != nil && settings.Remote.BaseURL.IsSet() {
		err = fmt.Errorf("memorySearch.remote: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return &memory.Embedder{Server: server, Model: cmp.Or(settings.Model, defaults.model), Mask: run.Mask}, nil
}

// embeddingsEndpoint lays memorySearch.remote over the provider's own settings.
func (s Source) embeddingsEndpoint(
	run *tool.Run, name string, remote config.Provider, defaults embeddingsService,
) (provider.Endpoint, error) {
	defaultKey := run.Config.Env.Get(defaults.keyVariable)
	endpoint, err := s.Models.KeyedEndpoint(run.Agent, name, models.Overrides{BaseURL: remote.BaseURL, Headers: remote.Headers})
	if remote.APIKey.IsSet() && (err == nil || errors.Is(err, config.ErrNoCredential)) {
		var key string
		key, err = remote.APIKey.Value()
		endpoint.Auth = provider.StaticKey{Token: cmp.Or(key, defaultKey), Source: "memorySearch.remote.apiKey"}
	}
	if endpoint.Auth == nil {
		endpoint.Auth = provider.StaticKey{Token: defaultKey, Source: defaults.keyVariable}
	}
	endpoint.BaseURL = cmp.Or(endpoint.BaseURL, defaults.baseURL)
	return endpoint, err
}

// An embeddingsService has an address and a key variable only if it is no built-in provider of models.
type embeddingsService struct{ model, baseURL, keyVariable string }

func embeddingsDefaults(provider string) embeddingsService {
	switch provider {
	case "google":
		return embeddingsService{model: "gemini-embedding-001"}
	case "ollama":
		return embeddingsService{model: "nomic-embed-text"}
	case "voyage":
		return embeddingsService{"voyage-4-large", "https://api.voyageai.com/v1", "VOYAGE_API_KEY"}
	case "mistral":
		return embeddingsService{model: "mistral-embed"}
	}
	return embeddingsService{model: "text-embedding-3-small"}
}
