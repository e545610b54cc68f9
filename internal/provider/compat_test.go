package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/llm"
)

// sentWith returns the fields of a request, and each of its messages, as lines.
func sentWith(t *testing.T, p *parrot, m llm.Model, level llm.Thinking, o Options) (lines []string) {
	schema := `{"type":"object","additionalProperties":false,` +
		`"properties":{"pattern":{"pattern":"^a","maxLength":5000,"required":true},"any":true,"n":{"anyOf":[{"minimum":1}]}}}`
	req := llm.Request{
		System: "Be brief.", Tools: []llm.Tool{{Name: "find", Schema: json.RawMessage(schema)}},
		Temperature: new(0.5), Thinking: level, Cache: llm.Cache{TTL: llm.ShortTTL, Key: "key"},
		Messages: []llm.Message{
			user("Find a."),
			{
				Role: llm.Assistant, Calls: []llm.ToolCall{{ID: "call_1", Name: "find", Arguments: "{}"}},
				Replay: &llm.Replay{Model: m.Ref(), Data: json.RawMessage(`{"reasoning":"Plan"}`)},
			},
			{Role: llm.ToolResult, CallID: "call_1", Text: "A"},
			{Role: llm.User, Text: "And this?", Images: []llm.Image{{MediaType: "image/png", Data: png}}},
		},
	}
	client, err := Open(m, Endpoint{BaseURL: p.url, Options: o})
	if err != nil {
		t.Fatal(err)
	}
	p.replies <- ""
	_, _ = client.Stream(t.Context(), req, nil) // Only the request matters.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(<-p.bodies, &fields); err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var items []json.RawMessage
		if json.Unmarshal(fields[name], &items) != nil {
			items = []json.RawMessage{fields[name]}
		}
		for _, item := range items {
			lines = append(lines, fmt.Sprintf("%s: %s", name, item))
		}
	}
	return lines
}

// TestCompat shows what each option changes in a request.
func TestCompat(t *testing.T) {
	var got strings.Builder
	p := newParrot(t)
	for line := range strings.Lines(`chat low {"Compat":{"Tools":false}}
chat low {"Compat":{"CacheKey":true,"DeveloperRole":true,"StrictField":true,"MaxTokensField":"max_completion_tokens"}}
chat low {"Compat":{"Effort":false,"Temperature":false,"StreamUsage":false}}
chat low {"Compat":{"StringContent":true}}
chat low {"Compat":{"BareMessages":true}}
chat low {"Compat":{"NamedResults":true,"AlternatingRoles":true,"ShortCallIDs":true}}
chat low {"Compat":{"ThinkingAsText":true}}
chat low {"Compat":{"ThinkingRequired":true}}
chat low {"Compat":{"CacheFormat":"anthropic"}}
chat low {"Compat":{"SchemaProfile":"llamacpp"}}
chat low {"Compat":{"SchemaProfile":"gemini"}}
chat low {"Compat":{"UnsupportedKeywords":["pattern"]}}
chat off {"Compat":{"ThinkingFormat":"qwen"}}
chat low {"Compat":{"ThinkingFormat":"qwen-chat-template"},"Extra":[{"chat_template_kwargs":{"a":1}},{"max_tokens":5,"stop":["<x>"]}]}
chat low {"Compat":{"ThinkingFormat":"together"}}
chat off {"Compat":{"ThinkingFormat":"zai"}}
chat low {"Compat":{"ThinkingFormat":"deepseek"}}
chat low {"Compat":{"ThinkingFormat":"openrouter"}}
chat max {"Compat":{"Efforts":["none","XHIGH"]}}
chat off {"Compat":{"Efforts":["none","XHIGH"]}}
chat max {"Compat":{"EffortNames":{"max":"ultra"}}}
responses low {"Compat":{"Store":false,"Instructions":true,"StrictField":false}}
groq low {"OwnOutputLimit":true}
`) {
		var o Options
		words := strings.SplitN(line, " ", 3)
		if err := json.Unmarshal([]byte(words[2]), &o); err != nil {
			t.Fatal(err)
		}
		m, level := Describe(cmp.Or(builtinNamed(words[0]).name, "local"), "m"), llm.Thinking(words[1])
		m.Reasoning = true
		if words[0] == "responses" {
			m.API = llm.OpenAIResponses
		}
		before := sentWith(t, p, m, level, Options{})
		m.NoTools = o.Compat.Tools != nil
		after := sentWith(t, p, m, level, o)
		got.WriteString(line)
		for _, each := range slices.Concat(before, after) {
			switch {
			case !slices.Contains(after, each):
				fmt.Fprintln(&got, "\t-", each)
			case !slices.Contains(before, each):
				fmt.Fprintln(&got, "\t+", each)
			}
		}
	}
	golden.Check(t, "compat.txt", got.String())
}

func TestEscapedArgumentsAreDecodedOnce(t *testing.T) {
	p := newParrot(t)
	client, err := Open(describe("local/m"), Endpoint{BaseURL: p.url, Options: Options{Compat: Compat{ArgumentsEncoding: "html-entities"}}})
	if err != nil {
		t.Fatal(err)
	}
	p.replies <- `{"choices":[{"delta":{"tool_calls":[{"function":{"name":"exec","arguments":{"c":"a &amp;&amp; &quot;&amp;lt;&quot;"}}}]}}]}` +
		"\n[DONE]\n"
	res, err := client.Stream(t.Context(), hello(), nil)
	if err != nil || res.Message.Calls[0].Arguments != `{"c":"a && \"&lt;\""}` {
		t.Errorf("got %+v, %v", res.Message.Calls, err)
	}
}

func TestCloudAddressesComeFromTheirVariables(t *testing.T) {
	for _, c := range []struct{ provider, variable, value, want string }{
		{"amazon-bedrock", "AWS_REGION", "eu-west-1", "https://bedrock-runtime.eu-west-1.amazonaws.com"},
		{"amazon-bedrock-mantle", "AWS_DEFAULT_REGION", "us-west-2", "https://bedrock-mantle.us-west-2.api.aws/v1"},
		{"azure-openai-responses", "AZURE_OPENAI_RESOURCE_NAME", "mine", "https://mine.openai.azure.com"},
		{"azure-openai-responses", "AZURE_OPENAI_ENDPOINT", "https://mine.openai.azure.com/", "https://mine.openai.azure.com/"},
		{"openai", "AZURE_OPENAI_ENDPOINT", "https://mine.openai.azure.com/", ""},
	} {
		getenv := func(name string) string { return map[string]string{c.variable: c.value}[name] }
		if got := AddressFromVariables(c.provider, getenv); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}
