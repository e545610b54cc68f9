package doctor

import (
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/gateway/webhook"
)

// webhooks reports the settings that make the gateway refuse a webhook. A wrong value is left to [configChecker.keys].
func (c *configChecker) webhooks() {
	settings, err := c.cfg.Webhooks.Get()
	if err != nil || !settings.Enabled {
		return
	}
	if err := httpapi.CheckWebhooks(c.cfg); err != nil {
		c.add(Broken, "webhooks", "every request is refused: "+err.Error(), "correct that setting, as `chela docs webhooks` shows")
	}
	for _, fault := range webhook.MappingFaults(c.cfg) {
		c.add(Broken, "hooks.mappings", fault.Error()+", so its requests are refused", "correct it, as `chela docs webhooks` shows")
	}
}
