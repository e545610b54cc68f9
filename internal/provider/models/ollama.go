package models

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/llm"
)

const (
	// An answer about a model is trusted for a while, since a pull may replace the model. A failure is soon tried again.
	detailsLifetime = 10 * time.Minute
	failureLifetime = 10 * time.Second
)

// A detailsSource returns what is known of an Ollama's model.
type detailsSource func(config.Agent, Model) provider.OllamaDetails

// fitOllama corrects a model by what its server says of it. On Ollama's own API it is run with the window that it gets here.
func (m *Model) fitOllama(agent config.Agent, entry config.Model, baseURL string, detailsOf detailsSource) {
	cloud := provider.IsOllamaCloud(m.ID, baseURL)
	if m.API != llm.Ollama {
		if !cloud && m.Provider == "ollama" {
			m.ContextWindow = cmp.Or(entry.Window(), provider.OllamaChatWindow)
		}
		return
	}
	details := detailsOf(agent, *m)
	chosen := cmp.Or(m.Params.ContextSize, entry.Window())
	m.ownContextSize = chosen > 0 || agent.ContextTokens > 0
	switch {
	case chosen > 0:
		m.ContextWindow = chosen
	case cloud:
		m.ContextWindow = cmp.Or(details.TrainedContext, provider.OllamaCloudWindow)
	default:
		m.ContextWindow = max(provider.OllamaWindow, details.OwnContext)
	}
	if details.TrainedContext > 0 { // The server would lower a greater size in silence.
		m.ContextWindow = min(m.ContextWindow, details.TrainedContext)
	}
	if details.Capabilities == nil { // An old server lists none.
		return
	}
	// The config may switch a capability off, but the server rejects a request for one that the model lacks.
	can := func(capability string) bool { return slices.Contains(details.Capabilities, capability) }
	m.Reasoning = can("thinking") && (entry.Reasoning == nil || m.Reasoning)
	m.Images = can("vision") && (entry.Input == nil || m.Images)
	if !can("tools") && !m.NoTools {
		m.NoTools = true
		m.Warning = m.Ref() + " cannot call tools, so it can only talk; use a model that can, " +
			"or accept that with compat: {supportsTools: false} in its entry in models.providers"
	}
}

func (c *Catalog) askOllama(agent config.Agent, m Model) provider.OllamaDetails {
	return c.ollama.get(m.Name, c.Now, func() (provider.OllamaDetails, error) { return c.showOllama(agent, m) })
}

func (c *Catalog) showOllama(agent config.Agent, m Model) (provider.OllamaDetails, error) {
	if c.ShowOllama == nil {
		return provider.OllamaDetails{}, nil
	}
	endpoint, err := c.endpointOf(agent, m)
	if err != nil {
		return provider.OllamaDetails{}, err
	}
	return c.ShowOllama(context.Background(), m.Model, endpoint)
}

// A detailsCache keeps what servers said of their models. The zero value is empty, and safe for concurrent use.
type detailsCache struct {
	entries sync.Map // of config.ModelRef to *cachedDetails
}

type cachedDetails struct {
	mu      sync.Mutex // held while the server is asked, so that only those who want this model wait
	details provider.OllamaDetails
	expires time.Time
}

// get asks if it has to. While a server does not answer, its last answer stands, so that a conversation keeps its window.
func (c *detailsCache) get(ref config.ModelRef, now func() time.Time, ask func() (provider.OllamaDetails, error)) provider.OllamaDetails {
	stored, _ := c.entries.LoadOrStore(ref, new(cachedDetails))
	entry, _ := stored.(*cachedDetails)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if now().Before(entry.expires) {
		return entry.details
	}
	details, err := ask()
	entry.expires = now().Add(failureLifetime)
	if err == nil {
		entry.details, entry.expires = details, now().Add(detailsLifetime)
	}
	return entry.details
}
