package models

import (
	"errors"
	"fmt"
	"maps"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
)

// ForeignToken returns where a model's credential is, if that is a plan's token which was issued to another program
// and is sent to the plan's own service. Otherwise it returns "".
func (c *Catalog) ForeignToken(agent config.Agent, m Model) (source string) {
	key, err := c.Config.Credentials.Find(agent, m.Provider, c.Now(), provider.KeyVariables(m.Provider)...)
	if err != nil || !key.OfPlan || m.OnChatGPT || !c.isAtOwnService(m) {
		return ""
	}
	return key.Source
}

// Overrides are the settings of one use of a provider, which are laid over the provider's own.
type Overrides struct {
	BaseURL config.Text
	Headers map[string]config.Text
}

// KeyedEndpoint is [Catalog.Endpoint] for a call that no plan pays for, such as a transcription, a search or embeddings. It keeps a
// plan's token from the plan's own service.
func (c *Catalog) KeyedEndpoint(agent config.Agent, name string, own Overrides) (provider.Endpoint, error) {
	if name == provider.ChatGPT {
		return provider.Endpoint{}, errors.New("a ChatGPT plan does not pay for this; name the provider openai, and set OPENAI_API_KEY")
	}
	configured, headers := c.Config.Models.Providers[name], map[string]config.Text{}
	maps.Copy(headers, configured.Headers)
	maps.Copy(headers, own.Headers)
	configured.Headers, configured.BaseURL = headers, own.BaseURL.Or(configured.BaseURL)
	endpoint, err := c.Endpoint(agent, name, configured)
	if err != nil || !provider.NeedsKey(name, endpoint.BaseURL) {
		return endpoint, err
	}
	key, err := c.Config.Credentials.Find(agent, name, c.Now(), provider.KeyVariables(name)...)
	if key.OfPlan {
		endpoint.Auth = nil
		return endpoint, fmt.Errorf("%w: the token from %s is a plan's sign-in, which does not pay for this", config.ErrNoCredential, key.Source)
	}
	return endpoint, err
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
