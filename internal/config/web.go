package config

// Web holds the settings of the web tools.
type Web struct {
	Fetch Part[WebFetch] `key:"tools.web.fetch"`
	// Search has two places, because later versions of OpenClaw keep the key with a plug-in.
	Search Part[WebSearch] `key:"plugins.entries.brave.config.webSearch tools.web.search"`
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
	APIKey         Text   `key:"apiKey,secret"`
	BaseURL        string `key:"baseUrl"`
	MaxResults     int    `key:"maxResults"`
	TimeoutSeconds int    `key:"timeoutSeconds"`
}
