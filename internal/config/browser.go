package config

// BrowserDir is the folder in the state folder that holds the browser's profiles, and so its logins. No tool may reach it.
const BrowserDir = "browser"

// Browser holds the settings of the browser tool.
type Browser struct {
	Enabled bool `key:"enabled"`
	// Evaluate lets the model run scripts of its own in a page.
	Evaluate       bool   `key:"evaluateEnabled"`
	DefaultProfile string `key:"defaultProfile"`
	// BrowserLaunch is for each profile that does not say otherwise.
	BrowserLaunch
	Profiles     map[string]BrowserProfile `key:"profiles"`
	ExtraArgs    []string                  `key:"extraArgs"`
	SnapshotMode string                    `key:"snapshotDefaults.mode" oneof:"efficient"`

	Guard SSRFPolicy `key:"ssrfPolicy"`
	// AllowPrivate is the older name of the same in Guard.
	AllowPrivate bool `key:"ssrfPolicy.allowPrivateNetwork"`
	// OnlyHosts, if there are any, are all that the browser may reach.
	OnlyHosts []string `key:"ssrfPolicy.hostnameAllowlist"`
}

// BrowserLaunch says how a browser is started.
type BrowserLaunch struct {
	Program  Text  `key:"executablePath"`
	Headless *bool `key:"headless"`
	// These two ask for a browser that runs already, which chela cannot hold to its network gate. It then starts none.
	AttachOnly bool `key:"attachOnly"`
	Endpoint   Text `key:"cdpUrl,secret"`
}

// A BrowserProfile is an entry of browser.profiles.
type BrowserProfile struct {
	BrowserLaunch
	Driver string `key:"driver"`
}

// BrowserSettings returns the browser's settings. OpenClaw's switch for its browser plug-in counts too.
func (s Sections) BrowserSettings() (Browser, error) {
	if on, err := s.BrowserPlugin.Get(); err != nil || !on {
		return Browser{}, err
	}
	return s.Browser.Get()
}

// IsOn reports whether a key that a skill requires holds a true value. The browser's two switches are on unless they are set.
func (c *Config) IsOn(key string) bool {
	browser, err := c.BrowserSettings()
	switch key {
	case "browser.enabled":
		return err == nil && browser.Enabled
	case "browser.evaluateEnabled":
		return err == nil && browser.Enabled && browser.Evaluate
	}
	return c.Source.Truthy(key)
}
