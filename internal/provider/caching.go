package provider

import (
	"cmp"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/provider/catalog"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// Caching returns how long the server at an endpoint keeps a model's prefix, and what a longer lifetime costs.
// It is the zero value where nothing is known. The endpoint needs no credential.
func Caching(m llm.Model, e Endpoint) llm.Caching {
	e.BaseURL = cmp.Or(strings.TrimSpace(e.BaseURL), builtinNamed(m.Provider).baseURL)
	f := familyOf(m.ID)
	terms := cachingOf(m, f, serverOf(m.Provider, e).service)
	if terms.LongLifetime > 0 {
		terms.LongWrite = cmp.Or(factsOf(m.Provider, m.ID).LongWrite, terms.LongWrite)
	}
	terms.Known = terms.Lifetime > 0 && f.maker != "" && f.maker == builtinAt(e.BaseURL).name
	return terms
}

// cachingOf has the makers' terms. A default lifetime goes with the model, whoever resells it. A longer one must
// be asked for, in a way that only the maker's own service is known to take.
func cachingOf(m llm.Model, f family, service wire.Service) llm.Caching {
	const day = 24 * time.Hour
	switch {
	case m.API == llm.BedrockConverse && f.traits&wire.Claude != 0 && f.traits&wire.Adaptive == 0 && !strings.Contains(m.ID, "-4-5"):
		return llm.Caching{Lifetime: llm.ShortTTL} // Bedrock has the hour only from Claude 4.5 on.
	case m.API == llm.AnthropicMessages, (service == wire.OpenRouter || m.API == llm.BedrockConverse) && f.traits&wire.Claude != 0:
		return llm.Caching{Lifetime: llm.ShortTTL, LongLifetime: llm.LongTTL, LongWrite: 2, Mixed: true}
	case service == wire.Ollama:
	case f.traits&wire.Breakpoints != 0 && service == wire.OpenAI && m.API == llm.OpenAIResponses:
		return llm.Caching{Lifetime: 30 * time.Minute, LongLifetime: 12 * time.Hour, LongWrite: 2.5}
	case f.traits&wire.Breakpoints != 0:
		return llm.Caching{Lifetime: 30 * time.Minute}
	case catalog.Name(m.ID) == "gpt-5-5": // It has no shorter one.
		return llm.Caching{Lifetime: day}
	case f.traits&wire.DayCache != 0 && service == wire.OpenAI:
		return llm.Caching{Lifetime: 10 * time.Minute, LongLifetime: day, LongWrite: 1}
	case service == wire.DeepSeek: // It promises only "hours to days".
		return llm.Caching{Lifetime: 2 * time.Hour}
	}
	return llm.Caching{}
}

// planAddresses are parts of the hosts and paths at which plans are served. Several services share the first two.
const planAddresses = "coding token-plan /step_plan opencode.ai/zen/go/ api.synthetic.new/ ollama.com/ " +
	"api.z.ai/api/anthropic bigmodel.cn/api/anthropic"

// hasQuota reports whether a target is known to be a plan, which counts requests against an allowance and bills no tokens.
func hasQuota(t wire.Target) bool {
	key, static := t.Auth.(StaticKey)
	if t.Auth != nil && !static || key.Bearer && t.BearerIsOAuth { // It is a sign-in.
		return true
	}
	for prefix := range strings.FieldsSeq("sk-ant-oat sk-cp- sk-sp- sk-kimi-") { // Claude's, MiniMax's, Alibaba's and Kimi's plans.
		if strings.HasPrefix(key.Token, prefix) || strings.HasPrefix(t.Header.Get("Authorization"), "Bearer "+prefix) {
			return true
		}
	}
	address := strings.ToLower(t.URL.Hostname() + t.URL.Path)
	for part := range strings.FieldsSeq(planAddresses) {
		if strings.Contains(address, part) {
			return true
		}
	}
	return false
}
