package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// Sessions is what the session tools can do. It shows only the conversations that the run may see.
type Sessions interface {
	// Spawn starts a sub-agent, and returns its session key.
	Spawn(ctx context.Context, task Task) (string, error)
	List(ctx context.Context) ([]Session, error)
	// History and Send take a session's key, id or label.
	History(ctx context.Context, session string, limit int, results bool) ([]window.Entry, error)
	Send(ctx context.Context, session, message string, wait time.Duration) (string, error)
}

// A Task is a sub-agent's assignment.
type Task struct {
	Task     string  `json:"task" jsonschema:"complete in itself: the sub-agent sees none of this conversation"`
	Label    string  `json:"label,omitempty" max:"60"`
	AgentID  string  `json:"agentId,omitempty"`
	Model    string  `json:"model,omitempty"`
	Thinking string  `json:"thinking,omitempty"`
	Seconds  float64 `json:"runTimeoutSeconds,omitempty" alias:"timeoutSeconds" max:"86400"`

	Cleanup string `json:"cleanup,omitempty" oneof:"keep" unsupported:"a sub-agent's transcript is always kept; leave it out"`
	Mode    string `json:"mode,omitempty" oneof:"run" unsupported:"a sub-agent does one task, and sessions_send can give it another"`
	Runtime string `json:"runtime,omitempty" oneof:"subagent" unsupported:"there is no other runtime"`
}

// Timeout returns the time limit that the task asks for, or otherwise.
func (t Task) Timeout(otherwise time.Duration) time.Duration {
	return duration(t.Seconds, time.Second, otherwise)
}

// A Session is a line of sessions_list.
type Session struct {
	Key, Label string
	Kind       string // main, group, subagent or other
	Idle       time.Duration
	Running    bool
	Shared     bool
}

// SessionTools returns sessions_spawn, sessions_list, sessions_history and sessions_send.
func SessionTools(s Sessions) []Tool {
	return []Tool{spawnTool(s), listTool(s), historyTool(s), sendTool(s)}
}

func spawnTool(s Sessions) Tool {
	return define(Tool{
		Name:        "sessions_spawn",
		Summary:     "give a task to a sub-agent",
		Description: "The sub-agent works meanwhile, with no persona, memory or skills. Its result comes as a message after your reply; do not poll.",
	}, func(ctx context.Context, task Task, _ int) (Result, error) {
		if strings.TrimSpace(task.Task) == "" {
			return Result{}, errors.New("task is empty")
		}
		key, err := s.Spawn(ctx, task)
		return Result{Text: "Started " + key + ". Its result will come as a message after your reply; do not poll."}, err
	})
}

type listSessionsInput struct {
	Kinds         []string `json:"kinds,omitempty" oneof:"main group subagent other cron hook node" jsonschema:"main, group, subagent or other"`
	Limit         int      `json:"limit,omitempty"`
	ActiveMinutes float64  `json:"activeMinutes,omitempty"`
	MessageLimit  int      `json:"messageLimit,omitempty" max:"20"` // of each session's latest messages to show
}

func listTool(s Sessions) Tool {
	return define(Tool{
		Name:        "sessions_list",
		Summary:     "list sessions",
		Description: "The sessions that you can reach, latest first.",
		unlisted:    []string{"messageLimit"},
	}, func(ctx context.Context, in listSessionsInput, room int) (Result, error) {
		sessions, err := s.List(ctx)
		if err != nil {
			return Result{}, err
		}
		sessions = slices.DeleteFunc(sessions, func(s Session) bool { return !in.selects(s) })
		var out strings.Builder
		fmt.Fprintf(&out, "Sessions: %d", len(sessions))
		for _, session := range sessions[:min(len(sessions), cmp.Or(in.Limit, 50))] {
			fmt.Fprintf(&out, "\n%s (%s)", session.Key, session.describe())
			if in.MessageLimit == 0 {
				continue
			}
			entries, err := s.History(ctx, session.Key, in.MessageLimit, false)
			if err != nil {
				return Result{}, err
			}
			for line := range strings.Lines(transcript(entries, false)) {
				out.WriteString("\n  " + strings.TrimSuffix(line, "\n"))
			}
		}
		return Result{Text: ends(out.String(), room)}, nil
	})
}

// selects also knows OpenClaw's kinds cron, hook and node, which it tells by a session's key.
func (in listSessionsInput) selects(s Session) bool {
	isKind := func(kind string) bool {
		return kind == s.Kind || s.Kind == "other" && strings.Contains(s.Key, ":"+kind+":")
	}
	recent := in.ActiveMinutes == 0 || s.Idle.Minutes() <= in.ActiveMinutes
	return recent && (len(in.Kinds) == 0 || slices.ContainsFunc(in.Kinds, isKind))
}

func (s Session) describe() string {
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

func historyTool(s Sessions) Tool {
	type input struct {
		SessionKey   string `json:"sessionKey" jsonschema:"or a label"`
		Limit        int    `json:"limit,omitempty" max:"500"`
		IncludeTools bool   `json:"includeTools,omitempty"`
	}
	return define(Tool{
		Name:        "sessions_history",
		Summary:     "read a session",
		Description: "Its latest messages, oldest first.",
	}, func(ctx context.Context, in input, room int) (Result, error) {
		entries, err := s.History(ctx, in.SessionKey, cmp.Or(in.Limit, 20), in.IncludeTools)
		return Result{Text: ends(transcript(entries, in.IncludeTools), room)}, err
	})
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

func sendTool(s Sessions) Tool {
	return define(Tool{
		Name:        "sessions_send",
		Summary:     "ask another session",
		Description: "Runs a turn there, and returns its reply. A late reply comes as a message after your own.",
		unlisted:    []string{"agentId"},
	}, func(ctx context.Context, in sendInput, room int) (Result, error) {
		wait := 30 * time.Second
		if in.Seconds != nil {
			wait = duration(*in.Seconds, time.Second, 0)
		}
		session, err := in.recipient(ctx, s)
		if err != nil {
			return Result{}, err
		}
		reply, err := s.Send(ctx, session, in.Message, wait)
		return Result{Text: ends(reply, room)}, err
	})
}

// recipient looks for the session among those of the agent that the call names, if it names one.
func (in sendInput) recipient(ctx context.Context, s Sessions) (string, error) {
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
		rest, isAgents := strings.CutPrefix(session.Key, "agent:"+strings.ToLower(in.AgentID)+":")
		if isAgents && (strings.EqualFold(name, session.Key) || strings.EqualFold(name, rest) || strings.EqualFold(name, session.Label)) {
			return session.Key, nil
		}
	}
	return "", fmt.Errorf("agentId %.60q has no session %.80q within this run's reach; sessions_list shows those that are", in.AgentID, name)
}
