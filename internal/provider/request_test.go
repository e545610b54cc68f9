package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/llm"
)

// asHosted returns a client that treats s as the provider's own server.
func asHosted(t *testing.T, m llm.Model, api llm.API, s *fakemodel.Server) Client {
	e := Endpoint{API: string(api), Auth: StaticKey{Token: fakemodel.Key}}
	if builtinNamed(m.Provider).name == "" {
		e.BaseURL = s.URL
	}
	target, err := target(m, e)
	if err != nil {
		t.Fatal(err)
	}
	fake, _ := url.Parse(s.URL)
	target.URL.Scheme, target.URL.Host = fake.Scheme, fake.Host
	target.URL.Path = cmp.Or(paths[target.Model.API], target.URL.Path)
	return newClient(target, nil)
}

func TestRequestBodies(t *testing.T) {
	picture := []llm.Image{{MediaType: "image/png", Data: png}}
	for name, c := range map[string]struct {
		ref string
		api llm.API
	}{
		"anthropic":   {ref: "anthropic/claude-opus-5-5"},
		"responses":   {ref: "openai/gpt-6-astra"},
		"openai-chat": {"openai/gpt-5.5", llm.OpenAICompletions},
		"openrouter":  {ref: "openrouter/anthropic/claude-sonnet-5"},
		"google":      {"google/gemini-3.5-flash", llm.OpenAICompletions},
		"gemini":      {ref: "google/gemini-3.5-flash"},
		"ollama":      {ref: "ollama/qwen3:8b"},
		"bedrock":     {ref: "amazon-bedrock/us.anthropic.claude-opus-4-6-v1"},
		"mistral":     {ref: "mistral/mistral-small-latest"},
		"deepseek":    {ref: "deepseek/deepseek-v4-pro"},
		"local":       {ref: "local/small"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, fakemodel.Move{Thinking: "Plan", Text: []string{"Looking."},
				Calls: []fakemodel.Call{{Name: "read", Arguments: `{"path":"b"}`}}}, say("Done."))
			client := asHosted(t, describe(c.ref), c.api, s)
			req := llm.Request{
				System: "Be <brief>.", Tools: []llm.Tool{readTool}, MaxTokens: 4000, Temperature: new(0.5), Thinking: llm.ThinkLow,
				ShowThinking: true,
				Cache:        llm.Cache{TTL: llm.LongTTL, Key: strings.Repeat("long key ", 9)},
				Messages: []llm.Message{
					user("Hello"),
					{Role: llm.User, Images: picture},
					{
						Role: llm.Assistant, Calls: []llm.ToolCall{{ID: "functions.read:0", Name: "read", Arguments: `{"path":`}},
						Replay: &llm.Replay{Model: "other/model", Data: json.RawMessage(`{"reasoning":"Foreign"}`)},
					},
					{Role: llm.ToolResult, CallID: "functions.read:0", Failed: true, Text: "not JSON"},
				},
			}
			res, err := client.Stream(t.Context(), req, nil)
			if err != nil {
				t.Fatal(err)
			}
			req.Messages = append(req.Messages, res.Message,
				llm.Message{Role: llm.ToolResult, CallID: res.Message.Calls[0].ID, Images: picture}, user("And?"))
			if _, err = client.Stream(t.Context(), req, nil); err != nil {
				t.Fatal(err)
			}
			var body bytes.Buffer
			if err := json.Indent(&body, s.Requests()[1].Body, "", "  "); err != nil {
				t.Fatal(err)
			}
			golden.Check(t, "requests/"+name+".json", body.String())
		})
	}
}

// settings returns the named fields of the latest request.
func settings(t *testing.T, s *fakemodel.Server, names ...string) (sent string) {
	var fields map[string]json.RawMessage
	if all := s.Requests(); json.Unmarshal(all[len(all)-1].Body, &fields) != nil {
		t.Fatal("the body is not JSON")
	}
	for _, name := range names {
		if value, ok := fields[name]; ok {
			sent += fmt.Sprintf(" %s=%s", name, value)
		}
	}
	return sent
}

func TestThinkingLevels(t *testing.T) {
	var got strings.Builder
	s := start(t)
	for _, ref := range slices.Concat(everyDialect, strings.Fields(`anthropic/claude-sonnet-5-6 openai/gpt-5 xai/grok-4 xai/grok-4.3 xai/grok-4.7
		moonshot/kimi-k2.6 moonshot/kimi-k2.7-code moonshot/kimi-k3 zai/glm-4.7 zai/glm-5.2 zai/glm-5.3
		minimax/MiniMax-M2.5 minimax/MiniMax-M3 minimax/MiniMax-M3.1-Flash`)) {
		m := describe(ref)
		m.Reasoning = m.Reasoning || m.Provider != "openai" // as the config may say
		fmt.Fprintln(&got, ref)
		for _, level := range []llm.Thinking{"", "off", "minimal", "medium", "xhigh", "max", "adaptive"} {
			s.Queue(say("Hi"))
			req := hello()
			req.Thinking, req.Temperature = level, new(0.5)
			if _, err := asHosted(t, m, "", s).Stream(t.Context(), req, nil); err != nil {
				t.Fatalf("%s at %q: %v", ref, level, err)
			}
			fmt.Fprintf(&got, "\t%q:%s\n", level,
				settings(t, s, "thinking", "output_config", "reasoning", "reasoning_effort", "temperature",
					"think", "generationConfig", "additionalModelRequestFields"))
		}
	}
	golden.Check(t, "thinking.txt", got.String())
}

func TestNothingIsCachedUnasked(t *testing.T) {
	for ref, want := range map[string]string{
		"anthropic/claude-opus-5":            "",
		"openrouter/anthropic/claude-opus-5": "",
		"openai/gpt-5.5":                     "",
		"openai/gpt-6-sol":                   ` prompt_cache_options={"mode":"explicit"}`,
	} {
		s, req := start(t, say("Hi")), hello()
		req.System = "Be brief."
		if _, err := asHosted(t, describe(ref), "", s).Stream(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
		sent := s.Requests()[0]
		if settings(t, s, "prompt_cache_options", "prompt_cache_retention") != want ||
			bytes.Contains(sent.Body, []byte("cache_control")) || bytes.Contains(sent.Body, []byte("breakpoint")) {
			t.Errorf("%s was sent %s", ref, sent.Body)
		}
	}
}
