package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/llm"
)

// everyFormat has a model for each wire format.
var everyFormat = []string{
	"anthropic/claude-opus-5-5", "deepseek/deepseek-v4-pro", "openai/gpt-6-astra", "google/gemini-3.5-flash", "ollama/qwen3:8b",
	"amazon-bedrock/us.anthropic.claude-opus-4-6-v1",
}

// everyDialect adds those that differ in what they are sent.
var everyDialect = append([]string{
	"anthropic/claude-haiku-4-5", "anthropic/claude-opus-4-6", "google/gemini-2.5-flash", "mistral/mistral-small-latest",
	"amazon-bedrock/amazon.nova-pro-v1:0", "openrouter/anthropic/claude-sonnet-5", "local/small", "proxy/gpt-5.2", "openai/gpt-4o",
}, everyFormat...)

var readTool = llm.Tool{Name: "read", Description: "Read a <file>.", Schema: json.RawMessage(`{"type":"object"}`)}

var png = []byte("\x89PNG\r\n\x1a\n")

func start(t *testing.T, moves ...fakemodel.Move) *fakemodel.Server {
	s := fakemodel.Start()
	t.Cleanup(s.Close)
	s.Queue(moves...)
	return s
}

func say(text string) fakemodel.Move { return fakemodel.Move{Text: []string{text}} }

func describe(ref string) llm.Model {
	provider, id, _ := strings.Cut(ref, "/")
	return Describe(provider, id)
}

// paths says where the fake serves each format, whatever path the provider's own server has.
var paths = map[llm.API]string{
	llm.AnthropicMessages: "/v1/messages", llm.OpenAICompletions: "/v1/chat/completions", llm.OpenAIResponses: "/v1/responses",
}

func open(t interface{ Fatal(...any) }, ref, url string) Client {
	client, err := Open(describe(ref), Endpoint{BaseURL: url + paths[describe(ref).API], Auth: StaticKey{Token: fakemodel.Key}})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func user(text string) llm.Message { return llm.Message{Role: llm.User, Text: text} }

func hello() llm.Request { return llm.Request{Messages: []llm.Message{user("Hello")}} }

func inEveryFormat(t *testing.T, test func(t *testing.T, ref string)) {
	for _, ref := range everyFormat {
		t.Run(string(describe(ref).API), func(t *testing.T) { test(t, ref) })
	}
}

func TestToolRound(t *testing.T) {
	inEveryFormat(t, func(t *testing.T, ref string) {
		api, usage := describe(ref).API, llm.Usage{Fresh: 7, CacheRead: 2000, CacheWrite: 300, Output: 40}
		if api == llm.GoogleGenerativeAI || api == llm.Ollama { // They do not count writes apart.
			usage.Fresh, usage.CacheWrite = 307, 0
		}
		calls := []llm.ToolCall{{ID: "call_1", Name: "read", Arguments: `{"path":"né.md"}`}, {ID: "call_2", Name: "read", Arguments: `{}`}}
		s := start(t, fakemodel.Move{
			Thinking: "Plan", Text: []string{"One ", "moment."},
			Calls: []fakemodel.Call{{Name: "read", Arguments: calls[0].Arguments}, {Name: "read", Arguments: calls[1].Arguments}},
			Usage: &fakemodel.Usage{Input: 7, CacheRead: 2000, CacheWrite: 300, Output: 40},
		}, say("Done."))
		client := open(t, ref, s.URL)
		req := llm.Request{
			System: "Be brief.", Tools: []llm.Tool{readTool}, Messages: []llm.Message{user("Hello")}, MaxTokens: 500, ShowThinking: true,
		}

		var deltas []Delta
		res, err := client.Stream(t.Context(), req, func(d Delta) { deltas = append(deltas, d) })
		if err != nil {
			t.Fatal(err)
		}
		if want := []Delta{{Thinking: "Pl"}, {Thinking: "an"}, {Text: "One "}, {Text: "moment."}}; !slices.Equal(deltas, want) {
			t.Errorf("deltas = %q", deltas)
		}
		answer := llm.Message{Role: llm.Assistant, Text: "One moment.", Calls: calls, Replay: res.Message.Replay}
		if want := (llm.Response{Message: answer, Usage: usage}); !reflect.DeepEqual(res, want) {
			t.Errorf("got %+v, want %+v", res, want)
		}

		req.Messages = append(req.Messages, res.Message,
			llm.Message{Role: llm.ToolResult, CallID: "call_1", Text: "1"}, llm.Message{Role: llm.ToolResult, CallID: "call_2", Text: "2"})
		if res, err = client.Stream(t.Context(), req, nil); err != nil || res.Message.Text != "Done." {
			t.Fatalf("got %+v, %v", res, err)
		}
		got := s.Requests()[1]
		if got.System != req.System || got.MaxTokens != req.MaxTokens ||
			fmt.Sprint(got.Tools) != `[read: Read a <file>. {"type":"object"}]` {
			t.Errorf("the server read %q, %d and %v", got.System, got.MaxTokens, got.Tools)
		}
		conversation := `user: Hello
thinking: Plan
assistant: One moment.
call call_1: read {"path":"né.md"}
call call_2: read {}
result call_1: 1
result call_2: 2
`
		if api == llm.GoogleGenerativeAI { // Its thinking goes back as a signature alone.
			conversation = strings.Replace(conversation, "thinking: Plan\n", "", 1)
		}
		if got.Items.String() != conversation {
			t.Errorf("the server read:\n%s", got.Items)
		}
	})
}

func TestStopReasons(t *testing.T) {
	inEveryFormat(t, func(t *testing.T, ref string) {
		stops := map[fakemodel.End]llm.Stop{fakemodel.Finish: llm.Finished, fakemodel.Limit: llm.Cut, fakemodel.Refuse: llm.Refused}
		switch describe(ref).API {
		case llm.AnthropicMessages:
			stops[fakemodel.Pause] = llm.Paused
		case llm.Ollama: // It has no word for a refusal.
			delete(stops, fakemodel.Refuse)
		}
		for end, stop := range stops {
			res, err := open(t, ref, start(t, fakemodel.Move{End: end}).URL).Stream(t.Context(), hello(), nil)
			if err != nil || res.Stop != stop {
				t.Errorf("stop %d came as %d, %v", stop, res.Stop, err)
			}
		}
	})
}

func TestUnfinishedAnswerKeepsTextAndNoCall(t *testing.T) {
	inEveryFormat(t, func(t *testing.T, ref string) {
		for _, move := range []fakemodel.Move{{End: fakemodel.Truncate}, {End: fakemodel.Cut},
			{End: fakemodel.Fail, Message: "Overloaded"}} {
			move.Text, move.Calls = []string{"Half"}, []fakemodel.Call{{Name: "read", Arguments: "{}"}}
			s := start(t, move)
			res, err := open(t, ref, s.URL).Stream(t.Context(), hello(), nil)
			if e, _ := errors.AsType[*llm.Error](err); e == nil || e.Kind != llm.Transient || !strings.Contains(e.Message, move.Message) {
				t.Errorf("error = %#v", err)
			}
			if res.Message.Text != "Half" || res.Message.Calls != nil || len(s.Requests()) != 1 {
				t.Errorf("got %+v after %d requests", res.Message, len(s.Requests()))
			}
		}
	})
}

func TestCancelEndsAHangingAnswer(t *testing.T) {
	inEveryFormat(t, func(t *testing.T, ref string) {
		s := start(t, fakemodel.Move{Text: []string{"Half"}, End: fakemodel.Hang})
		ctx, cancel := context.WithCancel(t.Context())
		res, err := open(t, ref, s.URL).Stream(ctx, hello(), func(Delta) { cancel() })
		if !errors.Is(err, context.Canceled) || res.Message.Text != "Half" {
			t.Errorf("got %+v, %v", res, err)
		}
	})
}

func TestWrongKeyAndOverflow(t *testing.T) {
	inEveryFormat(t, func(t *testing.T, ref string) {
		s := start(t)
		stranger, err := Open(describe(ref), Endpoint{BaseURL: s.URL, Auth: StaticKey{Token: "sk-secret", Source: "MY_KEY"}})
		if err != nil {
			t.Fatal(err)
		}
		_, err = stranger.Stream(t.Context(), hello(), nil)
		if e, _ := errors.AsType[*llm.Error](err); e == nil || e.Kind != llm.Denied ||
			!strings.Contains(e.Message, "MY_KEY") || strings.Contains(e.Message, "sk-secret") {
			t.Errorf("wrong key: %#v", err)
		}
		s.SetWindow(1)
		_, err = open(t, ref, s.URL).Stream(t.Context(), hello(), nil)
		if e, _ := errors.AsType[*llm.Error](err); e == nil || e.Kind != llm.Overflow {
			t.Errorf("overflow: %#v", err)
		}
	})
}

var (
	anyText   = rapid.SampledFrom([]string{"", " \n", "Hello", "日本語 <b>", "bad \xff byte"})
	anyImages = rapid.SliceOfN(rapid.SampledFrom([]llm.Image{{MediaType: "image/png", Data: png}, {MediaType: "image/gif"}}), 0, 2)
	anyLevel  = rapid.SampledFrom([]llm.Thinking{"", "off", "minimal", "low", "medium", "high", "xhigh", "max", "adaptive"})
	anyCall   = rapid.Custom(func(t *rapid.T) llm.ToolCall {
		return llm.ToolCall{
			ID:        rapid.SampledFrom([]string{"", "call_0", "functions.read:0", strings.Repeat("x", 70)}).Draw(t, "id"),
			Name:      rapid.SampledFrom([]string{"read", "", "made up.name"}).Draw(t, "name"),
			Arguments: rapid.SampledFrom([]string{`{"path": "a"}`, "", `{"path":`, "[1]", "null"}).Draw(t, "arguments"),
		}
	})
)

// followUp returns what may come between two requests: results for m's calls, then other messages.
func followUp(t *rapid.T, m llm.Message) (next []llm.Message) {
	for _, call := range m.Calls {
		next = append(next, llm.Message{
			Role: llm.ToolResult, CallID: call.ID, Failed: rapid.Bool().Draw(t, "failed"),
			Text: anyText.Draw(t, "result"), Images: anyImages.Draw(t, "images"),
		})
	}
	if len(next) == 0 && rapid.Bool().Draw(t, "alert") {
		next = append(next, llm.Message{Role: llm.Assistant, Text: "An alert."})
	}
	for range rapid.IntRange(1-min(len(m.Calls), 1), 2).Draw(t, "messages") {
		next = append(next, llm.Message{Role: llm.User, Text: anyText.Draw(t, "text"), Images: anyImages.Draw(t, "images")})
	}
	return next
}

func anyRequest(t *rapid.T) llm.Request {
	return llm.Request{
		System: anyText.Draw(t, "system"), Tools: []llm.Tool{readTool, {Name: "bare"}}, Messages: followUp(t, llm.Message{}),
		MaxTokens: rapid.SampledFrom([]int{0, 1, 3000, 1 << 30}).Draw(t, "max"), Temperature: new(1.5),
		Cache: llm.Cache{TTL: llm.LongTTL, Key: "key"},
	}
}

func TestNoHistoryIsRefused(t *testing.T) {
	s := start(t)
	property.Check(t, func(t *rapid.T) {
		req := anyRequest(t)
		models := rapid.SliceOfN(rapid.SampledFrom(everyDialect), 1, 2).Draw(t, "models")
		for range 5 {
			req.Thinking = anyLevel.Draw(t, "level")
			move := fakemodel.Move{
				Text: []string{anyText.Draw(t, "answer")}, Thinking: rapid.SampledFrom([]string{"", "Plan"}).Draw(t, "thinking"),
			}
			foreign := rapid.Bool().Draw(t, "foreign")
			move.Calls = rapid.SliceOfN(rapid.Just(fakemodel.Call{Name: "read", Arguments: `{"path":`}), 0, 2).Draw(t, "calls")
			s.Queue(move)
			res, err := open(t, rapid.SampledFrom(models).Draw(t, "model"), s.URL).Stream(t.Context(), req, nil)
			if err != nil {
				t.Fatal(err)
			}
			if foreign {
				res.Message.Replay, res.Message.Calls = nil, rapid.SliceOfN(anyCall, 0, 3).Draw(t, "foreign calls")
				for i := range req.Messages[:rapid.IntRange(0, len(req.Messages)).Draw(t, "stripped")] {
					req.Messages[i].Replay = nil
				}
			}
			req.Messages = append(append(req.Messages, res.Message), followUp(t, res.Message)...)
		}
	})
}

func TestRequestsOnlyGrowAtTheEnd(t *testing.T) {
	s := start(t)
	property.Check(t, func(t *rapid.T) {
		client, req := open(t, rapid.SampledFrom(everyDialect).Draw(t, "model"), s.URL), anyRequest(t)
		send := func() []byte {
			s.Queue(say("Hi"))
			if _, err := client.Stream(t.Context(), req, nil); err != nil {
				t.Fatal(err)
			}
			all := s.Requests()
			body := bytes.ReplaceAll(all[len(all)-1].Body, []byte(`,{"cachePoint":{"type":"default","ttl":"1h"}}`), nil)
			return bytes.ReplaceAll(body, []byte(`,"cache_control":{"type":"ephemeral","ttl":"1h"}`), nil)
		}
		var earlier []byte
		for range 3 {
			body := send()
			if again := send(); !bytes.Equal(body, again) {
				t.Fatalf("one request, two bodies:\n%s\n%s", body, again)
			}
			if !bytes.HasPrefix(body, earlier) {
				t.Fatalf("the prefix changed:\n%s\n%s", earlier, body)
			}
			earlier = bytes.TrimSuffix(body, []byte("]}\n"))
			answer := llm.Message{Role: llm.Assistant, Text: "Hi", Calls: rapid.SliceOfN(anyCall, 0, 3).Draw(t, "calls")}
			req.Messages = append(append(req.Messages, answer), followUp(t, answer)...)
		}
	})
}
