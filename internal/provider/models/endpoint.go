package models

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
)

// Connect is the first point at which a key, or any other secret, is needed.
func (c *Catalog) Connect(agent config.Agent, m Model) (Client, error) {
	if m.Unsupported != nil {
		return nil, m.Unsupported
	}
	endpoint, err := c.endpointOf(agent, m)
	if err != nil {
		return nil, err
	}
	return c.Open(m.Model, endpoint)
}

// Check returns what would stop a call to a model before it is sent, such as a missing key.
func (c *Catalog) Check(agent config.Agent, ref config.ModelRef) error {
	_, err := c.Connect(agent, c.Lookup(agent, ref))
	return err
}

func (c *Catalog) endpointOf(agent config.Agent, m Model) (provider.Endpoint, error) {
	configured := c.Config.Models.Providers[m.Provider]
	configured.API = m.api
	endpoint, err := c.Endpoint(agent, m.Provider, configured)
	endpoint.Options, endpoint.Quirks = c.requestOptions(m), &c.quirks
	err = c.settleSignIn(agent, m, &endpoint, err)
	return endpoint, err
}

// address returns a provider's base URL, or "" for the built-in one.
func (c *Catalog) address(name string, configured config.Provider) (string, error) {
	baseURL, err := configured.BaseURL.Value()
	return cmp.Or(baseURL, provider.AddressFromVariables(name, c.Config.Env.Get)), err
}

// Endpoint resolves a provider's settings. If only the key is missing, the rest is still returned.
func (c *Catalog) Endpoint(agent config.Agent, name string, configured config.Provider) (endpoint provider.Endpoint, err error) {
	endpoint = provider.Endpoint{API: configured.API, Headers: map[string]string{}}
	endpoint.BaseURL, err = c.address(name, configured)
	if err != nil {
		return endpoint, err
	}
	for header, value := range configured.Headers {
		endpoint.Headers[header], err = value.Value()
		if err != nil {
			return endpoint, err
		}
	}
	key, err := c.findKey(agent, name)
	if err != nil && (!errors.Is(err, config.ErrNoCredential) || provider.NeedsKey(name, endpoint.BaseURL)) {
		return endpoint, err
	}
	if key.Secret != "" {
		endpoint.Auth = provider.StaticKey{Token: key.Secret, Source: key.Source, Bearer: key.Bearer || configured.AuthHeader}
	}
	return endpoint, nil
}

func (c *Catalog) findKey(agent config.Agent, name string) (config.Credential, error) {
	return c.Config.Credentials.Find(agent, name, c.Now(), provider.KeyVariables(name)...)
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
	key, err := c.findKey(agent, name)
	if key.OfPlan {
		endpoint.Auth = nil
		return endpoint, fmt.Errorf("%w: the token from %s is a plan's sign-in, which does not pay for this", config.ErrNoCredential, key.Source)
	}
	return endpoint, err
}
