package fakemodel

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func post(t *testing.T, s *Server, path, key, body string) (status int, reply string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/"+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Anthropic-Version", "2023-06-01")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	if err != nil {
		t.Fatal(err)
	}
	return res.StatusCode, string(data)
}

func start(t *testing.T, moves ...Move) *Server {
	s := Start()
	t.Cleanup(s.Close)
	s.Queue(moves...)
	return s
}

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

func turn(role string, blocks ...string) string {
	return fmt.Sprintf(`{"role":%q,"content":%s}`, role, list(blocks...))
}

func messages(turns ...string) string { return `{"max_tokens":9,"messages":` + list(turns...) + "}" }

// with adds fields to a body.
func with(fields, body string) string { return "{" + fields + "," + body[1:] }

func input(items ...string) string { return `{"input":` + list(items...) + "}" }

func TestRejections(t *testing.T) {
	const (
		text       = `{"type":"text","text":"Hi"}`
		marked     = `{"type":"text","text":"Hi","cache_control":{"type":"ephemeral"}}`
		markedLong = `{"type":"text","text":"Hi","cache_control":{"type":"ephemeral","ttl":"1h"}}`
		use        = `{"type":"tool_use","id":"a","name":"read","input":{}}`
		result     = `{"type":"tool_result","tool_use_id":"a","content":"ok"}`
		chatCall   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]}`
		chatResult = `{"role":"tool","tool_call_id":"a","content":"ok"}`
		call       = `{"type":"function_call","call_id":"a","name":"read","arguments":"{}"}`
		output     = `{"type":"function_call_output","call_id":"a","output":"ok"}`
	)
	hi, calls, answers := turn("user", text), turn("assistant", use), turn("user", result)
	long := turn("user", `{"type":"text","text":"`+strings.Repeat("word ", 100)+`"}`)
	thought := func(text, shown string, before Items) string {
		signature := Request{Items: before}.sign(text)
		return turn("assistant", fmt.Sprintf(`{"type":"thinking","thinking":%q,"signature":%q}`, shown, signature), use)
	}
	saidHi := Items{{Kind: User, Text: "Hi"}}

	for _, c := range []struct {
		name, path, key, body string
		status                int
		want                  string
	}{
		{"a valid round", "messages", "", messages(hi, thought("Hm", "Hm", saidHi), turn("user", result, markedLong, marked)), 200, "message_stop"},
		{"wrong key", "messages", "other", messages(hi), 401, "authentication_error"},
		{"unanswered call", "messages", "", messages(hi, calls, hi), 400, "without `tool_result`"},
		{"text ahead of a result", "messages", "", messages(hi, calls, turn("user", text, result)), 400, "without `tool_result`"},
		{"orphan result", "messages", "", messages(answers), 400, "unexpected `tool_use_id`"},
		{"blank text", "messages", "", messages(turn("user", `{"type":"text","text":" "}`)), 400, "non-whitespace"},
		{"bad id", "messages", "", strings.ReplaceAll(messages(hi, calls, answers), `"a"`, `"a.b"`), 400, "should match pattern"},
		{"repeated id", "messages", "", messages(hi, calls, answers, calls, answers), 400, "must be unique"},
		{"five marks", "messages", "", messages(turn("user", marked, marked, marked, marked, marked)), 400, "Found 5"},
		{"mark order", "messages", "", messages(turn("user", marked, markedLong)), 400, "must not come after"},
		{"prefill", "messages", "", messages(hi, turn("assistant", text)), 400, "prefill"},
		{"altered thinking", "messages", "", messages(hi, thought("Hm", "Ah", saidHi), answers), 400, "`thinking` block\""},
		{"changed prefix", "messages", "", messages(hi, thought("Hm", "Hm", nil), answers), 400, "different conversation"},
		{"false image", "messages", "", messages(turn("user", `{"type":"image","source":{"media_type":"image/png","data":"SGk="}}`)), 400, "media type"},
		{"too long", "messages", "", messages(long), 400, "prompt is too long: 125 tokens"},
		{"no thinking", "messages", "", with(`"thinking":{"type":"enabled","budget_tokens":1024}`, strings.Replace(messages(hi, calls, answers), "9", "2000", 1)), 400, "must start with a thinking block"},
		{"thinking off", "messages", "", with(`"model":"claude-opus-5-5","thinking":{"type":"disabled"}`, messages(hi)), 400, "not supported"},
		{"unknown field", "messages", "", with(`"seed":1`, messages(hi)), 400, "unknown field"},

		{"a valid round", "chat/completions", "", messages(hi, chatCall, chatResult), 200, "[DONE]"},
		{"wrong key", "chat/completions", "other", messages(hi), 401, "invalid_api_key"},
		{"unanswered call", "chat/completions", "", messages(hi, chatCall, hi), 400, "must be followed by tool messages"},
		{"orphan result", "chat/completions", "", messages(hi, chatResult), 400, "must be a response"},
		{"long id", "chat/completions", "", strings.ReplaceAll(messages(hi, chatCall, chatResult), `"a"`, `"`+strings.Repeat("a", 41)+`"`), 400, "length 41"},
		{"too long", "chat/completions", "", messages(long), 400, "context_length_exceeded"},
		{"one role twice", "chat/completions", "", messages(hi, hi), 400, "must alternate"},
		{"broken arguments", "chat/completions", "", messages(hi, strings.Replace(chatCall, `"{}"`, `"{"`, 1), chatResult), 400, "Failed to parse"},
		{"unsigned call", "chat/completions", "", with(`"model":"gemini-3-flash"`, messages(hi, chatCall, chatResult)), 400, "thought_signature"},
		{"no thinking", "chat/completions", "", with(`"model":"deepseek-flash","tools":[{"function":{"name":"read"}}]`, messages(hi, chatCall, chatResult)), 400, "reasoning_content"},

		{"a valid round", "responses", "", input(hi, call, output), 200, "response.completed"},
		{"unanswered call", "responses", "", input(hi, call), 400, "No tool output found"},
		{"orphan result", "responses", "", input(hi, output), 400, "No tool call found"},
		{"altered thinking", "responses", "", input(hi, `{"type":"reasoning","summary":[],"encrypted_content":"0.Hm"}`, with(`"id":"fc"`, call), output), 400, "could not be verified"},
	} {
		t.Run(c.path+"/"+c.name, func(t *testing.T) {
			s := start(t, Move{Text: []string{"Hello"}})
			s.SetWindow(100)
			status, reply := post(t, s, c.path, cmp.Or(c.key, Key), c.body)
			if status != c.status || !strings.Contains(reply, c.want) {
				t.Errorf("got %d %s, want %d with %q", status, reply, c.status, c.want)
			}
			if err := s.Err(); (err == nil) != (c.status == http.StatusOK) {
				t.Errorf("after a %d, Err() = %v", status, err)
			}
		})
	}
}

func TestReservedMovesWaitForTheirRequest(t *testing.T) {
	s := start(t, Move{When: "pears", Text: []string{"Green"}}, Move{Text: []string{"Anything"}}, Move{When: "apples", Text: []string{"Red"}})
	for _, c := range [][2]string{{"apples", "Red"}, {"plums", "Anything"}, {"figs", "no move"}, {"pears", "Green"}} {
		if _, reply := post(t, s, "responses", Key, input(`{"role":"user","content":"`+c[0]+`"}`)); !strings.Contains(reply, c[1]) {
			t.Errorf("%s: got %s, want %q", c[0], reply, c[1])
		}
	}
	if got, want := fmt.Sprint(s.Err()), "fake model: request 3: no move is queued for this request"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
