// Package models lays the config over the built-in tables: what a model's name means, what the model can do and costs, and how to reach it.
package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/llm"
)

// A Catalog is the models of one config. It is safe for concurrent use.
type Catalog struct {
	Config *config.Config
	Now    func() time.Time
	// Open is [provider.Open], unless a test scripts the model.
	Open func(llm.Model, provider.Endpoint) (Client, error)
	// ShowOllama is [provider.ShowOllama]. If it is nil, no server is asked about its models.
	ShowOllama func(context.Context, llm.Model, provider.Endpoint) (provider.OllamaDetails, error)

	ollama detailsCache
	quirks provider.Quirks
}

// A Client makes requests to one model.
type Client = provider.Client

// A Renewer is a [Client] that can tell whether it may be sent a renewal.
type Renewer = provider.Renewer

// A Preconnector is a [Client] that can connect ahead of its first request.
type Preconnector = provider.Preconnector

// A Model is one that may answer.
type Model struct {
	llm.Model
	Name   config.ModelRef
	Params config.ModelParams
	// Unsupported is why it cannot be called. Its prompt can still be previewed.
	Unsupported error
	// Warning is what the user should know of it and may not, or "".
	Warning string
	// OnChatGPT says that a ChatGPT plan pays for it.
	OnChatGPT bool

	api            string // as configured
	ownContextSize bool   // see [provider.Options]
}

// Chain returns an agent's models in the order in which they are tried. One that the user picked
// has no fallback: they may have picked it to keep the conversation on their own machine.
func (c *Catalog) Chain(agent config.Agent, picked string) ([]config.ModelRef, error) {
	if picked != "" {
		ref, err := c.Pick(picked)
		return []config.ModelRef{ref}, err
	}
	refs := []config.ModelRef{agent.Model}
	for _, ref := range agent.Fallbacks {
		if !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// Pick resolves a model as a user types it. A stray word is refused, where the
// config would take it for a model of Anthropic's and send the conversation there.
func (c *Catalog) Pick(text string) (config.ModelRef, error) {
	ref, err := c.Config.Models.Resolve(text)
	if err != nil {
		return ref, err
	}
	guessed := ref.ID == text && ref.Provider == "anthropic" && !strings.HasPrefix(text, "claude")
	if guessed || strings.ContainsFunc(ref.String(), unicode.IsSpace) {
		return ref, fmt.Errorf("%.40q is no model or alias; write one as provider/model", text)
	}
	return ref, c.Lookup(config.Agent{}, ref).Unsupported
}

// Describe returns a model as an agent has it. It may ask an Ollama about one of its own, and wait a few seconds for that.
func (c *Catalog) Describe(agent config.Agent, ref config.ModelRef) Model {
	return c.describe(agent, ref, c.askOllama)
}

// Lookup is [Catalog.Describe] without asking any server, for a caller that wants a model's price or how to reach it.
// The window and the capabilities of an Ollama's model are then only those that are assumed.
func (c *Catalog) Lookup(agent config.Agent, ref config.ModelRef) Model {
	return c.describe(agent, ref, func(config.Agent, Model) provider.OllamaDetails { return provider.OllamaDetails{} })
}

func (c *Catalog) describe(agent config.Agent, ref config.ModelRef, detailsOf detailsSource) Model {
	configured := c.Config.Models.Providers[ref.Provider]
	entry := configured.Entry(ref.ID)
	baseURL, _ := c.address(ref.Provider, configured) // Connect reports an address that cannot be resolved.
	server := provider.Endpoint{BaseURL: baseURL, API: entry.API}
	m := Model{Model: provider.Describe(ref.Provider, ref.ID), Name: ref, Params: c.Config.Models.Params(agent, ref), api: entry.API}
	m.API, m.Unsupported = provider.WireFormat(m.Model, server)
	m.OnChatGPT = c.paysWithChatGPT(agent, ref.Provider)
	if m.OnChatGPT {
		m.Model, m.Unsupported = provider.DescribeOnChatGPT(ref.Provider, ref.ID), nil
	}
	m.overlay(entry)
	if provider.IsOllama(ref.Provider, server) {
		m.fitOllama(agent, entry, baseURL, detailsOf)
	}
	if !m.OnChatGPT { // A plan publishes no terms, and offers no choice of them.
		m.Cache = provider.Caching(m.Model, server)
	}
	if agent.ContextTokens > 0 {
		m.ContextWindow = min(m.ContextWindow, agent.ContextTokens)
	}
	return m
}

func (m *Model) overlay(listed config.Model) {
	m.ContextWindow = cmp.Or(listed.Window(), m.ContextWindow)
	m.NoTools = listed.Compat.Tools != nil && !*listed.Compat.Tools
	m.MaxTokens = cmp.Or(listed.MaxTokens, m.MaxTokens)
	if listed.Reasoning != nil {
		m.Reasoning = *listed.Reasoning
	}
	if listed.Input != nil {
		m.Images = slices.Contains(listed.Input, "image")
	}
	if listed.Cost != nil && *listed.Cost != (config.Cost{}) {
		m.Price, m.Step = llm.Price(*listed.Cost), llm.PriceStep{}
	}
}

// Cost returns what a call cost in US dollars, or nil if the price is unknown.
func (m Model) Cost(answer llm.Response) *float64 {
	if answer.Cost != nil {
		return answer.Cost
	}
	u := answer.Usage
	p := m.PriceAt(u.Input())
	if p == (llm.Price{}) {
		return nil
	}
	write := cmp.Or(p.CacheWrite, p.Input)
	cost := float64(u.Fresh)*p.Input + float64(u.Output)*p.Output + float64(u.CacheRead)*cmp.Or(p.CacheRead, p.Input) +
		float64(u.CacheWrite-u.LongWrite)*write + float64(u.LongWrite)*cmp.Or(m.Cache.LongWrite*p.Input, write)
	if answer.Flex {
		cost /= 2
	}
	return new(cost / 1e6)
}
