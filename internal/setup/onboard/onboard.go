// Package onboard finds the models that a new user can reach, and writes their
// choice to the config. It adds settings, and changes one only to replace a model that does not work.
package onboard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/edit"
	"github.com/chela-agent/chela/internal/config/tree"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/provider/wire"
)

// Ollama is the provider that needs no key.
const Ollama = "ollama"

// Suggested returns a provider's current model that suits an assistant at a moderate price, or "" if that depends on the account.
func Suggested(name string) string {
	return map[string]string{
		"anthropic": "claude-sonnet-5-5", "openai": "gpt-6.2-sol", "google": "gemini-4-hydrogen", "deepseek": "deepseek-flash",
		"xai": "grok-4.7", "moonshot": "kimi-k3.1-pro", "zai": "glm-5.4", "minimax": "MiniMax-M3", "mistral": "mistral-large-4",
		"openrouter": "anthropic/claude-sonnet-5.5", "vercel-ai-gateway": "anthropic/claude-sonnet-5.5",
		"amazon-bedrock": "global.anthropic.claude-sonnet-5-5", "together": "zai-org/GLM-5.3",
		"groq": "openai/gpt-oss-120b", "cerebras": "gpt-oss-120b",
	}[name]
}

// SuggestedOf returns the model to suggest among those that a ChatGPT plan offers, which may be unknown.
func SuggestedOf(offered []string) string {
	usual := Suggested("openai")
	if len(offered) == 0 || slices.Contains(offered, usual) {
		return usual
	}
	return offered[0]
}

// An Offer is a provider that can be used with no more than what is on this machine.
type Offer struct {
	Provider string `json:"provider"`
	Model    string `json:"model,omitempty"` // "" if the user has to name one
	Source   string `json:"source"`          // where the key or the server is, and never the key
}

// Find lists a ChatGPT plan that is signed in, the providers with a key, and then Ollama's models.
// The notes say why something else that was found cannot be used.
func Find(ctx context.Context, catalog *models.Catalog, agent config.Agent) (offers []Offer, notes []string) {
	cfg := catalog.Config
	if _, err := catalog.ChatGPT().Who(); err == nil {
		offered, _ := catalog.ChatGPT().Models(ctx, catalog.ChatGPTAddress(provider.ChatGPT)) // Without a list, the usual one is offered.
		offers = append(offers, Offer{provider.ChatGPT, SuggestedOf(offered), "your ChatGPT sign-in"})
	}
	for _, name := range provider.Names() {
		key, err := cfg.Credentials.Find(agent, name, catalog.Now(), provider.KeyVariables(name)...)
		switch {
		case err != nil || name == Ollama:
		case !key.OfPlan:
			offers = append(offers, Offer{name, Suggested(name), "the key in " + key.Source})
		case name == "anthropic":
			notes = append(notes, "The token in "+key.Source+" is not offered: "+wire.ClaudePlanTerms+".")
		}
	}
	variable := cfg.Env.Get("OLLAMA_HOST")
	base := ollamaURL(variable)
	local, err := ollamaModels(ctx, base)
	for _, model := range local {
		offers = append(offers, Offer{Ollama, model, "Ollama at " + base})
	}
	switch {
	case err != nil && variable != "":
		notes = append(notes, fmt.Sprintf("OLLAMA_HOST is set, but no Ollama answers at %s (%v).", base, err))
	case err == nil && len(local) == 0:
		notes = append(notes, "Ollama runs at "+base+", but has no model that can call tools; `ollama pull qwen3` gets one.")
	}
	return offers, notes
}

// A Choice is what to add to the config. What is zero is left out.
type Choice struct {
	Model         config.ModelRef
	IsNewModel    bool // Model becomes the default. Otherwise it only names the provider that the other fields are for.
	Key           string
	BaseURL       string
	ContextWindow int
	Workspace     string
	Zone          string // an IANA name
	// Replaces lets the model's settings take the place of those that are there.
	Replaces bool
}

// ForOllama fills in what Ollama's own variables say.
func (c *Choice) ForOllama(cfg *config.Config) {
	host := cfg.Env.Get("OLLAMA_HOST")
	if host != "" && !cfg.Models.Providers[Ollama].BaseURL.IsSet() {
		c.BaseURL = cmp.Or(c.BaseURL, ollamaURL(host)+"/v1")
	}
	length, _ := strconv.Atoi(cfg.Env.Get("OLLAMA_CONTEXT_LENGTH")) // If it is unset, it is zero.
	c.ContextWindow = cmp.Or(c.ContextWindow, max(length, 0))
}

// CheckKey refuses what cannot be a key, without quoting it.
func CheckKey(key string) error {
	if key == "" {
		return errors.New("the key is empty")
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII || strings.ContainsRune(`"'`, r) }) {
		return errors.New("that is no key: it holds a space, a quote or a character beyond ASCII; copy the key alone")
	}
	return nil
}

// CheckAddress refuses what cannot be a server's address.
func CheckAddress(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("an address starts with http:// or https://")
	}
	return nil
}

// Save adds the choice in one edit, and returns the keys that it set. If any has another
// value already, it writes nothing, unless [Choice.Replaces] is set.
func (c Choice) Save(ctx context.Context, host config.Host) (added []string, err error) {
	if len(c.settings()) == 0 {
		return nil, nil
	}
	_, err = edit.Change(ctx, host, func(doc *json5.Value) error {
		for _, s := range c.makeRoom(doc) {
			old := s.path.In(doc)
			switch {
			case old == nil, c.Replaces:
				if err := s.path.Set(doc, s.value); err != nil {
					return err
				}
				added = append(added, s.path.String())
			case !json5.Equal(old, s.value):
				return fmt.Errorf("%s is set already, so nothing was written; `chela config set` changes it", s.path)
			}
		}
		return nil
	})
	return added, err
}

// makeRoom returns the settings to write. For a choice that replaces another, it keeps the provider's other models, and
// removes a key that would otherwise be sent to a new address.
func (c Choice) makeRoom(doc *json5.Value) []setting {
	all := c.settings()
	if !c.Replaces {
		return all
	}
	if model := (tree.Path{"agents", "defaults", "model"}); model.In(doc) != nil && model.In(doc).Kind == json5.String {
		model.Unset(doc)
	}
	server := tree.Path{"models", "providers", c.Model.Provider}
	if old := server.Child("baseUrl").In(doc); old != nil && c.BaseURL != "" && old.Text != c.BaseURL {
		server.Child("apiKey").Unset(doc)
	}
	listed := server.Child("models").In(doc)
	if c.ContextWindow == 0 || listed == nil {
		return all
	}
	last := &all[len(all)-1] // the list with the model's one entry
	entry := last.value.Items[0]
	i := slices.IndexFunc(listed.Items, func(item *json5.Value) bool {
		id := tree.Path{"id"}.In(item)
		return id != nil && id.Text == c.Model.ID
	})
	if i < 0 {
		*last = setting{last.path.Child(strconv.Itoa(len(listed.Items))), entry}
	} else {
		*last = setting{last.path.Child(strconv.Itoa(i)).Child("contextWindow"), tree.Path{"contextWindow"}.In(entry)}
	}
	return all
}

type setting struct {
	path  tree.Path
	value *json5.Value
}

func (c Choice) settings() (all []setting) {
	add := func(value string, path ...string) {
		if value != "" {
			all = append(all, setting{path, text(value)})
		}
	}
	if c.IsNewModel {
		add(c.Model.String(), "agents", "defaults", "model", "primary")
	}
	add(c.Workspace, "agents", "defaults", "workspace")
	add(c.Zone, "agents", "defaults", "userTimezone")
	add(c.BaseURL, "models", "providers", c.Model.Provider, "baseUrl")
	add(c.Key, "models", "providers", c.Model.Provider, "apiKey")
	if c.ContextWindow > 0 {
		quoted, _ := json.Marshal(c.Model.ID)
		list, _ := json5.Parse(fmt.Sprintf("[{id: %s, contextWindow: %d}]", quoted, c.ContextWindow)) // It always parses.
		all = append(all, setting{tree.Path{"models", "providers", c.Model.Provider, "models"}, list})
	}
	return all
}

func text(s string) *json5.Value { return &json5.Value{Kind: json5.String, Text: s} }
