package agent_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// tester is what [testing.T] and [rapid.T] share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

// A rig is a home folder with a scripted model. Each turn opens the store and
// the config anew, as a new process would.
type rig struct {
	t       tester
	home    string
	now     time.Time
	address agent.Address

	// model answers what the script does not.
	model    func(llm.Request) (llm.Response, error)
	script   []move
	requests []llm.Request
	asked    []string // the model of each request
	events   []agent.Event
}

type move func(context.Context, llm.Request) (llm.Response, error)

func newRig(t tester, home string) *rig {
	r := &rig{t: t, home: home, now: time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC)}
	r.model = func(llm.Request) (llm.Response, error) { return says("OK."), nil }
	r.configure(200_000, "")
	r.write("AGENTS.md", "# Rules\n\n- Be kind.\n")
	return r
}

// configure sets the models' window, and more of agents.defaults.
func (r *rig) configure(window int, defaults string) {
	if !strings.HasPrefix(defaults, "model:") {
		defaults = `model: "test/main", ` + defaults
	}
	r.write("../chela.json", fmt.Sprintf(`{
		agents: {defaults: {userTimezone: "UTC", %s}},
		models: {providers: {test: {baseUrl: "http://127.0.0.1:1", api: "anthropic-messages", models: [
			{id: "main", contextWindow: %[2]d, reasoning: true, input: ["text", "image"]}, {id: "spare", contextWindow: %[2]d},
			{id: "tiny", contextWindow: 4096},
		]}}},
	}`, defaults, window))
}

func (r *rig) path(name string) string { return filepath.Join(r.home, ".chela", "workspace", name) }

func (r *rig) write(name, content string) {
	r.t.Helper()
	r.check(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	r.check(os.WriteFile(r.path(name), []byte(content), 0o600))
}

func (r *rig) read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.path(name))
	r.check(err)
	return string(data)
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *rig) with(ctx context.Context, use func(*agent.Session) error) error {
	cfg, err := config.Load(config.Host{Home: r.home})
	if err != nil {
		return err
	}
	rt := app.Base{
		Store: store.New(cfg.StateDir), Now: func() time.Time { return r.now },
		OpenModel: func(m llm.Model, _ provider.Endpoint) (provider.Client, error) { return client{r, m.ID}, nil },
	}.Runtime(cfg)
	defer func() { r.check(rt.Close()) }()
	return rt.With(ctx, r.address, 0, use)
}

func (r *rig) emit(e agent.Event) { r.events = append(r.events, e) }

func (r *rig) try(ctx context.Context, text string, script ...move) error {
	r.script, r.events = script, nil
	return r.with(ctx, func(s *agent.Session) error {
		_, err := s.Turn(ctx, agent.Message{Text: text}, r.emit)
		return err
	})
}

// send runs a turn that must succeed, and returns its last request.
func (r *rig) send(text string, script ...move) llm.Request {
	r.t.Helper()
	r.check(r.try(r.t.Context(), text, script...))
	return r.last()
}

func (r *rig) last() llm.Request { return r.requests[len(r.requests)-1] }

func (r *rig) wait(d time.Duration) { r.now = r.now.Add(d) }

// lastCause returns why the latest turn's first request missed the cache.
func (r *rig) lastCause() (cause string) {
	r.check(r.with(r.t.Context(), func(s *agent.Session) error {
		calls, err := s.Runtime.Store.Calls().Latest(r.t.Context(), s.Conversation, 10)
		for _, call := range calls {
			if call.Purpose == store.Reply {
				cause = call.Cause
			}
		}
		return err
	}))
	return cause
}

func (r *rig) warned(part string) bool {
	return slices.ContainsFunc(r.events, func(e agent.Event) bool {
		warning, ok := e.(agent.Warning)
		return ok && strings.Contains(warning.Text, part)
	})
}

type client struct {
	*rig
	id string
}

func (c client) Stream(ctx context.Context, request llm.Request, emit func(provider.Delta)) (answer llm.Response, err error) {
	if fault := malformed(request); fault != "" {
		c.t.Fatalf("a provider would reject this: %s\n%s", fault, transcript(request))
	}
	c.requests, c.asked = append(c.requests, request), append(c.asked, c.id)
	if len(c.script) == 0 {
		answer, err = c.model(request)
	} else {
		next := c.script[0]
		c.script = c.script[1:]
		answer, err = next(ctx, request)
	}
	if answer.Message.Text != "" {
		emit(provider.Delta{Text: answer.Message.Text})
	}
	return answer, err
}

func malformed(request llm.Request) string {
	if len(request.Messages) == 0 || request.Messages[0].Role != llm.User || request.Messages[len(request.Messages)-1].Role == llm.Assistant {
		return "it must start with the user, and not end with the assistant"
	}
	var open []llm.ToolCall
	for _, m := range request.Messages {
		switch {
		case m.Role != llm.ToolResult && len(open) == 0:
			open = m.Calls
		case m.Role != llm.ToolResult || len(open) == 0 || open[0].ID != m.CallID:
			return "calls and results do not pair up"
		default:
			open = open[1:]
		}
	}
	if len(open) > 0 {
		return "a call has no result"
	}
	return ""
}

func says(text string) llm.Response {
	return llm.Response{Message: llm.Message{Role: llm.Assistant, Text: text}}
}

func answers(answer llm.Response) move {
	return func(context.Context, llm.Request) (llm.Response, error) { return answer, nil }
}

// calls makes a move from pairs of a tool's name and its arguments. It has thinking to replay.
func calls(pairs ...string) move {
	return func(_ context.Context, request llm.Request) (llm.Response, error) {
		answer := says("")
		answer.Message.Replay = &llm.Replay{Model: "test/main", Data: []byte(`"thought"`)}
		for pair := range slices.Chunk(pairs, 2) {
			id := fmt.Sprintf("call_%d_%d", len(request.Messages), len(answer.Message.Calls))
			answer.Message.Calls = append(answer.Message.Calls, llm.ToolCall{ID: id, Name: pair[0], Arguments: pair[1]})
		}
		return answer, nil
	}
}

func reads(path string) move { return calls("read", fmt.Sprintf(`{"path":%q}`, path)) }

func fails(kind llm.Kind, retryAfter time.Duration) move {
	return func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{}, &llm.Error{Kind: kind, Message: "scripted failure", RetryAfter: retryAfter}
	}
}

// transcript shows a request's messages.
func transcript(request llm.Request) string {
	var out strings.Builder
	for _, m := range request.Messages {
		fmt.Fprintf(&out, "%s: %s", m.Role, m.Text)
		for _, call := range m.Calls {
			fmt.Fprintf(&out, "(%s %s)", call.Name, call.Arguments)
		}
		if m.Replay != nil {
			out.WriteString(" +thinking")
		}
		out.WriteString(strings.Repeat(" +image", len(m.Images)) + "\n")
	}
	return out.String()
}

func everything(request llm.Request) string { return request.System + "\n" + transcript(request) }

func prose(sentences int) string {
	var out strings.Builder
	for i := range sentences {
		fmt.Fprintf(&out, "This is sentence %d, about the garden and the weather.\n", i+1)
	}
	return out.String()
}
