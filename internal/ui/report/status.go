package report

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
)

// Status says what an agent runs on.
type Status struct {
	Version   string   `json:"version"`
	Agent     string   `json:"agent"`
	Model     string   `json:"model"`
	Fallbacks []string `json:"fallbacks"`
	Workspace string   `json:"workspace"`
	Config    string   `json:"config"` // empty if there is no file
	State     string   `json:"state"`
	Sandbox   string   `json:"sandbox"` // the mode
	// ContextTokens is the provider's count of the conversation's last request, if that still holds.
	ContextTokens int `json:"contextTokens,omitempty"`
	// Budget is nil if the database cannot be read.
	Budget *Budget `json:"budget,omitempty"`

	Gateway  Gateway   `json:"gateway"`
	Channels []Channel `json:"channels"`
}

// Gateway says whether one runs on the state folder, and where.
type Gateway struct {
	Running bool   `json:"running"`
	URL     string `json:"url,omitempty"`
	PID     int    `json:"pid,omitempty"`
}

func (g Gateway) text() string {
	if !g.Running {
		return "not running"
	}
	return fmt.Sprintf("running at %s (process %d)", g.URL, g.PID)
}

// Channel says how a chat account stands.
type Channel struct {
	Service string `json:"service"`
	Account string `json:"account"`
	State   string `json:"state"`
	Problem string `json:"problem,omitempty"`
}

// NewStatus describes a session's agent. It calls no model.
func NewStatus(ctx context.Context, s *agent.Session, gateway Gateway, channels []Channel) Status {
	rt := s.Runtime
	status := Status{
		Version: rt.Version, Config: rt.Config.Path, State: rt.Config.StateDir,
		Agent: s.Agent.ID, Workspace: s.Agent.Workspace, Sandbox: s.Agent.Sandbox.Mode.Value,
		Model: cmp.Or(s.Conversation.Settings.Model, s.Agent.Model.String()), Fallbacks: []string{},
		Gateway: gateway, Channels: append([]Channel{}, channels...),
	}
	if refs, err := s.Models(""); err == nil { // Without a model there is no count.
		status.ContextTokens = s.Conversation.Window.Counted(refs[0].String())
	}
	if b, err := NewBudget(ctx, s); err == nil { // The findings that go with a status say what is wrong with the database.
		status.Budget = &b
	}
	for i, c := range channels {
		status.Channels[i].Problem = rt.Mask(c.Problem)
	}
	for _, ref := range s.Agent.Fallbacks {
		status.Fallbacks = append(status.Fallbacks, ref.String())
	}
	return status
}

// Text returns the status as a table.
func (s Status) Text() string {
	t := newTable("<<")
	t.row("Version", s.Version)
	t.row("Agent", s.Agent)
	t.row("Model", s.Model)
	t.row("Fallbacks", cmp.Or(strings.Join(s.Fallbacks, ", "), "none"))
	if s.ContextTokens > 0 {
		t.row("Context", number(s.ContextTokens)+" tokens, by the provider's count")
	}
	if s.Budget != nil {
		t.row("Spent", s.Budget.total())
		for _, l := range s.Budget.Limits {
			t.row("Budget", describeLimit(l))
		}
	}
	t.row("Workspace", s.Workspace)
	t.row("Config", cmp.Or(s.Config, "none, so all is at its default"))
	t.row("State", s.State)
	if s.Sandbox != "off" { // "off" would read as if commands were not contained, which by default they are.
		t.row("Sandbox", s.Sandbox)
	}
	t.row("Gateway", s.Gateway.text()+pick(s.Gateway.Running, "", "; `chela gateway` starts it"))
	if len(s.Channels) == 0 {
		t.row("Channels", "none")
	}
	for _, c := range s.Channels {
		t.row("Channel", strings.TrimSuffix(fmt.Sprintf("%s (%s): %s; %s", c.Service, c.Account, c.State, c.Problem), "; "))
	}
	return t.String()
}
