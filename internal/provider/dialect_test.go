package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/llm"
)

// afterAFailedTurn ends in a tool round that got no answer, and then the user's next message.
func afterAFailedTurn() llm.Request {
	return llm.Request{Tools: []llm.Tool{readTool}, Messages: []llm.Message{
		user("Read a."),
		{Role: llm.Assistant, Calls: []llm.ToolCall{{ID: "toolu_01A09q90qw90lq917835lq9", Name: "read", Arguments: `{"path":"a"}`}}},
		{Role: llm.ToolResult, CallID: "toolu_01A09q90qw90lq917835lq9", Text: "A"},
		user("Hello?"),
	}}
}

func TestMistralsRulesAreKeptOnAnyHost(t *testing.T) {
	for _, ref := range []string{"mistral/mistral-large-latest", "local/devstral-small-2"} {
		s := start(t, say("Hi"))
		if _, err := open(t, ref, s.URL).Stream(t.Context(), afterAFailedTurn(), nil); err != nil || s.Err() != nil {
			t.Errorf("%s: %v, %v", ref, err, s.Err())
		}
	}
}

func TestARejectedFormIsLearntOnce(t *testing.T) {
	s, quirks := start(t, say("One"), say("Two")), new(Quirks)
	for _, wantRequests := range []int{3, 4} { // The first turn meets both of the rules.
		client, err := Open(describe("local/nemo"), Endpoint{BaseURL: s.URL, Auth: StaticKey{Token: fakemodel.Key}, Quirks: quirks})
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.Stream(t.Context(), afterAFailedTurn(), nil)
		if err != nil || len(s.Requests()) != wantRequests {
			t.Fatalf("%v after %d requests", err, len(s.Requests()))
		}
	}
}

func TestEachRejectedFormIsMendedOrReported(t *testing.T) {
	for _, c := range []struct {
		ref     string
		status  int
		message string
		field   string // which the second request lacks
	}{
		{"local/m", 400, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", "max_tokens"},
		{"local/m", 400, "Unrecognized request argument supplied: stream_options", "stream_options"},
		{"local/m", 400, "invalid temperature: only 1 is allowed for this model", "temperature"},
		{"local/m", 500, "Jinja Exception: Conversation roles must alternate user/assistant/user/assistant/...", `"call_1"},{"role":"user"`},
		{"anthropic/claude-opus-5-5", 400, "Unexpected value(s) `thinking-display-updates-2026-08-18` for the `anthropic-beta` header.", `"updates"`},
	} {
		refusal := fakemodel.Move{Status: c.status, Message: c.message}
		s, req := start(t, refusal, say("Hi"), refusal), afterAFailedTurn()
		req.Messages[1].Calls[0].ID, req.Messages[2].CallID = "call_1", "call_1"
		req.Temperature, req.Thinking = new(0.5), llm.ThinkLow
		client := open(t, c.ref, s.URL)
		if _, err := client.Stream(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
		sent := s.Requests()
		if !bytes.Contains(sent[0].Body, []byte(c.field)) || bytes.Contains(sent[1].Body, []byte(c.field)) {
			t.Errorf("after %q, sent\n%s%s", c.message, sent[0].Body, sent[1].Body)
		}
		_, err := client.Stream(t.Context(), req, nil)
		if _, classified := errors.AsType[*llm.Error](err); !classified || len(s.Requests()) != 3 {
			t.Errorf("the same refusal again gave %v after %d requests", err, len(s.Requests()))
		}
	}
}

func TestClaudesUpdatesAreText(t *testing.T) {
	const cut = "This part of the response was interrupted before it finished."
	s := start(t,
		fakemodel.Move{Thinking: "Private", Update: "I will read it.", Text: []string{"Now."}, Calls: []fakemodel.Call{{Name: "read", Arguments: "{}"}}},
		fakemodel.Move{Update: cut, End: fakemodel.Limit}, say("Done."))
	client, req := open(t, "anthropic/claude-sonnet-5-5", s.URL), hello()
	req.Thinking = llm.ThinkLow
	var shown Delta
	res, err := client.Stream(t.Context(), req, func(d Delta) { shown = Delta{Text: shown.Text + d.Text, Thinking: shown.Thinking + d.Thinking} })
	if want := "I will read it.\n\nNow."; err != nil || res.Message.Text != want || shown != (Delta{Text: want}) {
		t.Fatalf("got %q and %v, and showed %q", res.Message.Text, err, shown)
	}

	req.Messages = append(req.Messages, res.Message, llm.Message{Role: llm.ToolResult, CallID: "call_1", Text: "A"})
	res, err = client.Stream(t.Context(), req, nil)
	if err != nil || res.Message.Text != "" {
		t.Errorf("an update that was cut off gave %q, %v", res.Message.Text, err)
	}
	if got := s.Requests()[1].Items[1:4].String(); got != "thinking: \nthinking: I will read it.\nassistant: Now.\n" {
		t.Errorf("it went back as:\n%s", got)
	}

	req.Messages[1].Replay = nil
	if _, err := client.Stream(t.Context(), req, nil); err != nil || s.Requests()[2].Items[1].Text != "I will read it.\n\nNow." {
		t.Errorf("without its thinking it went back as %v, %v", s.Requests()[2].Items, err)
	}
}

func TestAConversationMovesBetweenAServersTwoAPIs(t *testing.T) {
	for ref, native := range map[string]llm.API{"google/gemini-3.5-flash": llm.GoogleGenerativeAI, "ollama/qwen3:8b": llm.Ollama} {
		for _, order := range [][2]llm.API{{llm.OpenAICompletions, native}, {native, llm.OpenAICompletions}} {
			s := start(t, fakemodel.Move{Thinking: "Plan", Calls: []fakemodel.Call{{Name: "read", Arguments: "{}"}}}, say("Done."))
			m, req := describe(ref), hello()
			m.Reasoning, req.Tools = true, []llm.Tool{readTool}
			res, err := asHosted(t, m, order[0], s).Stream(t.Context(), req, nil)
			if err != nil {
				t.Fatal(err)
			}
			req.Messages = append(req.Messages, res.Message, llm.Message{Role: llm.ToolResult, CallID: "call_1", Text: "A"})
			if _, err := asHosted(t, m, order[1], s).Stream(t.Context(), req, nil); err != nil {
				t.Fatal(err)
			}
			sent := s.Requests()[1]
			lostThinking := native == llm.Ollama && !strings.Contains(sent.Items.String(), "thinking: Plan")
			if lostThinking || bytes.Contains(sent.Body, []byte("skip_thought")) {
				t.Errorf("%s in the order %v was sent %s", ref, order, sent.Body)
			}
		}
	}
}

func TestRequestsAreRoutedToAWarmCache(t *testing.T) {
	for ref, want := range map[string]string{"openrouter/vendor/m": ` session_id="key"`, "xai/grok-4.7": "key", "together/m": ""} {
		s, req := start(t, say("Hi")), hello()
		req.Cache = llm.Cache{TTL: llm.ShortTTL, Key: "key"}
		if _, err := asHosted(t, describe(ref), "", s).Stream(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
		if got := settings(t, s, "session_id", "prompt_cache_key") + s.Requests()[0].Header.Get("X-Grok-Conv-Id"); got != want {
			t.Errorf("%s was sent %q", ref, got)
		}
	}
}

func TestOnlyOpenRoutersCostIsRead(t *testing.T) {
	p := newParrot(t)
	for _, c := range []struct{ ref, usage, want string }{
		{"openrouter/vendor/m", `"cost":0.25`, "0.25"},
		{"openrouter/vendor/m:free", `"cost":0`, "0"},
		{"openrouter/vendor/m", `"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`, "5.25"},
		{"openrouter/vendor/m", `"cost":null`, "null"},
		{"local/m", `"cost":{"total_cost":3}`, "null"},
	} {
		p.replies <- `{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,` + c.usage + "}}\n"
		res, err := open(t, c.ref, p.url).Stream(t.Context(), hello(), nil)
		<-p.bodies
		if got, _ := json.Marshal(res.Cost); err != nil || string(got) != c.want {
			t.Errorf("%s with %s cost %s, %v", c.ref, c.usage, got, err)
		}
	}
}

func TestGeminisAnswerIsContinued(t *testing.T) {
	var tokens []string
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ ContinuationToken string }
		data, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(data, &body)
		tokens = append(tokens, body.ContinuationToken)
		end := `"finishReason":"CONTINUATION","continuationToken":"bW9yZQ=="`
		if body.ContinuationToken != "" {
			end = `"finishReason":"STOP"`
		}
		fmt.Fprintf(w, `data: {"candidates":[{"content":{"parts":[{"text":"%d"}]},%s}],`+
			`"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":5}}`+"\n\n", len(tokens), end)
	}))
	defer s.Close()
	res, err := open(t, "google/gemini-3.5-flash", s.URL).Stream(t.Context(), hello(), nil)
	if err != nil || res.Message.Text != "12" || res.Stop != llm.Finished || res.Usage != (llm.Usage{Fresh: 9, Output: 10}) ||
		!slices.Equal(tokens, []string{"", "bW9yZQ=="}) {
		t.Errorf("got %+v and %v, after the tokens %q", res, err, tokens)
	}
}

func TestABedrockARNIsOnePathSegment(t *testing.T) {
	const arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"
	s := start(t, say("Hi"))
	if _, err := open(t, "amazon-bedrock/"+arn, s.URL).Stream(t.Context(), hello(), nil); err != nil || s.Requests()[0].Model != arn {
		t.Errorf("got %v, after %+v", err, s.Requests())
	}
}

func TestAWebPageIsNotTakenForAStream(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!DOCTYPE html>\n<title>Sign in</title>\n")
	}))
	defer s.Close()
	inEveryFormat(t, func(t *testing.T, ref string) {
		if _, err := open(t, ref, s.URL).Stream(t.Context(), hello(), nil); !strings.Contains(fmt.Sprint(err), "answered with text/html") {
			t.Errorf("got %v", err)
		}
	})
}

func TestALoadedOllamaModelKeepsALargerContext(t *testing.T) {
	s := start(t)
	s.LoadOllamaModel("large:latest", 65536)
	s.LoadOllamaModel("small:latest", 4096)
	for _, c := range []struct {
		ref    string
		chosen bool
		want   string
	}{
		{"ollama/large", false, `"num_ctx":65536`},
		{"ollama/large", true, `"num_ctx":32768`},
		{"ollama/small", false, `"num_ctx":32768`},
		{"ollama/large:cloud", false, `"think":false,"options":{"num_predict"`},
	} {
		s.Queue(say("Hi"))
		client, err := Open(describe(c.ref), Endpoint{BaseURL: s.URL, Auth: StaticKey{Token: fakemodel.Key}, Options: Options{OwnContextSize: c.chosen}})
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.Stream(t.Context(), hello(), nil)
		if all := s.Requests(); err != nil || !bytes.Contains(all[len(all)-1].Body, []byte(c.want)) {
			t.Errorf("%+v: %v, after %s", c, err, all[len(all)-1].Body)
		}
	}
}

func TestMistralGetsItsThinkingBackAsABlock(t *testing.T) {
	p, req := newParrot(t), hello()
	replay := &llm.Replay{Model: "mistral/mistral-small-latest", Data: json.RawMessage(`{"block":"Plan"}`)}
	req.Messages = append(req.Messages, llm.Message{Role: llm.Assistant, Text: "Hi", Replay: replay}, user("And?"))
	p.replies <- ""
	_, _ = open(t, replay.Model, p.url).Stream(t.Context(), req, nil) // Only the request matters.
	want := `"content":[{"type":"thinking","thinking":[{"type":"text","text":"Plan"}]},{"type":"text","text":"Hi"}]`
	if body := <-p.bodies; !bytes.Contains(body, []byte(want)) {
		t.Errorf("sent %s", body)
	}
}
