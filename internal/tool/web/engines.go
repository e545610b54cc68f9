package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/web/search"
	"github.com/chela-agent/chela/llm"
)

// engineName returns the one that the config names or has set up, and otherwise DuckDuckGo. A model's key alone chooses no billed search.
func engineName(cfg *config.Config) string {
	brave, braveErr := cfg.Web.Engine("brave")
	searx := cfg.Web.Engines.SearXNG
	switch named := cfg.Web.Search.Value.Provider; {
	case named != "":
		return strings.ToLower(named)
	case brave.APIKey.IsSet() || braveErr != nil || cfg.Env.Get("BRAVE_API_KEY") != "":
		return "brave"
	case searx.Value.BaseURL.IsSet() || searx.Err != nil || cfg.Env.Get("SEARXNG_BASE_URL") != "":
		return "searxng"
	}
	return "duckduckgo"
}

func (s Source) engine(run *tool.Run) (search.Engine, error) {
	env, name := run.Config.Env, engineName(run.Config)
	settings, err := run.Config.Web.Engine(name)
	key, keyErr := settings.APIKey.Value()
	address, addressErr := settings.BaseURL.Value()
	if err := errors.Join(err, keyErr, addressErr); err != nil {
		return nil, err
	}
	server := search.Server{BaseURL: address, Key: key}
	switch name {
	case "duckduckgo":
		return search.DuckDuckGo{Server: server, Region: settings.Region, SafeSearch: settings.SafeSearch}, nil
	case "brave":
		server.Key = cmp.Or(key, env.Get("BRAVE_API_KEY"))
		if server.Key == "" {
			return nil, fmt.Errorf("there is no key for Brave; set BRAVE_API_KEY in %s, or tools.web.search.provider to duckduckgo", env.File())
		}
		return search.Brave{Server: server}, nil
	case "searxng":
		server.BaseURL = cmp.Or(address, env.Get("SEARXNG_BASE_URL"))
		if server.BaseURL == "" {
			return nil, errors.New("SearXNG has no address; set tools.web.search.baseUrl")
		}
		return search.SearXNG{Server: server, Categories: settings.Categories, Language: settings.Language}, nil
	}
	return s.billedEngine(run, name, server, settings.Model)
}

func (s Source) billedEngine(run *tool.Run, name string, server search.Server, model string) (search.Engine, error) {
	if name == "perplexity" {
		server.Key = cmp.Or(server.Key, run.Config.Env.Get("PERPLEXITY_API_KEY"))
		// OpenRouter sells Perplexity's models too. Its key goes to no other address.
		atOpenRouter := server.BaseURL == "" || strings.HasPrefix(server.BaseURL, "https://openrouter.ai/")
		if server.Key == "" && atOpenRouter || strings.HasPrefix(server.Key, "sk-or-") {
			name = "openrouter"
		}
	}
	provider, known := search.FindProvider(name)
	if !known {
		return nil, fmt.Errorf("tools.web.search.provider is %q, which is not supported; "+
			"use duckduckgo, searxng, brave, anthropic, openai, gemini, grok or perplexity", name)
	}
	model = cmp.Or(model, provider.Model)
	if name == "perplexity" {
		model = strings.TrimPrefix(model, "perplexity/")
	}
	return billed{search.Hosted{Server: server, Provider: provider, Model: model}, s.Models, run}, nil
}

// billed is a provider's own search. It finds the key when it is used, and adds each search to the agent's spending.
type billed struct {
	hosted  search.Hosted
	catalog *models.Catalog
	run     *tool.Run
}

func (b billed) Search(ctx context.Context, q search.Query) (search.Found, error) {
	if b.hosted.Key == "" {
		if err := b.useProvidersKey(ctx); err != nil {
			return search.Found{}, err
		}
	}
	found, err := b.hosted.Search(ctx, q)
	if found.Usage == (llm.Usage{}) && found.Fee == 0 {
		return found, err
	}
	model := b.catalog.Describe(b.run.Agent, config.ModelRef{Provider: b.hosted.Provider.Name, ID: b.hosted.Model})
	cost := found.Fee
	if ofTokens := model.Cost(llm.Response{Usage: found.Usage}); ofTokens != nil {
		cost += *ofTokens
	}
	return found, errors.Join(err, b.run.Turn.Charge(ctx, store.Call{Purpose: store.Search, Usage: found.Usage, Cost: &cost}))
}

// useProvidersKey takes the key, and any address, with which the provider's models are called.
func (b *billed) useProvidersKey(ctx context.Context) error {
	name := b.hosted.Provider.Name
	endpoint, err := b.catalog.KeyedEndpoint(b.run.Agent, name, models.Overrides{})
	if err != nil {
		return err
	}
	b.hosted.BaseURL, b.hosted.Header = cmp.Or(b.hosted.BaseURL, endpoint.BaseURL), http.Header{}
	for header, value := range endpoint.Headers {
		b.hosted.Header.Set(header, value)
	}
	b.hosted.Key, err = endpoint.Token(ctx)
	return err
}
