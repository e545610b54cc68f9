package config

// Sections are the settings of the features that can fail alone. Several parts may be read from one object,
// each with its own keys, so that a wrong value switches off no more than what uses it.
type Sections struct {
	Gateway Gateway `key:"."`
	Routing Routing `key:"."`
	Web     Web     `key:"."`
	MCP     MCP     `key:"."`
	Hooks   Hooks   `key:"."`

	// These two are read through [Sections.BrowserSettings].
	Browser       Part[Browser] `key:"browser"`
	BrowserPlugin Part[bool]    `key:"plugins.entries.browser.enabled"`

	// Cron is cron.enabled, which is true unless set. A wrong value makes it false.
	Cron         Part[bool]         `key:"cron.enabled"`
	CronWebhooks Part[CronWebhooks] `key:"cron"`
	// MemoryPlugin is the plug-in that OpenClaw uses for memory.
	MemoryPlugin  Part[MemoryPlugin]  `key:"plugins.slots"`
	Menu          Part[Menu]          `key:"commands"`
	Outsiders     Part[Outsiders]     `key:"tools.outsiders"`
	Replies       Part[Replies]       `key:"agents.defaults"`
	Restart       Part[Restart]       `key:"commands"`
	SessionReset  Part[SessionReset]  `key:"session"`
	SessionAccess Part[SessionAccess] `key:"tools"`
	Speech        Part[Speech]        `key:"tools.media"`
	Update        Part[Update]        `key:"update"`
	Webhooks      Part[Webhooks]      `key:"hooks"`
}

// defaultSections returns the sections of a config that says nothing.
func defaultSections() (s Sections) {
	s.Gateway.ChatCompletions.Value.Enabled = true
	s.Gateway.Concurrency.Value.MaxConcurrent = 16
	s.Routing.ChannelDefaults.Value.HistoryLimit = 50
	s.Web.Fetch.Value = DefaultWebFetch()
	s.Web.Search.Value = WebSearch{Enabled: true, MaxResults: 5, TimeoutSeconds: 30}
	s.Hooks.SessionMemory.Value.Messages = 15
	s.Browser.Value, s.BrowserPlugin.Value = Browser{Enabled: true, Evaluate: true}, true
	s.Cron.Value = true
	s.Speech.Value.Enabled = true
	s.Restart.Value.Allowed = true
	s.Webhooks.Value = Webhooks{MaxBodyBytes: 256 << 10, MaxPerMinute: 60}
	return s
}

// A Switch is an object whose key enabled turns a feature on or off.
type Switch struct {
	Enabled bool `key:"enabled"`
}

// MemoryPlugin is plugins.slots.memory. The name "none" switches memory search off.
type MemoryPlugin struct {
	Name string `key:"memory"`
}

// Restart says whether the assistant may restart the gateway.
type Restart struct {
	Allowed bool `key:"restart"`
}

// Update says where `chela update` gets a new version.
type Update struct {
	Feed   Text `key:"feed,secret"`
	Source Text `key:"source"`
}
