package config

import "cmp"

// Web holds the settings of the web tools.
type Web struct {
	Fetch  Part[WebFetch]  `key:"tools.web.fetch"`
	Search Part[WebSearch] `key:"tools.web.search"`
	// Engines has two places for some, because later versions of OpenClaw keep each engine's settings with its plug-in.
	Engines SearchEngines `key:"."`
}

// WebFetch holds the settings of web_fetch.
type WebFetch struct {
	Enabled bool `key:"enabled"`
	// MaxChars is the most text that one call gives unless it asks for more. MaxCharsCap, if set, holds even then.
	MaxChars       int    `key:"maxChars"`
	MaxCharsCap    int    `key:"maxCharsCap"`
	MaxBytes       int    `key:"maxResponseBytes"`
	MaxRedirects   int    `key:"maxRedirects,zero"`
	TimeoutSeconds int    `key:"timeoutSeconds"`
	UserAgent      string `key:"userAgent"`
	// TrustProxy honours the proxy variables. A proxy looks names up itself, out of the guard's sight.
	TrustProxy bool       `key:"useTrustedEnvProxy"`
	Guard      SSRFPolicy `key:"ssrfPolicy"`
}

// DefaultWebFetch returns the settings of a config that says nothing.
func DefaultWebFetch() WebFetch {
	return WebFetch{
		Enabled: true, MaxChars: 20_000, MaxBytes: 2_000_000, MaxRedirects: 5, TimeoutSeconds: 30,
		UserAgent: "Mozilla/5.0 (compatible; chela)",
	}
}

// An SSRFPolicy says which hosts and addresses web_fetch may reach. The zero value allows only public addresses.
type SSRFPolicy struct {
	AllowPrivate bool `key:"dangerouslyAllowPrivateNetwork"`
	// These two are for proxies that answer DNS queries with made-up addresses.
	AllowBenchmark   bool `key:"allowRfc2544BenchmarkRange"`
	AllowUniqueLocal bool `key:"allowIpv6UniqueLocalRange"`
	// Allowed hosts may have any address. Blocked ones are refused whatever else is set.
	Allowed []string `key:"allowedHostnames"`
	Blocked []string `key:"blockedHostnames"`
}

// WebSearch holds the settings of web_search.
type WebSearch struct {
	Enabled        bool   `key:"enabled"`
	Provider       string `key:"provider"`
	MaxResults     int    `key:"maxResults"`
	TimeoutSeconds int    `key:"timeoutSeconds"`
	// SearchEngine is for whichever engine is in use, but its key is Brave's alone.
	SearchEngine
}

// SearchEngines holds the settings that are for one engine.
type SearchEngines struct {
	Brave      Part[SearchEngine] `key:"plugins.entries.brave.config.webSearch"`
	DuckDuckGo Part[SearchEngine] `key:"plugins.entries.duckduckgo.config.webSearch"`
	SearXNG    Part[SearchEngine] `key:"plugins.entries.searxng.config.webSearch"`
	Gemini     Part[SearchEngine] `key:"plugins.entries.google.config.webSearch tools.web.search.gemini"`
	Grok       Part[SearchEngine] `key:"plugins.entries.xai.config.webSearch tools.web.search.grok"`
	Perplexity Part[SearchEngine] `key:"plugins.entries.perplexity.config.webSearch tools.web.search.perplexity"`
}

// A SearchEngine holds the settings of one engine, which uses only some.
type SearchEngine struct {
	APIKey     Text   `key:"apiKey,secret"`
	BaseURL    Text   `key:"baseUrl"`
	Model      string `key:"model"`
	Region     string `key:"region"`
	SafeSearch string `key:"safeSearch" oneof:"strict moderate off"`
	Categories string `key:"categories"`
	Language   string `key:"language"`
}

// Engine returns the settings of the search engine with a name.
func (w Web) Engine(name string) (SearchEngine, error) {
	own := w.Engines
	e, err := map[string]Part[SearchEngine]{
		"brave": own.Brave, "duckduckgo": own.DuckDuckGo, "searxng": own.SearXNG,
		"gemini": own.Gemini, "google": own.Gemini, "grok": own.Grok, "xai": own.Grok, "perplexity": own.Perplexity,
	}[name].Get()
	c := w.Search.Value.SearchEngine
	if name == "brave" {
		e.APIKey = c.APIKey.Or(e.APIKey)
	}
	e.BaseURL, e.Model, e.Region = c.BaseURL.Or(e.BaseURL), cmp.Or(c.Model, e.Model), cmp.Or(c.Region, e.Region)
	e.SafeSearch, e.Categories = cmp.Or(c.SafeSearch, e.SafeSearch), cmp.Or(c.Categories, e.Categories)
	e.Language = cmp.Or(c.Language, e.Language)
	return e, err
}
