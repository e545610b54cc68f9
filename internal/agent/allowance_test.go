package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// A loopingModel never answers. In the user's conversation it uses a tool over and over, and in any other it looks at the status.
type loopingModel struct {
	tool, arguments string
	calls           atomic.Int32
}

func (m *loopingModel) Stream(_ context.Context, request llm.Request, _ func(provider.Delta)) (llm.Response, error) {
	n := m.calls.Add(1)
	call := llm.ToolCall{ID: fmt.Sprint("call", n), Name: "session_status", Arguments: "{}"}
	switch first := request.Messages[0].Text; {
	case strings.Contains(request.Messages[len(request.Messages)-1].Text, "Hello."):
		return says("Hello."), nil
	case strings.Contains(first, "Loop."):
		call.Name, call.Arguments = m.tool, m.arguments
	}
	return llm.Response{Message: llm.Message{Calls: []llm.ToolCall{call}}}, nil
}

func TestATurnSharesItsStepsWithAllThatItStarts(t *testing.T) {
	for tool, arguments := range map[string]string{
		"sessions_spawn": `{"task":"Dig."}`, "sessions_send": `{"sessionKey":"agent:main:explicit:other","message":"Dig."}`,
	} {
		t.Run(tool, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			r.write("../chela.json", `{agents: {defaults: {model: "test/main"}}, tools: {loopDetection: {enabled: false}, sessions: {visibility: "agent"}},
				models: {providers: {test: {baseUrl: "http://127.0.0.1:1", api: "anthropic-messages", models: [{id: "main"}]}}}}`)
			cfg, err := config.Load(config.Host{Home: r.home})
			r.check(err)
			model := &loopingModel{tool: tool, arguments: arguments}
			open := func(llm.Model, provider.Endpoint) (provider.Client, error) { return model, nil }
			rt := app.Base{Store: store.New(cfg.StateDir), Now: time.Now, OpenModel: open}.Runtime(cfg)
			defer func() { r.check(rt.Close()) }()
			turn := func(key, text string) error {
				return rt.With(t.Context(), agent.Address{Key: key}, 0, func(s *agent.Session) error {
					_, err := s.Turn(t.Context(), agent.Message{Text: text}, func(agent.Event) {})
					return err
				})
			}
			r.check(turn("agent:main:explicit:other", "Hello."))
			model.calls.Store(0)

			err = turn("agent:main:main", "Loop.")
			// A child that is cancelled may have taken a step and not yet made its call.
			if n := model.calls.Load(); n > 50 || n < 45 || !strings.Contains(fmt.Sprint(err), "stopped after 50 steps") {
				t.Errorf("%d calls, and then: %v", n, err)
			}
			r.check(turn("agent:main:main", "Hello."))
		})
	}
}

func TestACallThatFailsAfterItWasBilledIsCounted(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(200_000, "budget: {daily: 1}")
	cutShort := func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Usage: llm.Usage{Fresh: 500_000}}, &llm.Error{Kind: llm.Transient, Message: "cut", RetryAfter: time.Nanosecond}
	}
	if err := r.try(t.Context(), "Hello.", cutShort); !strings.Contains(fmt.Sprint(err), "budget is used up") || len(r.requests) != 1 {
		t.Errorf("%d requests, and then: %v", len(r.requests), err)
	}
}

func TestAJobsBilledSearchIsUnattendedSpending(t *testing.T) {
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices": [{"message": {"content": "High at six."}}], "usage": {"prompt_tokens": 9, "completion_tokens": 4}}`)
	}))
	defer engine.Close()
	r := newRig(t, t.TempDir())
	search := fmt.Sprintf(`{tools: {web: {search: {provider: "perplexity", apiKey: "pplx-key", baseUrl: %q}}},`, engine.URL)
	r.write("../chela.json", strings.Replace(r.read("../chela.json"), "{", search, 1))
	r.script = []move{calls("web_search", `{"query": "tides"}`)}

	r.check(r.with(t.Context(), func(s *agent.Session) error {
		if _, err := s.Turn(t.Context(), agent.Message{Text: "Look up the tides.", Tag: agent.CronTag}, r.emit); err != nil {
			return err
		}
		spent, err := s.Runtime.Store.Spending().Between(t.Context(), "", r.now, r.now)
		if !slices.ContainsFunc(spent, func(s store.Spent) bool { return s.Purpose == store.Search && s.Unattended }) {
			t.Errorf("spent %+v after\n%s", spent, transcript(r.last()))
		}
		return err
	}))
}
