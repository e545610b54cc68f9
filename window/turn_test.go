package window_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// step sends the next request, and records the answer.
func step(t *testing.T, w *window.Window, d window.Draft, answer llm.Message) llm.Request {
	t.Helper()
	request, err := w.Next(d, send)
	if err != nil {
		t.Fatal(err)
	}
	w.Record(d, request, llm.Response{Message: answer, Usage: llm.Usage{CacheRead: window.Estimate(request)}}, noon)
	return request
}

func TestChangesToACallersOwnSections(t *testing.T) {
	own := func(name, body string) prompt.Params {
		return prompt.Params{
			Files:    []prompt.File{{Name: "AGENTS.md", Content: rules}},
			Sections: []prompt.CustomSection{{Name: name, Body: body, Setting: name == "Mood"}},
		}
	}
	limited := func(total int) prompt.Params { return prompt.Params{Tokens: prompt.TokenLimits{Total: total}} }
	for name, c := range map[string]struct {
		before, after prompt.Params
		notice, cause string
	}{
		"nothing":                 {own("Mine", "a"), own("Mine", "a"), "", ""},
		"a new line":              {own("Mine", "a"), own("Mine", "a\nb"), "Added to Mine:\nb", ""},
		"a new section":           {own("Mine", ""), own("Mine", "a"), "Added to Mine:\n## Mine\na", ""},
		"a reworded line":         {own("Mine", "a"), own("Mine", "b"), "", "Mine changed"},
		"a removed section":       {own("Mine", "a"), own("Mine", ""), "", "Mine was removed"},
		"a setting":               {own("Mood", "calm"), own("Mood", "keen"), "Mood now reads: keen", ""},
		"a replaced Runtime":      {own("Runtime", "a"), own("Runtime", "b"), "", "Runtime changed"},
		"replaced skills":         {own("Skills", "<a>"), own("Skills", "<b>"), "", "Skills changed"},
		"replaced files":          {own("Project Context", "a"), own("Project Context", "b"), "", "Project Context changed"},
		"a file's name, the same": {own("AGENTS.md", "a"), own("AGENTS.md", "a"), "", ""},
		"a file's name, reworded": {own("AGENTS.md", "a"), own("AGENTS.md", "b"), "", "AGENTS.md (2) changed"},
		"the identity":            {prompt.Params{Identity: "Ada"}, prompt.Params{Identity: "Bo"}, "", "Identity changed"},
		"an omitted section":      {prompt.Params{}, prompt.Params{Omit: []string{"Safety"}}, "", "Safety was removed"},
		"only the order":          {prompt.Params{}, prompt.Params{Order: []string{"Safety"}}, "", ""},
		"a token limit":           {limited(900), limited(800), "", "size limits changed"},
	} {
		w := warm(window.Draft{Model: llm.Model{ID: "m"}}.Build(c.before))
		notice := w.Refresh(window.Draft{Model: llm.Model{ID: "m"}}.Build(c.after), noon)
		if notice != c.notice || w.State.Cause != c.cause {
			t.Errorf("%s: got the notice %q and the cause %q", name, notice, w.State.Cause)
		}
	}
}

func TestASavedWindowGoesOnWithAWarmCache(t *testing.T) {
	schema := json.RawMessage("{\n  \"type\": \"object\", \"description\": \"a <path>\"\n}")
	d := window.Draft{Tools: []llm.Tool{{Name: "read", Schema: schema}}, Model: llm.Model{Images: true}}.Build(prompt.Params{})
	var w, restored window.Window
	w.Begin(d, window.Input{Text: "Look", Sender: "Ana", Images: []llm.Image{{MediaType: "image/png", Data: []byte{1}}}}, noon)
	replay := &llm.Replay{Model: "m", Data: json.RawMessage(`[1]`)}
	step(t, &w, d, llm.Message{Calls: []llm.ToolCall{{ID: "1", Name: "read", Arguments: "{}"}}, Replay: replay})
	w.Append(llm.Message{Role: llm.ToolResult, CallID: "1", Text: strings.Repeat("x", 500)}, noon).Metadata = json.RawMessage(`{"mine":1}`)
	step(t, &w, d, llm.Message{Text: "Seen."})

	saved, err := json.Marshal(w)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(saved, &restored); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(restored.Entries, w.Entries) || restored.State != w.State || restored.Head.System() != w.Head.System() {
		t.Errorf("saved %+v\nrestored %+v", w, restored)
	}
	if notice := restored.Refresh(d, noon); notice != "" || restored.State.Cause != "" {
		t.Errorf("after a restart, the notice is %q and the cause of a miss %q", notice, restored.State.Cause)
	}
	if restored.Refresh(d, noon.Add(24*time.Hour)); restored.State.Diff != "" {
		t.Errorf("a head that was rebuilt as it was has the diff %q", restored.State.Diff)
	}
	for _, other := range []string{`{}`, `{"version":2}`, `[]`} {
		if json.Unmarshal([]byte(other), &restored) == nil || len(restored.Entries) != len(w.Entries) {
			t.Errorf("%s was read as a window", other)
		}
	}
}

func TestAResultThatWasSetAsideCanBeRecalled(t *testing.T) {
	d, result := draft(rules), strings.Repeat("A long page. ", 100)
	var w window.Window
	ask(&w, d, "Read it.", "")
	step(t, &w, d, llm.Message{Calls: []llm.ToolCall{{ID: "1", Name: "read"}}})
	w.Append(llm.Message{Role: llm.ToolResult, CallID: "1", Text: result}, noon)
	step(t, &w, d, llm.Message{Text: "Done."})
	ask(&w, d, "Thanks.", "")
	step(t, &w, d, llm.Message{Text: " "})

	w.Begin(d, window.Input{Text: "Again?"}, noon.Add(3*time.Hour))
	request := step(t, &w, d, llm.Message{})
	if len(request.Messages) != 6 || request.Messages[2].Text != "[1300 characters set aside; read chela:entry/3 for them]" {
		t.Errorf("want a stub, and no empty answer; got %+v", request.Messages)
	}
	for handle, want := range map[string]string{"chela:entry/3": result, "chela:entry/99": "", "3": ""} {
		if m, ok := w.Recall(handle); m.Text != want || ok != (want != "") {
			t.Errorf("Recall(%q) = %q, %t", handle, m.Text, ok)
		}
	}
}

func TestALongConversationStaysInsideTheWindow(t *testing.T) {
	d := window.Draft{Model: llm.Model{ContextWindow: 4000}}.Build(prompt.Params{})
	var w window.Window
	ask(&w, d, "Always answer in French.", "")
	for i := range 100 {
		request := step(t, &w, d, llm.Message{Text: strings.Repeat("Une longue réponse. ", 30)})
		size := window.Estimate(request)
		if size+request.MaxTokens > 4000 || request.MaxTokens < 500 || !strings.Contains(request.Messages[0].Text, "in French") {
			t.Fatalf("request %d has %d tokens, allows %d more, and starts %q", i, size, request.MaxTokens, request.Messages[0].Text)
		}
		ask(&w, d, fmt.Sprint("Question ", i), "")
	}
	if w.Head.Summary.Text != "OK." {
		t.Errorf("the summary is %q", w.Head.Summary.Text)
	}
}

func TestNextFailsAndChangesNothing(t *testing.T) {
	small := window.Draft{Model: llm.Model{ContextWindow: 4000}}
	silent := func(llm.Request) (llm.Response, error) { return llm.Response{}, nil }
	down := func(llm.Request) (llm.Response, error) { return llm.Response{}, errors.New("the model is down") }
	for want, c := range map[string]struct {
		params  prompt.Params
		message string
		send    window.SendFunc
	}{
		"wrote no summary":  {prompt.Params{}, "Hi", silent},
		"the model is down": {prompt.Params{}, "Hi", down},
		"largest parts are the message": {prompt.Params{Omit: []string{"Identity"}, Mode: prompt.None}, strings.Repeat("word ", 5000),
			send},
		`no section named ["Typo"]`: {prompt.Params{Omit: []string{"Typo"}}, "Hi", send},
	} {
		d := small.Build(c.params)
		w := warm(d)
		w.Append(llm.Message{Role: llm.Assistant, Text: strings.Repeat("word ", 3000)}, noon)
		ask(w, d, c.message, "")
		before := *w
		if _, err := w.Next(d, c.send); err == nil || !strings.Contains(err.Error(), want) || !reflect.DeepEqual(*w, before) {
			t.Errorf("want %q and an unchanged window; got %v", want, err)
		}
	}
}
