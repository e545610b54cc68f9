package provider

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// A builtin is a provider that needs no config, under OpenClaw's name for it.
type builtin struct {
	name     string
	baseURL  string  // empty if it depends on the account
	keys     string  // environment variables
	api      llm.API // empty for Chat Completions
	service  wire.Service
	noLevels bool // some of its models reject reasoning_effort
	traits   wire.Trait
	thinking wire.ThinkingFormat
}

var builtins = []builtin{
	{name: "anthropic", baseURL: "https://api.anthropic.com", keys: "ANTHROPIC_API_KEY ANTHROPIC_OAUTH_TOKEN", api: llm.AnthropicMessages},
	{
		name: "openai", baseURL: "https://api.openai.com/v1", keys: "OPENAI_API_KEY", api: llm.OpenAIResponses, service: wire.OpenAI,
		traits: wire.CompletionTokens | wire.CacheKey,
	},
	{
		name: "google", baseURL: "https://generativelanguage.googleapis.com/v1beta", keys: "GEMINI_API_KEY GOOGLE_API_KEY",
		api: llm.GoogleGenerativeAI, service: wire.Google,
	},
	{
		name: "ollama", baseURL: "http://127.0.0.1:11434", keys: "OLLAMA_API_KEY",
		api: llm.Ollama, service: wire.Ollama, traits: wire.PlainSchemas,
	},
	{
		name: "openrouter", baseURL: "https://openrouter.ai/api/v1", keys: "OPENROUTER_API_KEY", service: wire.OpenRouter,
		thinking: wire.OpenRouterThinking,
	},
	{
		name: "deepseek", baseURL: "https://api.deepseek.com/v1", keys: "DEEPSEEK_API_KEY", service: wire.DeepSeek,
		traits: wire.ThinkingRequired, thinking: wire.DeepSeekThinking,
	},
	{name: bedrockName, baseURL: "https://bedrock-runtime.us-east-1.amazonaws.com", keys: bedrockKey, api: llm.BedrockConverse},
	{name: mantleName, baseURL: "https://bedrock-mantle.us-east-1.api.aws/v1", keys: bedrockKey},
	{name: azureName, keys: "AZURE_OPENAI_API_KEY", api: llm.OpenAIResponses, service: wire.Azure},
	{name: "cerebras", baseURL: "https://api.cerebras.ai/v1", keys: "CEREBRAS_API_KEY"},
	{name: "groq", baseURL: "https://api.groq.com/openai/v1", keys: "GROQ_API_KEY", traits: wire.NoOutputLimit},
	{name: "huggingface", baseURL: "https://router.huggingface.co/v1", keys: "HUGGINGFACE_HUB_TOKEN HF_TOKEN"},
	{name: "minimax", baseURL: "https://api.minimax.io/anthropic", keys: "MINIMAX_API_KEY", api: llm.AnthropicMessages},
	{
		name: "mistral", baseURL: "https://api.mistral.ai/v1", keys: "MISTRAL_API_KEY", service: wire.Mistral, noLevels: true,
		traits: wire.ShortCallIDs | wire.AlternatingRoles | wire.NamedResults | wire.NoStreamUsage,
	},
	{
		name: "moonshot", baseURL: "https://api.moonshot.ai/v1", keys: "MOONSHOT_API_KEY", service: wire.Moonshot, noLevels: true,
		traits: wire.ThinkingRequired,
	},
	{name: "synthetic", baseURL: "https://api.synthetic.new/anthropic", keys: "SYNTHETIC_API_KEY", api: llm.AnthropicMessages},
	{name: "together", baseURL: "https://api.together.xyz/v1", keys: "TOGETHER_API_KEY"},
	{name: "vercel-ai-gateway", baseURL: "https://ai-gateway.vercel.sh", keys: "AI_GATEWAY_API_KEY", api: llm.AnthropicMessages},
	{name: "xai", baseURL: "https://api.x.ai/v1", keys: "XAI_API_KEY", service: wire.XAI, noLevels: true},
	{name: "zai", baseURL: "https://api.z.ai/api/paas/v4", keys: "ZAI_API_KEY", noLevels: true},
}

// unsupported lists OpenClaw's providers that have a protocol or a sign-in of their own.
var unsupported = []string{
	"claude-cli", "codex-cli", "github-copilot",
	"google-antigravity", "google-gemini-cli", "google-vertex",
}

// Names lists the built-in providers, the best known first.
func Names() (names []string) {
	for _, b := range builtins {
		names = append(names, b.name)
	}
	return names
}

// CheckBuiltin fails for a provider that only a config could describe.
func CheckBuiltin(provider string) error {
	if builtinNamed(provider).name == "" && provider != ChatGPT {
		return unsupportedError(provider)
	}
	return nil
}

func unsupportedError(provider string) error {
	return fmt.Errorf("the provider %q is not supported; use one of %s, "+
		"or set models.providers.%s.baseUrl to an OpenAI- or Anthropic-compatible server",
		provider, strings.Join(Names(), ", "), provider)
}

// findBuiltin returns the zero builtin if none matches.
func findBuiltin(match func(builtin) bool) builtin {
	if i := slices.IndexFunc(builtins, match); i >= 0 {
		return builtins[i]
	}
	return builtin{}
}

func builtinNamed(name string) builtin {
	switch strings.ToLower(name) { // OpenClaw takes these names too.
	case "bedrock", "aws-bedrock":
		name = bedrockName
	case "azure-openai":
		name = azureName
	}
	return findBuiltin(func(b builtin) bool { return strings.EqualFold(b.name, name) })
}

func builtinAt(baseURL string) builtin {
	u, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil {
		return builtin{}
	}
	if name := cloudAt(u); name != "" {
		return builtinNamed(name)
	}
	origin := strings.ToLower(u.Scheme + "://" + u.Host + "/")
	return findBuiltin(func(b builtin) bool { return strings.HasPrefix(b.baseURL+"/", origin) })
}

// serverOf tells whose dialect an endpoint speaks: by its address, else its api, else the provider's name.
func serverOf(provider string, e Endpoint) builtin {
	switch at, named := builtinAt(e.BaseURL), builtinNamed(provider); {
	case at.name != "":
		return at
	case e.API == string(llm.GoogleGenerativeAI):
		return builtinNamed("google")
	case e.API == string(llm.Ollama):
		return builtinNamed("ollama")
	case e.API == azureName:
		return builtinNamed(azureName)
	case named.service != wire.OpenAI: // People point the name openai at any compatible server.
		return named
	}
	return builtin{}
}
