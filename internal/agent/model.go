package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/llm"
)

// A model is one that may answer, as the config and the built-in tables describe it.
type model struct {
	llm.Model
	ref    config.ModelRef
	params config.ModelParams
	api    string // as configured
	// unsupported is why it cannot be called. Its prompt can still be previewed.
	unsupported error
}

// Models returns the models to try, in order. One that the user picked, for this
// message or this conversation, has no fallback: they may have picked it to keep
// the conversation on their own machine.
func (s *Session) Models(picked string) ([]config.ModelRef, error) {
	if picked = cmp.Or(picked, s.Conversation.Settings.Model); picked != "" {
		ref, err := s.Pick(picked)
		return []config.ModelRef{ref}, err
	}
	refs := []config.ModelRef{s.Agent.Model}
	for _, ref := range s.Agent.Fallbacks {
		if !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// Pick resolves a model as a user types it. A stray word is refused, where the
// config would take it for a model of Anthropic's and send the conversation there.
func (s *Session) Pick(text string) (config.ModelRef, error) {
	ref, err := s.Config.ResolveModel(text)
	if err != nil {
		return ref, err
	}
	guessed := ref.ID == text && ref.Provider == "anthropic" && !strings.HasPrefix(text, "claude")
	if guessed || strings.ContainsFunc(ref.String(), unicode.IsSpace) {
		return ref, fmt.Errorf("%.40q is no model or alias; write one as provider/model", text)
	}
	return ref, s.describe(ref).unsupported
}

// Thinking returns the level that the conversation's next turn would use.
func (s *Session) Thinking() (llm.Thinking, error) {
	refs, err := s.Models("")
	if err != nil {
		return "", err
	}
	return s.thinking(s.describe(refs[0]), ""), nil
}

// Policy returns the config's rules for the conversation's next turn.
func (s *Session) Policy() (policy.Policy, error) {
	refs, err := s.Models("")
	if err != nil {
		return policy.Policy{}, err
	}
	return policy.New(s.Config, s.Agent, s.Audience, refs[0]), nil
}

func (s *Session) describe(ref config.ModelRef) model {
	configured := s.Config.Providers[ref.Provider]
	m := model{Model: provider.Describe(ref.Provider, ref.ID), ref: ref, params: s.Config.ModelParams(ref), api: configured.API}
	if i := slices.IndexFunc(configured.Models, func(listed config.Model) bool { return listed.ID == ref.ID }); i >= 0 {
		m.overlay(configured.Models[i])
	}
	m.API, m.unsupported = provider.WireFormat(ref.Provider, m.api)
	if s.Agent.ContextTokens > 0 {
		m.ContextWindow = min(m.ContextWindow, s.Agent.ContextTokens)
	}
	return m
}

func (m *model) overlay(listed config.Model) {
	m.api = cmp.Or(listed.API, m.api)
	m.ContextWindow = cmp.Or(listed.ContextWindow, m.ContextWindow)
	m.MaxTokens = cmp.Or(listed.MaxTokens, m.MaxTokens)
	if listed.Reasoning != nil {
		m.Reasoning = *listed.Reasoning
	}
	if listed.Input != nil {
		m.Images = slices.Contains(listed.Input, "image")
	}
	if listed.Cost != nil && *listed.Cost != (config.Cost{}) {
		m.Price = llm.Price(*listed.Cost)
	}
}

// thinking returns the level for a model, given the one asked for with this message.
func (s *Session) thinking(m model, asked llm.Thinking) llm.Thinking {
	if !m.Reasoning {
		return llm.ThinkOff
	}
	return cmp.Or(asked, s.Conversation.Settings.Thinking, llm.Thinking(s.Agent.Thinking), llm.ThinkLow)
}

// connect is the first point at which a key, or any other secret, is needed.
func (s *Session) connect(m model) (llm.Client, error) {
	if m.unsupported != nil {
		return nil, m.unsupported
	}
	configured := s.Config.Providers[m.Provider]
	configured.API = m.api
	endpoint, err := s.endpoint(m.Provider, configured)
	if err != nil {
		return nil, err
	}
	return s.Connect(m.Model, endpoint)
}

// endpoint resolves a provider's settings. If only the key is missing, the rest is still returned.
func (s *Session) endpoint(name string, configured config.Provider) (endpoint provider.Endpoint, err error) {
	endpoint = provider.Endpoint{API: configured.API, Headers: map[string]string{}}
	if endpoint.BaseURL, err = configured.BaseURL.Value(); err != nil {
		return endpoint, err
	}
	for header, value := range configured.Headers {
		if endpoint.Headers[header], err = value.Value(); err != nil {
			return endpoint, err
		}
	}
	key, err := s.Config.Credential(s.Agent, name, s.Now(), provider.KeyVariables(name)...)
	if err != nil && (!errors.Is(err, config.ErrNoCredential) || provider.NeedsKey(name, endpoint.BaseURL)) {
		return endpoint, err
	}
	endpoint.Key, endpoint.KeySource, endpoint.Bearer = key.Secret, key.Source, key.Bearer || configured.AuthHeader
	return endpoint, nil
}

// cost returns what a call cost in US dollars, or nil if the price is unknown.
func (m model) cost(u llm.Usage, longWrite bool) *float64 {
	p := m.Price
	if p == (llm.Price{}) {
		return nil
	}
	write := cmp.Or(p.CacheWrite, p.Input)
	if longWrite {
		write = 2 * p.Input
	}
	return new((float64(u.Fresh)*p.Input + float64(u.CacheRead)*cmp.Or(p.CacheRead, p.Input) + float64(u.CacheWrite)*write + float64(u.Output)*p.Output) / 1e6)
}
