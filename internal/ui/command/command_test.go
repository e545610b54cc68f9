package command_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/command"
	"github.com/chela-agent/chela/llm"
)

const (
	private = "agent:main:main"
	group   = "agent:main:telegram:group:123"
)

// echo answers with its own name, or stays silent if told to.
type echo string

func (e echo) Stream(_ context.Context, r llm.Request, show func(provider.Delta)) (llm.Response, error) {
	text := "<think>plan</think>" + string(e)
	if strings.HasSuffix(r.Messages[len(r.Messages)-1].Text, "Hush") {
		text = "<think>plan</think>NO_REPLY"
	}
	show(provider.Delta{Text: text})
	return llm.Response{Message: llm.Message{Text: text}, Usage: llm.Usage{Fresh: 2000, Output: 100}}, nil
}

func newRuntime(t *testing.T) *agent.Runtime {
	home := t.TempDir()
	err := os.Mkdir(filepath.Join(home, ".chela"), 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(home, ".chela", "chela.json"), []byte(`{
			agents: {defaults: {model: "test/main"}}, commands: {ownerAllowFrom: ["telegram:7"]},
			models: {providers: {test: {baseUrl: "http://127.0.0.1:1", api: "anthropic-messages", models: [{id: "main", cost: {input: 1, output: 5}}]}}},
		}`), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(config.Host{Home: home})
	if err != nil {
		t.Fatal(err)
	}
	rt := app.Base{
		Store: store.New(cfg.StateDir), Now: time.Now,
		OpenModel: func(m llm.Model, _ provider.Endpoint) (provider.Client, error) { return echo(m.ID), nil },
	}.Runtime(cfg)
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

// chat sends an owner's message from a chat, and returns the messages that it gets back.
func chat(t *testing.T, rt *agent.Runtime, key, text string) (texts []string) {
	t.Helper()
	err := rt.With(t.Context(), agent.Address{Key: key, Channel: "telegram", Sender: "7"}, 0, func(s *agent.Session) error {
		ctx := channel.WithOrigin(t.Context(), &channel.Inbound{Text: text})
		reply, err := command.Respond(ctx, s, agent.Message{Text: text}, func(agent.Event) {})
		for _, said := range reply.Outputs {
			texts = append(texts, said.Text)
		}
		return err
	})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return texts
}

func TestExtras(t *testing.T) {
	rt := newRuntime(t)
	for _, step := range []struct {
		key, text string
		want      []string
	}{
		{private, "/reasoning on Hi", []string{"Reasoning:\nplan", "main"}},
		{private, "/reasoning on Hush", nil},
		{private, "Hi", []string{"main"}},
		{group, "/reasoning on Hi", []string{"main"}},
		{private, "/usage full", []string{"Usage footer: full."}},
		{private, "Hi", []string{"main\n\nUsage: 2000 in (0 cached), 100 out, $0.0025, test/main"}},
		{private, "/model test/other Hi", []string{"other\n\nUsage: 2000 in (0 cached), 100 out, price unknown, test/other"}},
	} {
		if got := chat(t, rt, step.key, step.text); !slices.Equal(got, step.want) {
			t.Errorf("%s in %s gave %q, want %q", step.text, step.key, got, step.want)
		}
	}
}

func TestTablesAreFencedAndShowAGroupNoPath(t *testing.T) {
	rt := newRuntime(t)
	chat(t, rt, group, "Hi")
	for _, text := range []string{"/status", "/context", "/context detail", "/context why"} {
		got := chat(t, rt, group, text)[0]
		if !strings.HasPrefix(got, "```\n") || !strings.HasSuffix(got, "\n```") || strings.Contains(got, rt.Home) || strings.Contains(got, "USER.md") {
			t.Errorf("%s gave\n%s", text, got)
		}
	}
	if got := chat(t, rt, private, "/context")[0]; !strings.Contains(got, rt.Home) {
		t.Errorf("the owner is not told the workspace:\n%s", got)
	}
}

func TestResumeKeepsDirectives(t *testing.T) {
	err := newRuntime(t).With(t.Context(), agent.Address{}, 0, func(s *agent.Session) error {
		m, ignore := agent.Message{Text: "/model test/other Hi", Ticket: 1}, func(agent.Event) {}
		if _, err := command.Respond(t.Context(), s, m, ignore); err != nil {
			return err
		}
		reply, err := command.Resume(t.Context(), s, m, ignore)
		if reply.Model.ID != "other" || reply.Text() != "other" {
			t.Errorf("resumed with %s, which said %q", reply.Model.ID, reply.Text())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnInterruptedCommandNamesOneThatWorks(t *testing.T) {
	for text, check := range map[string]string{"/undo list": "/undo list", "/budget lift 5": "/budget"} {
		rt := newRuntime(t)
		var answer string
		for range 2 { // The inbox gives the message again if the gateway stops before the answer is stored.
			err := rt.With(t.Context(), agent.Address{Key: private}, 0, func(s *agent.Session) error {
				reply, err := command.Respond(t.Context(), s, agent.Message{Text: text, Ticket: 1}, func(agent.Event) {})
				answer = reply.Text()
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if !strings.Contains(answer, "`"+check+"` shows whether it took effect") {
			t.Errorf("%s was answered %q the second time", text, answer)
		}
		chat(t, rt, private, check)
	}
}
