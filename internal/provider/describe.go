package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/provider/catalog"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// What is assumed of a model that no table knows.
const (
	defaultWindow    = 128_000
	defaultMaxTokens = 8192
)

// kin has the limits of a model that the catalogue lacks, being newer or long retired. All its kin have at least these.
var kin = []struct {
	names          string // as in a [family]
	window, output int
}{
	{"claude-3*", 200_000, 4096},
	{"claude-fable-* claude-mythos-*", 1_000_000, 128_000},
	{"claude-*", 200_000, 32_000},
	{"gpt-6*", 272_000, 128_000},
	{"gpt-5*", 128_000, 16_384},
	{"gemini-3* gemini-4*", 1_048_576, 65_536},
}

// Describe returns what is known of a model, with the provider's usual wire
// format. An unknown model gets a common window, no price, thinking or images.
// MaxTokens is the model's own limit, which a small window may not leave room for.
func Describe(provider, id string) llm.Model {
	b, facts := builtinNamed(provider), factsOf(provider, id)
	if b.service == wire.Ollama {
		facts = catalog.Entry{} // The server's settings decide, whatever the model could do.
		if !strings.HasSuffix(id, "cloud") {
			facts.Window = OllamaWindow
		}
	}
	return llm.Model{
		Provider:      provider,
		ID:            id,
		API:           cmp.Or(b.api, llm.OpenAICompletions),
		ContextWindow: cmp.Or(facts.Window, defaultWindow),
		MaxTokens:     cmp.Or(facts.Output, defaultMaxTokens),
		Reasoning:     len(facts.Levels) > 0,
		Images:        facts.Images,
		Price:         facts.Price,
		Step:          facts.Step,
	}
}

// factsOf returns the best that is known of a model at a provider: the provider's own entry in the catalogue, or else
// what follows from the maker's, or from the model's kin. Its levels are those that the model can be sent there.
func factsOf(provider, id string) catalog.Entry {
	b, f := builtinNamed(provider), familyOf(id)
	facts, listed := catalog.Find(b.name, id)
	if !listed {
		facts = resold(b, f, id)
	}
	switch {
	case len(f.levels) > 0:
		facts.Levels = f.levels
	case len(facts.Levels) == 0 && makersSettingOf(b.name, id).levels != nil:
		facts.Levels = makersSettingOf(b.name, id).levels
	case b.service == wire.OpenRouter && facts.Thinks && len(facts.Levels) == 0: // It translates these for any model.
		facts.Levels = lowToHigh
	}
	if strings.HasSuffix(id, ":free") {
		facts.Price, facts.Step = llm.Price{}, llm.PriceStep{}
	}
	return facts
}

// resold returns what is true of a model at a provider for which the catalogue does not list it.
func resold(b builtin, f family, id string) catalog.Entry {
	made, known := catalog.FindAtMaker(id)
	// A model with open weights, on a server that is not built in, has whatever limits that server was started with.
	if !known || b.name == "" && f.maker == "" {
		return kinOf(id)
	}
	facts := catalog.Entry{
		Window: made.Window, Output: made.Output, Images: made.Images, Thinks: made.Thinks,
		Flex: made.Flex, CacheMinimum: made.CacheMinimum,
	}
	// These two gateways charge the maker's price for a model that only its maker can run.
	isGateway := b.name == "openrouter" || b.name == "vercel-ai-gateway"
	if isGateway && slices.Contains([]string{"anthropic", "openai", "google", "xai"}, made.Provider) {
		facts.Price, facts.Step = made.Price, made.Step
	}
	return facts
}

func kinOf(id string) catalog.Entry {
	name := catalog.Name(id)
	for _, k := range kin {
		if matches(k.names, name) {
			return catalog.Entry{Window: k.window, Output: k.output, Images: true}
		}
	}
	return catalog.Entry{}
}

// levels returns those that a reasoning model is known to take, or else those that the server takes for any.
func levels(m llm.Model, server builtin) []llm.Thinking {
	known := factsOf(m.Provider, m.ID).Levels
	switch {
	case len(known) > 0 && server.service != wire.Ollama:
		return known
	case server.noLevels:
		return nil
	case m.API == llm.AnthropicMessages || m.API == llm.BedrockConverse:
		return offToHigh
	case server.service == wire.Ollama || server.service == wire.DeepSeek:
		return offLowToHigh
	}
	return lowToHigh
}

// CacheMinimum returns the size in tokens of the shortest prefix that is cached for a model, or zero if that is unknown.
func CacheMinimum(m llm.Model) int { return factsOf(m.Provider, m.ID).CacheMinimum }

// Retirement returns the day on which a model's provider stops serving it, and its successor as provider/id. Either may be "".
func Retirement(m llm.Model) (day, successor string) {
	e, _ := catalog.Find(builtinNamed(m.Provider).name, m.ID)
	if e.Successor != "" {
		successor = m.Provider + "/" + e.Successor
	}
	return e.Retires, successor
}
