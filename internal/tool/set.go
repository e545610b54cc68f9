package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool/repair"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// A Set is the tools of one run. One policy gives both what the prompt lists
// and what a call may do, so the two cannot disagree.
type Set struct {
	policy  policy.Policy
	offered []Tool
	known   []string
}

// NewSet keeps the tools that the policy offers. Their order does not matter.
func NewSet(p policy.Policy, all ...Tool) *Set {
	s := &Set{policy: p}
	for _, t := range all {
		s.known = append(s.known, t.Name)
		if p.Offers(t.Name).Allowed {
			s.offered = append(s.offered, t)
		}
	}
	slices.SortFunc(s.offered, func(x, y Tool) int { return cmp.Compare(x.Name, y.Name) })
	return s
}

// Known names all the tools, withheld ones too.
func (s *Set) Known() []string { return s.known }

// Has reports whether the conversation has a tool.
func (s *Set) Has(name string) bool {
	return slices.ContainsFunc(s.offered, func(t Tool) bool { return t.Name == name })
}

// Lines returns the Tooling section's entries.
func (s *Set) Lines() (lines []prompt.Tool) {
	for _, t := range s.offered {
		ownerOnly := s.policy.Shared && policy.OwnerOnly(t.Name)
		lines = append(lines, prompt.Tool{
			Name: t.Name, Summary: t.Summary, Signature: t.Signature, OnDemand: !t.Everyday, OwnerOnly: ownerOnly,
		})
	}
	return lines
}

// Definitions returns the request's tools: the everyday ones, and the dispatcher, through which the rest are called.
func (s *Set) Definitions() (definitions []llm.Tool) {
	for _, t := range s.offered {
		if t.Everyday {
			definitions = append(definitions, t.definition())
		}
	}
	if len(definitions) < len(s.offered) {
		definitions = append(definitions, dispatcher())
	}
	return definitions
}

// Call runs a tool if the policy permits; if not, the error is a [policy.Refusal]. The result should have at most maxTokens
// tokens.
func (s *Set) Call(ctx context.Context, call llm.ToolCall, maxTokens int) (Result, error) {
	if call.Fault != "" {
		return Result{}, errors.New(call.Fault)
	}
	call = Unwrap(s.fit(call))
	if call.Name == prompt.DispatchTool {
		return s.describe(ctx, call.Arguments, maxTokens)
	}
	t, err := s.permitted(ctx, call.Name)
	if err != nil {
		return Result{}, err
	}
	return t.run(ctx, call.Arguments, maxTokens)
}

// permitted finds a tool. The policy is asked first, so that a refused name starts no server.
func (s *Set) permitted(ctx context.Context, name string) (Tool, error) {
	server := strings.TrimSuffix(name, "__") + "__*"
	if !slices.Contains(s.known, name) && slices.Contains(s.known, server) {
		name = server
	}
	if decision := s.policy.Permits(name); !decision.Allowed {
		return Tool{}, s.refusal(name, decision)
	}
	for _, t := range s.offered {
		isServer := t.members != nil
		switch {
		case t.Name == name && isServer:
			return s.listTool(t), nil
		case t.Name == name:
			return t, nil
		case isServer && strings.HasPrefix(name, strings.TrimSuffix(t.Name, "*")):
			return s.member(ctx, t, name)
		}
	}
	if near, found := repair.Nearest(name, s.callable()); found {
		return Tool{}, fmt.Errorf("there is no tool %.80q; the nearest is %s; %s", name, near, s.usable())
	}
	return Tool{}, fmt.Errorf("there is no tool %.80q; %s", name, s.usable())
}

// member finds a tool of a server, however its name is spelled. The policy has the last word on its real name.
func (s *Set) member(ctx context.Context, server Tool, name string) (Tool, error) {
	members, err := server.members(ctx)
	names := make([]string, len(members))
	for i, t := range members {
		names[i] = t.Name
	}
	if spelled, found := repair.Spelling(name, names); found {
		name = spelled
	}
	if decision := s.policy.Permits(name); !decision.Allowed {
		return Tool{}, s.refusal(name, decision)
	}
	if at := slices.Index(names, name); at >= 0 {
		return members[at], nil
	}
	if err != nil {
		return Tool{}, err
	}
	if near, found := repair.Nearest(name, names); found && s.policy.Permits(near).Allowed {
		return Tool{}, fmt.Errorf("there is no tool %.80q; the nearest is %s, and %s lists those of that server", name, near, server.Name)
	}
	return Tool{}, fmt.Errorf("there is no tool %.80q; %s lists those of that server", name, server.Name)
}

func (s *Set) refusal(name string, decision policy.Decision) error {
	return policy.Refusal(fmt.Sprintf("%.80s is refused (%s); %s", name, decision.Reason, s.usable()))
}

func (s *Set) usable() string {
	return "you can use: " + cmp.Or(strings.Join(s.callable(), ", "), "no tools")
}

// callable names the tools that this message's sender may have called.
func (s *Set) callable() (names []string) {
	for _, t := range s.offered {
		if s.policy.Permits(t.Name).Allowed {
			names = append(names, t.Name)
		}
	}
	return names
}
