package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/llm"
)

func TestManualListsEveryProvider(t *testing.T) {
	manual, err := os.ReadFile("../../docs/providers.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range builtins {
		row := fmt.Sprintf("| `%s` | `%s` | `%s` |", b.name, strings.Join(KeyVariables(b.name), "`, `"),
			cmp.Or(b.baseURL, "https://NAME.openai.azure.com"))
		if !strings.Contains(string(manual), row) {
			t.Errorf("the manual lacks %s", row)
		}
	}
}

func TestEndpoints(t *testing.T) {
	var got strings.Builder
	for _, c := range []struct {
		provider string
		Endpoint
	}{
		{"anthropic", Endpoint{Auth: StaticKey{Token: " key\r\n"}}},
		{"anthropic", Endpoint{Auth: StaticKey{Token: "token", Bearer: true}, Headers: map[string]string{"anthropic-beta": "mine"}}},
		{"anthropic", Endpoint{Auth: StaticKey{Token: "sk-ant-oat01-x"}, BaseURL: "https://proxy.example/v1/"}},
		{"minimax", Endpoint{Auth: StaticKey{Token: "key", Bearer: true}}},
		{"openai", Endpoint{Auth: StaticKey{Token: "key"}}},
		{"openai", Endpoint{BaseURL: "http://localhost:8080", API: "openai-completions"}},
		{"google", Endpoint{}},
		{"mine", Endpoint{BaseURL: "https://generativelanguage.googleapis.com/v1beta", API: "google-generative-ai"}},
		{"mine", Endpoint{BaseURL: "https://proxy.example/gemini", API: "google-generative-ai"}},
		{"ollama", Endpoint{}},
		{"mine", Endpoint{BaseURL: "http://box:11434/api/", API: "ollama"}},
		{"mine", Endpoint{BaseURL: "https://openrouter.ai/api"}},
		{"mine", Endpoint{BaseURL: "https://proxy.example/openai/v1/?api-version=1", API: "openai-responses"}},
		{"mine", Endpoint{BaseURL: "https://proxy.example/chat/completions"}},
		{"mine", Endpoint{BaseURL: "https://api.openai.com.example/v1"}},
		{"zai", Endpoint{}},
		{"google", Endpoint{Auth: StaticKey{Token: "key"}, API: "openai-completions"}},
		{"google", Endpoint{Auth: StaticKey{Token: "key"}, BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai/"}},
		{"google", Endpoint{Auth: StaticKey{Token: "key"}, BaseURL: "https://generativelanguage.googleapis.com/v1"}},
		{"ollama", Endpoint{API: "openai-completions"}},
		{"ollama", Endpoint{BaseURL: "http://box:11434/v1"}},
		{"ollama", Endpoint{BaseURL: "http://box/v1/chat/completions"}},
		{"mistral", Endpoint{Auth: StaticKey{Token: "key"}}},
		{"azure-openai-responses", Endpoint{}},
		{"azure-openai-responses", Endpoint{Auth: StaticKey{Token: "key"}, BaseURL: "https://mine.openai.azure.com/"}},
		{"azure-openai-responses", Endpoint{Auth: StaticKey{Token: "eyJ.token"}, BaseURL: "https://mine.openai.azure.com/openai/deployments/d"}},
		{"mine", Endpoint{Auth: StaticKey{Token: "key"}, BaseURL: "https://proxy.example", API: "azure-openai-responses"}},
		{"mine", Endpoint{Auth: StaticKey{Token: "key"}, BaseURL: "https://mine.openai.azure.com/openai/deployments/d"}},
		{"mine", Endpoint{Auth: StaticKey{Token: "key"}, BaseURL: "https://mine.services.ai.azure.com/anthropic", API: "anthropic-messages"}},
		{"amazon-bedrock", Endpoint{Auth: StaticKey{Token: "key"}}},
		{"amazon-bedrock", Endpoint{BaseURL: "https://bedrock-runtime.eu-west-1.amazonaws.com"}},
		{"amazon-bedrock-mantle", Endpoint{Auth: StaticKey{Token: "key"}}},
		{"amazon-bedrock-mantle", Endpoint{Auth: StaticKey{Token: "key"}, API: "anthropic-messages"}},
		{"mine", Endpoint{BaseURL: "localhost:8080"}},
		{"mine", Endpoint{BaseURL: "https://proxy.example", API: "google-vertex"}},
		{"github-copilot", Endpoint{}},
		{"openai", Endpoint{Auth: StaticKey{Token: "“key”", Source: "OPENAI_API_KEY"}}},
		{"openai", Endpoint{Headers: map[string]string{"X-Team": "a\r\nb"}}},
	} {
		fmt.Fprintf(&got, "%s %q %q\n\t", c.provider, c.BaseURL, c.API)
		m := Describe(c.provider, "m")
		m.API, _ = WireFormat(m, c.Endpoint) // The target reports the failure.
		if target, err := target(m, c.Endpoint); err != nil {
			fmt.Fprintln(&got, err)
		} else {
			service := []string{"compatible", "OpenAI", "OpenRouter", "Google", "Ollama", "DeepSeek", "Moonshot", "Mistral", "xAI", "Azure"}[target.Service]
			fmt.Fprintln(&got, service, target.URL, authorizedHeader(t, target), "needs a key:", NeedsKey(c.provider, c.BaseURL))
		}
	}
	golden.Check(t, "endpoints.txt", got.String())
}

// authorizedHeader returns the headers with which a request to the target is sent.
func authorizedHeader(t *testing.T, target wire.Target) http.Header {
	t.Helper()
	key, _ := target.Auth.(StaticKey)
	authorized, err := target.Authorize(Credential(key))
	if err != nil {
		t.Fatal(err)
	}
	return authorized.Header
}

func TestEnvironmentIsNotRead(t *testing.T) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID", "DEEPSEEK_API_KEY"} {
		t.Setenv(name, "from-the-environment")
	}
	inEveryFormat(t, func(t *testing.T, ref string) {
		s := start(t)
		client, err := Open(describe(ref), Endpoint{BaseURL: s.URL})
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.Stream(t.Context(), llm.Request{}, nil)
		sent := fmt.Sprint(s.Requests()[0].Header)
		if strings.Contains(sent, "environment") || !strings.Contains(fmt.Sprint(err), "wants a key") {
			t.Errorf("sent %s, got %v", sent, err)
		}
	})
}
