package provider

import (
	"cmp"
	"net/url"

	"github.com/chela-agent/chela/internal/provider/chatgpt"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// ChatGPT is OpenClaw's name for the provider whose models a ChatGPT plan pays for.
const ChatGPT = "openai-codex"

// chatGPTWindow is the most that a plan gives any of its models, whatever they can take with an API key.
const chatGPTWindow = 272_000

// DescribeOnChatGPT is [Describe] for a model that a ChatGPT plan pays for. It has no price.
func DescribeOnChatGPT(provider, id string) llm.Model {
	m := Describe("openai", id)
	m.Provider, m.ContextWindow, m.Price, m.Step = provider, min(m.ContextWindow, chatGPTWindow), llm.Price{}, llm.PriceStep{}
	return m
}

// IsOpenAIs reports whether a base URL is empty or one of OpenAI's: its API, or the back end of ChatGPT that OpenClaw calls.
func IsOpenAIs(baseURL string) bool {
	u, err := url.Parse(baseURL)
	return baseURL == "" || builtinAt(baseURL).service == wire.OpenAI || err == nil && u.Hostname() == "chatgpt.com"
}

// chatGPTTarget keeps to the limits of the preview in which OpenAI lets a plan pay, whatever the config's compat says.
func chatGPTTarget(m llm.Model, e Endpoint) (wire.Target, error) {
	m.API, e.BaseURL = llm.OpenAIResponses, cmp.Or(e.BaseURL, chatgpt.API)
	t, err := targetAt(builtinNamed("openai"), m, e)
	t.Traits |= wire.ChatGPTPlan | wire.DeveloperRole | wire.NoOutputLimit | wire.FixedTemperature
	t.Traits &^= wire.NoStore | wire.DayCache | wire.Breakpoints
	return t, err
}
