package models

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/chatgpt"
)

// ChatGPT returns the ChatGPT sign-in of the config's state folder, which may be signed out.
func (c *Catalog) ChatGPT() chatgpt.Account {
	dir := filepath.Join(c.Config.StateDir, config.SignInsDir)
	return chatgpt.Account{Dir: dir, Issuer: c.Config.Env.Get(chatgpt.IssuerVariable), Now: c.Now}
}

// ChatGPTAddress returns the address to which a provider's requests go if the plan pays for them, or "" for OpenAI's API.
func (c *Catalog) ChatGPTAddress(name string) string {
	baseURL, _ := c.Config.Models.Providers[name].BaseURL.Value() // Connect reports an address that cannot be resolved.
	if provider.IsOpenAIs(baseURL) {
		return ""
	}
	return baseURL
}

// paysWithChatGPT reports whether an agent's calls to a provider use the sign-in. At OpenAI, those to openai-codex
// always do, and those to openai do if there is no key. Only openai-codex takes the sign-in to a server of the user's own.
func (c *Catalog) paysWithChatGPT(agent config.Agent, name string) bool {
	switch {
	case name == provider.ChatGPT && c.ChatGPTAddress(name) == "":
		return true
	case name != provider.ChatGPT && (name != "openai" || c.ChatGPTAddress(name) != ""):
		return false
	}
	if _, err := c.ChatGPT().Who(); err != nil {
		return false
	}
	key, err := c.findKey(agent, name)
	return key.OfPlan || errors.Is(err, config.ErrNoCredential)
}

// settleSignIn completes a model's endpoint, given the error of looking for its key.
func (c *Catalog) settleSignIn(agent config.Agent, m Model, endpoint *provider.Endpoint, keyErr error) error {
	lacksKey := errors.Is(keyErr, config.ErrNoCredential)
	switch {
	case keyErr != nil && !lacksKey:
		return keyErr
	case m.OnChatGPT:
		endpoint.BaseURL, endpoint.Auth = c.ChatGPTAddress(m.Provider), c.ChatGPT()
		_, err := c.ChatGPT().Who()
		return err
	case lacksKey && m.Provider == "openai":
		return fmt.Errorf("%w, or run `chela login openai`", keyErr)
	case m.Provider == "openai" && c.ForeignToken(agent, m) != "":
		return fmt.Errorf("the token from %s is another program's sign-in; set OPENAI_API_KEY, or run `chela login openai`",
			c.ForeignToken(agent, m))
	}
	return keyErr
}
