// Package sessions has the tools that look at this conversation, and that start, read or message others.
package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// Tools is the [tool.Source] of sessions_spawn, sessions_list, sessions_history and sessions_send.
func Tools(run *tool.Run) []tool.Tool {
	s := run.Sessions
	if s == nil {
		return nil
	}
	return []tool.Tool{spawnTool(s), listTool(s), historyTool(s), sendTool(s)}
}

func spawnTool(s tool.Sessions) tool.Tool {
	return tool.Define(tool.Tool{
		Name:      "sessions_spawn",
		Summary:   "start a sub-agent",
		Signature: "{task, label?}",
		Description: "The sub-agent works meanwhile, with no persona or memory. " +
			"Its result comes as a message after your reply; do not poll.",
	}, func(ctx context.Context, task tool.Task, _ int) (tool.Result, error) {
		if strings.TrimSpace(task.Task) == "" {
			return tool.Result{}, errors.New("task is empty")
		}
		return s.Spawn(ctx, task)
	})
}

type listSessionsInput struct {
	Kinds         []string `json:"kinds,omitempty" oneof:"main group subagent other cron hook node" jsonschema:"main, group, subagent or other"`
	Limit         int      `json:"limit,omitempty"`
	ActiveMinutes float64  `json:"activeMinutes,omitempty"`
	MessageLimit  int      `json:"messageLimit,omitempty" max:"20"` // of each session's latest messages to show
}

func listTool(s tool.Sessions) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "sessions_list",
		Summary:     "list sessions",
		Signature:   "{}",
		Description: "The sessions that you can reach, latest first.",
		Unlisted:    []string{"messageLimit"},
	}, func(ctx context.Context, in listSessionsInput, maxTokens int) (tool.Result, error) {
		sessions, err := s.List(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		sessions = slices.DeleteFunc(sessions, func(s tool.Session) bool { return !in.selects(s) })
		var out strings.Builder
		var outside string
		fmt.Fprintf(&out, "Sessions: %d", len(sessions))
		for _, session := range sessions[:min(len(sessions), cmp.Or(in.Limit, 50))] {
			fmt.Fprintf(&out, "\n%s (%s)", session.Key, describe(session))
			if in.MessageLimit == 0 {
				continue
			}
			entries, source, err := history(ctx, s, session.Key, in.MessageLimit, false)
			if err != nil {
				return tool.Result{}, err
			}
			outside = cmp.Or(outside, source)
			for line := range strings.Lines(transcript(entries, false)) {
				out.WriteString("\n  " + strings.TrimSuffix(line, "\n"))
			}
		}
		return tool.Result{Text: tool.Ends(out.String(), maxTokens), Outside: outside}, nil
	})
}

// selects reports whether a session passes the filters. OpenClaw's kinds cron, hook and node are told by the session's key.
func (in listSessionsInput) selects(s tool.Session) bool {
	isKind := func(kind string) bool {
		return kind == s.Kind || s.Kind == "other" && strings.Contains(s.Key, ":"+kind+":")
	}
	recent := in.ActiveMinutes == 0 || s.Idle.Minutes() <= in.ActiveMinutes
	return recent && (len(in.Kinds) == 0 || slices.ContainsFunc(in.Kinds, isKind))
}

func describe(s tool.Session) string {
	state := fmt.Sprintf("idle %.0f min", s.Idle.Minutes())
	if s.Running {
		state = "running"
	}
	if s.Shared {
		state += ", shared"
	}
	if s.Label != "" {
		return fmt.Sprintf("%s %q, %s", s.Kind, s.Label, state)
	}
	return s.Kind + ", " + state
}

func historyTool(s tool.Sessions) tool.Tool {
	type input struct {
		SessionKey   string `json:"sessionKey" jsonschema:"or a label"`
		Limit        int    `json:"limit,omitempty" max:"500"`
		IncludeTools bool   `json:"includeTools,omitempty"`
	}
	return tool.Define(tool.Tool{
		Name:        "sessions_history",
		Summary:     "read a session",
		Signature:   "{sessionKey}",
		Description: "Its latest messages, oldest first.",
	}, func(ctx context.Context, in input, maxTokens int) (tool.Result, error) {
		entries, source, err := history(ctx, s, in.SessionKey, cmp.Or(in.Limit, 20), in.IncludeTools)
		return tool.Result{Text: tool.Ends(transcript(entries, in.IncludeTools), maxTokens), Outside: source}, err
	})
}

// history returns a session's latest entries, and the source of any outsiders' text that they hold or may retell.
func history(ctx context.Context, s tool.Sessions, session string, limit int, results bool) ([]window.Entry, string, error) {
	const resultsPerMessage = 5
	entries, err := s.History(ctx, session, limit, results)
	if err != nil {
		return nil, "", err
	}
	around, err := s.History(ctx, session, limit*resultsPerMessage+20, true)
	if sources := (outsider.Transcript{Entries: slices.Concat(entries, around)}).Sources(); len(sources) > 0 {
		return entries, sources[0], err
	}
	return entries, "", err
}

func transcript(entries []window.Entry, withCalls bool) string {
	var out strings.Builder
	for _, e := range entries {
		if e.Text != "" || e.Role == llm.ToolResult {
			fmt.Fprintf(&out, "%s: %s\n", cmp.Or(e.Tag, string(e.Role)), strings.ReplaceAll(strings.TrimSpace(e.Text), "\n", "\n  "))
		}
		for _, call := range e.Calls {
			if withCalls {
				fmt.Fprintf(&out, "assistant calls %s %s\n", call.Name, call.Arguments)
			}
		}
	}
	return out.String()
}

type sendInput struct {
	Message    string   `json:"message"`
	SessionKey string   `json:"sessionKey,omitempty" alias:"label" jsonschema:"or a label"`
	AgentID    string   `json:"agentId,omitempty"`
	Seconds    *float64 `json:"timeoutSeconds,omitempty" max:"86400" jsonschema:"how long to wait; 30 unless given"`
}

func sendTool(s tool.Sessions) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "sessions_send",
		Summary:     "ask another session",
		Signature:   "{sessionKey, message}",
		Description: "Runs a turn there, and returns its reply. A late reply comes as a message after your own.",
		Unlisted:    []string{"agentId"},
	}, func(ctx context.Context, in sendInput, maxTokens int) (tool.Result, error) {
		wait := 30 * time.Second
		if in.Seconds != nil {
			wait = tool.Duration(*in.Seconds, time.Second, 0)
		}
		session, err := in.recipient(ctx, s)
		if err != nil {
			return tool.Result{}, err
		}
		reply, err := s.Send(ctx, session, in.Message, wait)
		reply.Text = tool.Ends(reply.Text, maxTokens)
		return reply, err
	})
}

// recipient looks for the session among those of the agent that the call names, if it names one.
func (in sendInput) recipient(ctx context.Context, s tool.Sessions) (string, error) {
	switch {
	case in.AgentID == "" && in.SessionKey == "":
		return "", errors.New("sessionKey is missing; sessions_list shows the sessions")
	case in.AgentID == "":
		return in.SessionKey, nil
	}
	sessions, err := s.List(ctx)
	if err != nil {
		return "", err
	}
	name := cmp.Or(in.SessionKey, "main")
	for _, session := range sessions {
		rest, isAgents := strings.CutPrefix(session.Key, policy.KeyPrefix(strings.ToLower(in.AgentID)))
		isNamed := strings.EqualFold(name, session.Key) || strings.EqualFold(name, rest) || strings.EqualFold(name, session.Label)
		if isAgents && isNamed {
			return session.Key, nil
		}
	}
	return "", fmt.Errorf("agentId %.60q has no session %.80q within this run's reach; "+
		"sessions_list shows those that are", in.AgentID, name)
}
