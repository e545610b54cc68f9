package report

import (
	"context"
	"fmt"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// An Explanation says what a sender in a chat may do.
type Explanation struct {
	Key    string `json:"sessionKey"`
	Owner  bool   `json:"owner"`
	Shared bool   `json:"shared"`
	// Outsiders are the sources of the outsiders' text that still counts, the latest first.
	Outsiders []string       `json:"outsiders"`
	Findings  []Finding      `json:"findings"`
	Tools     []ToolDecision `json:"tools"`
}

// A Finding is one guard's state, and the setting or rule behind it.
type Finding struct {
	Topic  string `json:"topic"`
	Value  string `json:"value"`
	Reason string `json:"reason"`
}

// A ToolDecision says whether the sender's message can have a tool called.
type ToolDecision struct {
	Name string `json:"name"`
	policy.Decision
}

// Explain reads the decisions that a turn would use. Unless command is empty, it is judged too.
func Explain(ctx context.Context, s *agent.Session, command string) (Explanation, error) {
	preview, err := s.Preview(ctx, "")
	if err != nil {
		return Explanation{}, err
	}
	p := preview.Policy
	e := Explanation{Key: p.Key.String(), Owner: p.Owner, Shared: p.Shared}
	for _, name := range preview.AllTools {
		e.Tools = append(e.Tools, ToolDecision{name, p.Permits(name)})
	}
	e.add("Sender", pick(p.Owner, "an owner", "not an owner"), p.WhyOwner(s.Runtime.Config))
	e.add("Audience", pick(p.Shared, "shared: no USER.md or memory", "private"), p.WhyShared())
	e.addFiles(s.Agent, p)
	e.addOutsiders(s.Runtime.Config, preview)

	box := s.Agent.Sandbox
	if p.Sandboxed {
		e.add("Sandbox", box.Backend.Value+", scope "+box.Scope.Value, source(box.Mode, "sandbox.mode"))
	} else {
		e.add("Sandbox", "none", source(box.Mode, "sandbox.mode"))
	}
	exec := p.Permits("exec")
	switch {
	case !exec.Allowed:
		e.add("Commands", "refused", exec.Reason)
	case !p.Sandboxed:
		e.addContainer(ctx, preview, command)
	default:
		e.add("Commands", "run in the sandbox, unasked", source(box.Mode, "sandbox.mode"))
		e.add("Elevated", pick(p.Elevated.Allowed, "allowed", "refused"), p.Elevated.Reason)
		if p.Elevated.Allowed {
			e.addHost(ctx, preview, command)
		}
	}
	return e, nil
}

func (e *Explanation) addFiles(settings config.Agent, p policy.Policy) {
	switch {
	case !p.Owner:
		e.add("Files", "injected ones, skills and docs, to read", "the rule for other senders")
	case p.Sandboxed:
		e.add("Files", "the sandbox's", source(settings.Sandbox.WorkspaceAccess, "sandbox.workspaceAccess"))
	default:
		access := pick(settings.WorkspaceOnly.Value, "the workspace; skills and docs, to read", "all but chela's own")
		e.add("Files", access, source(settings.WorkspaceOnly, "tools.fs.workspaceOnly"))
	}
}

func (e *Explanation) addHost(ctx context.Context, preview agent.Preview, command string) {
	rules, err := preview.Env.Host().Approvals()
	if err != nil {
		e.add("Host commands", "refused", err.Error())
		return
	}
	e.add("Host security", rules.Security.Value, source(rules.Security, "tools.exec.security"))
	e.add("Ask", rules.Ask.Value, source(rules.Ask, "tools.exec.ask"))
	e.add("With nobody to ask", rules.AskFallback.Value, source(rules.AskFallback, "askFallback in exec-approvals.json"))
	if command != "" {
		e.addCommand(ctx, preview.Env, command)
	}
}

func (e *Explanation) add(topic, value, reason string) {
	e.Findings = append(e.Findings, Finding{topic, value, reason})
}

// source names the key that gave a setting or, for a default, the key that would change it.
func source[T any](s config.Setting[T], usualKey string) string {
	if s.IsSet() {
		return fmt.Sprintf("%s is %v", s.Key, s.Value)
	}
	return fmt.Sprintf("%s is %v by default", usualKey, s.Value)
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// Text returns the explanation as two tables.
func (e Explanation) Text() string {
	findings, tools := newTable("<<<"), newTable("<<<", "Tool", "Allowed", "Why")
	findings.row("Chat", e.Key, "")
	for _, f := range e.Findings {
		findings.row(f.Topic, f.Value, "("+f.Reason+")")
	}
	for _, t := range e.Tools {
		tools.row(t.Name, pick(t.Allowed, "yes", "no"), t.Reason)
	}
	return paragraphs(findings.String(), tools.String())
}
