package models

import (
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
)

// ForeignToken returns where a model's credential is, if that is a plan's token which was issued to another program
// and is sent to the plan's own service. Otherwise it returns "".
func (c *Catalog) ForeignToken(agent config.Agent, m Model) (source string) {
	key, err := c.findKey(agent, m.Provider)
	if err != nil || !key.OfPlan || m.OnChatGPT || !c.isAtOwnService(m) {
		return ""
	}
	return key.Source
}

// Retirement returns the day on which a model's provider stops serving it, and its successor. Either may be "".
func (c *Catalog) Retirement(m Model) (day, successor string) {
	if !c.isAtOwnService(m) {
		return "", ""
	}
	return provider.Retirement(m.Model)
}

// isAtOwnService reports whether a model is called at its built-in provider, and not at another server under that name.
func (c *Catalog) isAtOwnService(m Model) bool {
	baseURL, err := c.address(m.Provider, c.Config.Models.Providers[m.Provider])
	return err == nil && provider.NeedsKey(m.Provider, baseURL)
}
