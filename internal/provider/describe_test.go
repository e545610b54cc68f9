package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/testutil/golden"
)

func TestDescribe(t *testing.T) {
	var got strings.Builder
	for ref := range strings.FieldsSeq(`
		anthropic/claude-opus-4-6 anthropic/claude-haiku-4-5-20251001 anthropic/claude-opus-5-5
		anthropic/claude-sonnet-5-6 anthropic/claude-opus-9
		openai/gpt-6-astra openai/gpt-5.4-mini-2026-03-17 openai/gpt-5.2-chat-latest openai/gpt-4o
		google/gemini-3.1-pro-preview deepseek/deepseek-v4-pro openrouter/anthropic/claude-sonnet-5.5:nitro
		ollama/deepseek-v4-pro ollama/kimi-k2.6:cloud minimax/MiniMax-M3 local/model local/
		openai/gpt-5.4 google/gemini-3.8-flash moonshot/kimi-k3 moonshot/kimi-k2.6 zai/glm-5.3 xai/grok-4.7 xai/grok-4.20
		mistral/mistral-large-latest mistral/mistral-small-latest groq/openai/gpt-oss-120b together/zai-org/GLM-5.3
		amazon-bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0 amazon-bedrock-mantle/openai.gpt-6.1-terra
		azure-openai-responses/gpt-6.2-sol vercel-ai-gateway/anthropic/claude-opus-5.5 huggingface/zai-org/GLM-5.3
		synthetic/hf:moonshotai/Kimi-K2.6 openrouter/moonshotai/kimi-k3 openrouter/google/gemini-3.5-flash:free
		local/glm-4.7-flash proxy/claude-opus-5-5`) {
		m := describe(ref)
		fmt.Fprintf(&got, "%s: %s, window %d, output %d, reasoning %t, images %t, price %v\n",
			ref, m.API, m.ContextWindow, m.MaxTokens, m.Reasoning, m.Images, m.Price)
	}
	golden.Check(t, "models.txt", got.String())
}
