package config

import (
	"slices"
	"strings"
	"sync"
)

// providerPrefixes start the names of the variables in which model providers' keys are kept.
// GOOGLE alone is not among them, since most of Google's keys are for other services.
var providerPrefixes = strings.Fields(`
	AI_GATEWAY ANTHROPIC AZURE_OPENAI CEREBRAS CLAUDE DEEPSEEK GEMINI GOOGLE_API GROQ HF HUGGINGFACE MINIMAX MISTRAL
	MOONSHOT OLLAMA OPENAI OPENROUTER SYNTHETIC TOGETHER VOYAGE XAI ZAI`)

// ReservedVariables returns a test for the variables that a skill cannot get by declaring them,
// since the model can write a skill: those that are named for, or hold, a key of a model
// provider, a channel or the gateway. The test reads the secrets on its first use.
func (c *Config) ReservedVariables() func(name string) bool {
	secrets := sync.OnceValue(func() []string { return append(c.serviceSecrets(), c.providerSecrets()...) })
	return func(name string) bool {
		if isSecretName(name) && (isServiceName(name) || isProviderName(name)) {
			return true
		}
		value := strings.TrimSpace(c.Getenv(name))
		return value != "" && holdsAny(value, secrets())
	}
}

func isProviderName(name string) bool {
	return slices.ContainsFunc(providerPrefixes, func(prefix string) bool { return strings.HasPrefix(foldName(name), prefix+"_") })
}

// providerSecrets are the keys for models and embeddings, wherever they are kept.
// A placeholder such as "ollama" is none.
func (c *Config) providerSecrets() []string {
	found := secretFinder{config: c}
	for _, n := range []*node{c.root.find("models"), c.root.find("memory")} {
		if n != nil {
			found.inTree(n)
		}
	}
	found.inMemorySearch(c.root.find("agents"))
	found.inProfiles()
	found.inVariables(func(name string) bool { return isProviderName(name) && isSecretName(name) })
	return slices.DeleteFunc(found.values, func(value string) bool { return !isMaskable(value) })
}

// inMemorySearch searches each memorySearch block under n, which may be nil.
func (f *secretFinder) inMemorySearch(n *node) {
	switch {
	case n == nil:
	case n.name == "memorySearch":
		f.inTree(n)
	default:
		for _, child := range n.children {
			f.inMemorySearch(child)
		}
	}
}
