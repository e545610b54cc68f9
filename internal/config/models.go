package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
)

// Provider is an entry of models.providers. What is unset is zero.
type Provider struct {
	BaseURL Text            `key:"baseUrl,secret"`
	APIKey  Text            `key:"apiKey,secret,scalar"` // see [Credentials.Find]
	Headers map[string]Text `key:"headers,secret,scalar"`
	// AuthHeader asks for the key to be sent as "Authorization: Bearer".
	AuthHeader bool    `key:"authHeader"`
	API        string  `key:"api"`
	Models     []Model `key:"models"`
	// TimeoutSeconds is how long its server may send nothing.
	TimeoutSeconds int `key:"timeoutSeconds"`
	// MaxTokens and Params hold for each of the provider's models, as far as nothing else is said of that.
	MaxTokens int         `key:"maxTokens"`
	Params    ModelParams `key:"params"`
}

// Entry returns what the provider's settings say about one of its models, which they need not list.
func (p Provider) Entry(id string) (entry Model) {
	if i := slices.IndexFunc(p.Models, func(m Model) bool { return m.ID == id }); i >= 0 {
		entry = p.Models[i]
	}
	entry.API, entry.MaxTokens = cmp.Or(entry.API, p.API), cmp.Or(entry.MaxTokens, p.MaxTokens)
	return entry
}

// Model is what the config says about one of a provider's models. What is
// unset is nil or zero.
type Model struct {
	ID            string   `key:"id"`
	API           string   `key:"api"`
	Reasoning     *bool    `key:"reasoning"`
	Input         []string `key:"input"` // such as "text" and "image"
	Cost          *Cost    `key:"cost"`
	ContextWindow int      `key:"contextWindow"`
	// ContextTokens is how much of the window to use.
	ContextTokens int         `key:"contextTokens"`
	MaxTokens     int         `key:"maxTokens"`
	Params        ModelParams `key:"params"`
	Compat        Compat      `key:"compat"`
	// These two flags of compat only add a field to a request, as the params of the same names do.
	Routing    schema.JSON `key:"compat.openRouterRouting"`
	ToolStream *bool       `key:"compat.zaiToolStream"`
}

// Window returns the lower of the sizes that the entry gives, or zero if it gives none.
func (m Model) Window() int {
	return min(cmp.Or(m.ContextTokens, m.ContextWindow), cmp.Or(m.ContextWindow, m.ContextTokens))
}

// Cost is in US dollars per million tokens.
type Cost struct {
	Input      float64 `key:"input"`
	Output     float64 `key:"output"`
	CacheRead  float64 `key:"cacheRead"`
	CacheWrite float64 `key:"cacheWrite"`
}

// ModelRef names a model. Provider is in lower case; ID may hold slashes.
type ModelRef struct {
	Provider, ID string
}

func (r ModelRef) String() string { return r.Provider + "/" + r.ID }

// Alias is a short name for a model.
type Alias struct {
	Name  string
	Model ModelRef
}

const (
	defaultProvider = "anthropic"
	defaultModelID  = "claude-opus-4-6"
)

// listedModel is an entry of agents.defaults.models.
type listedModel struct {
	ref    ModelRef
	Alias  string      `key:"alias"`
	Params ModelParams `key:"params"`
	// CacheTTL is the older way to give Params.CacheRetention.
	CacheTTL string `key:"params.cacheControlTtl" oneof:"5m 1h"`
}

// Models is what the config says of models and their providers.
type Models struct {
	// Providers is models.providers, by lower-case name.
	Providers map[string]Provider

	listed     []listedModel
	params     ModelParams // agents.defaults.params
	hasDefault bool        // agents.defaults.model is written
}

func (m *Models) load(src *source.Source, doc *document) error {
	m.Providers, m.params = lowerKeys(doc.Providers), doc.Agents.Params
	m.hasDefault = src.Truthy("agents.defaults.model")
	retention := map[string]string{"5m": "short", "1h": "long"}
	for _, n := range doc.Agents.Models {
		var model listedModel
		err := src.Decoder.Decode(n, &model)
		if err != nil {
			return err
		}
		model.ref, err = parseModelRef(n.Name)
		if err != nil {
			return n.Errorf("%w", err)
		}
		model.Params.CacheRetention = cmp.Or(model.Params.CacheRetention, retention[model.CacheTTL])
		m.listed = append(m.listed, model)
	}
	return nil
}

// Resolve reads "provider/id", an alias in any letter case, or a bare id.
// A bare id belongs to the one provider that the config lists it under, and
// else to Anthropic.
func (m *Models) Resolve(refOrAlias string) (ModelRef, error) {
	name := strings.TrimSpace(refOrAlias)
	for _, model := range slices.Backward(m.listed) {
		if model.Alias != "" && strings.EqualFold(model.Alias, name) {
			return model.ref, nil
		}
	}
	providers := m.providersOf(name)
	if len(providers) == 1 && !strings.Contains(name, "/") {
		return ModelRef{providers[0], name}, nil
	}
	return parseModelRef(name)
}

func (m *Models) providersOf(id string) (names []string) {
	for _, model := range m.listed {
		if model.ref.ID == id {
			names = append(names, model.ref.Provider)
		}
	}
	for name, provider := range m.Providers {
		if id != "" && slices.ContainsFunc(provider.Models, func(model Model) bool { return model.ID == id }) {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

func parseModelRef(text string) (ModelRef, error) {
	provider, id, qualified := strings.Cut(text, "/")
	if !qualified {
		provider, id = defaultProvider, text
	}
	ref := ModelRef{strings.ToLower(strings.TrimSpace(provider)), strings.TrimSpace(id)}
	switch {
	case ref.Provider == "" || ref.ID == "":
		return ModelRef{}, fmt.Errorf("expected provider/model or an alias, found %q", text)
	case ref.Provider == "anthropic" && (strings.HasPrefix(ref.ID, "opus-") || strings.HasPrefix(ref.ID, "sonnet-")):
		// This is OpenClaw's shorthand, such as opus-4.6.
		ref.ID = "claude-" + strings.ReplaceAll(ref.ID, ".", "-")
	case ref.Provider == "openrouter" && !strings.Contains(ref.ID, "/"):
		// Every id there has a vendor, and its own, such as auto, have this one.
		ref.ID = "openrouter/" + ref.ID
	}
	return ref, nil
}

// Aliases lists the configured aliases, sorted by name.
func (m *Models) Aliases() (aliases []Alias) {
	// Of two models with one alias the later has it, as in Resolve.
	for _, model := range slices.Backward(m.listed) {
		if model.Alias != "" {
			aliases = append(aliases, Alias{model.Alias, model.ref})
		}
	}
	byName := func(a, b Alias) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) }
	slices.SortStableFunc(aliases, byName)
	return slices.CompactFunc(aliases, func(a, b Alias) bool { return byName(a, b) == 0 })
}

// Params returns a model's params for an agent. Over agents.defaults.params lie those of its provider, of its entry in
// agents.defaults.models, of its entry in the provider's list, and the agent's own.
func (m *Models) Params(a Agent, ref ModelRef) ModelParams {
	params, provider := m.params, m.Providers[ref.Provider]
	listed, _ := m.find(ref)
	params.overlay(provider.Params, listed.Params, provider.Entry(ref.ID).Params)
	params.overlay(a.params.layers(ref)...)
	return params
}

// IsAllowed reports whether agents.defaults.models lists ref or is empty.
func (m *Models) IsAllowed(ref ModelRef) bool {
	_, found := m.find(ref)
	return found || len(m.listed) == 0
}

// Choices returns the models in agents.defaults.models or, if that is empty, those that models.providers lists.
func (m *Models) Choices() (refs []ModelRef) {
	for _, model := range m.listed {
		refs = append(refs, model.ref)
	}
	if len(refs) > 0 {
		return refs
	}
	for name, provider := range sorted(m.Providers) {
		for _, model := range provider.Models {
			refs = append(refs, ModelRef{name, model.ID})
		}
	}
	return refs
}

// IsNamed reports whether the config itself names a model, for an agent or in agents.defaults.models.
func (m *Models) IsNamed(a Agent, ref ModelRef) bool {
	_, listed := m.find(ref)
	return listed || ref == a.Model || slices.Contains(a.Fallbacks, ref)
}

// IsChosen reports whether an agent's model is the user's choice, and not chela's default.
func (m *Models) IsChosen(a Agent) bool {
	return a.Model != ModelRef{defaultProvider, defaultModelID} || m.hasDefault
}

func (m *Models) find(ref ModelRef) (listedModel, bool) {
	i := slices.IndexFunc(m.listed, func(model listedModel) bool { return model.ref == ref })
	if i < 0 {
		return listedModel{}, false
	}
	return m.listed[i], true
}
