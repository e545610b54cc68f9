package tool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// A Box is the tools of one run. One policy gives both what the prompt lists
// and what a call may do, so the two cannot disagree.
type Box struct {
	policy  policy.Policy
	offered []Tool
	known   []string
}

// NewBox keeps the tools that the policy offers. Their order does not matter.
func NewBox(p policy.Policy, all ...Tool) *Box {
	b := &Box{policy: p}
	for _, t := range all {
		b.known = append(b.known, t.Name)
		if p.Offers(t.Name).Allowed {
			b.offered = append(b.offered, t)
		}
	}
	slices.SortFunc(b.offered, func(x, y Tool) int { return cmp.Compare(x.Name, y.Name) })
	return b
}

// Known names all the tools, withheld ones too.
func (b *Box) Known() []string { return b.known }

// Has reports whether the conversation has a tool.
func (b *Box) Has(name string) bool {
	return slices.ContainsFunc(b.offered, func(t Tool) bool { return t.Name == name })
}

// Lines returns the Tooling section's entries.
func (b *Box) Lines() (lines []prompt.Tool) {
	for _, t := range b.offered {
		lines = append(lines, prompt.Tool{Name: t.Name, Summary: t.Summary, OnDemand: !t.Everyday, OwnerOnly: b.policy.Shared && policy.OwnerOnly(t.Name)})
	}
	return lines
}

// Definitions returns the request's tools: the everyday ones, and one that reaches the rest.
func (b *Box) Definitions() (definitions []llm.Tool) {
	for _, t := range b.offered {
		if t.Everyday {
			definitions = append(definitions, t.definition())
		}
	}
	if len(definitions) < len(b.offered) {
		definitions = append(definitions, b.dispatcher().definition())
	}
	return definitions
}

// Call runs a tool, if the policy permits; if not, the error is a [policy.Refusal].
// Room is the most tokens that the result should have.
func (b *Box) Call(ctx context.Context, call llm.ToolCall, room int) (Result, error) {
	if call = Unwrap(call); call.Name == prompt.DispatchTool {
		return b.describe(ctx, call.Arguments, room)
	}
	t, err := b.permitted(ctx, call.Name)
	if err != nil {
		return Result{}, err
	}
	return t.run(ctx, call.Arguments, room)
}

// permitted finds a tool. The policy is asked first, so that a refused name starts no server.
func (b *Box) permitted(ctx context.Context, name string) (Tool, error) {
	if server := strings.TrimSuffix(name, "__") + "__*"; !slices.Contains(b.known, name) && slices.Contains(b.known, server) {
		name = server
	}
	if decision := b.policy.Permits(name); !decision.Allowed {
		return Tool{}, policy.Refusal(fmt.Sprintf("%.80s is refused (%s); %s", name, decision.Reason, b.usable()))
	}
	for _, t := range b.offered {
		switch server := t.members != nil; {
		case t.Name == name && server:
			return b.lister(t), nil
		case t.Name == name:
			return t, nil
		case server && strings.HasPrefix(name, strings.TrimSuffix(t.Name, "*")):
			return t.member(ctx, name)
		}
	}
	return Tool{}, fmt.Errorf("there is no tool %.80q; %s", name, b.usable())
}

func (b *Box) usable() string {
	var names []string
	for _, t := range b.offered {
		if b.policy.Permits(t.Name).Allowed {
			names = append(names, t.Name)
		}
	}
	return "you can use: " + cmp.Or(strings.Join(names, ", "), "no tools")
}
