package doctor

import (
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool/browser"
)

// checkBrowser reports a config that counts on the browser and cannot have it. Without such a config, the tool itself
// says what is missing when it is first called.
func checkBrowser(c *collector, cfg *config.Config) {
	settings, err := cfg.BrowserSettings()
	if err != nil || !settings.Enabled || cfg.Source.Root.Find("browser") == nil { // An error is among the config's faults.
		return
	}
	if err := browser.Check(cfg); err != nil {
		c.addLoss(Broken, "the browser", err.Error(), "mend that (`chela docs browser`), or run `chela config set browser.enabled false`")
	}
	for _, passedOver := range browser.PassedOver(settings) {
		c.add(Skipped, "the browser", passedOver, "remove the setting (`chela docs browser`)")
	}
}
