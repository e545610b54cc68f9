package tool

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/window"
)

// Sessions is what the session tools can do. It shows only the conversations that the run may see.
type Sessions interface {
	// Spawn starts a sub-agent, and returns what the model is to know of that. [ByCommand], it returns the bare answer, as Send does.
	Spawn(ctx context.Context, task Task) (Result, error)
	List(ctx context.Context) ([]Session, error)
	// History and Send take a session's key, id or label.
	History(ctx context.Context, session string, limit int, results bool) ([]window.Entry, error)
	Send(ctx context.Context, session, message string, wait time.Duration) (Result, error)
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
	return Duration(t.Seconds, time.Second, otherwise)
}

// ClipOutcome cuts the outcome of a child run to about maxTokens, and says which tool has the rest.
func ClipOutcome(outcome string, maxTokens int) string {
	if start := tokens.Prefix(outcome, maxTokens); start != outcome {
		return start + "\n[truncated; sessions_history has all of it]"
	}
	return outcome
}

// A Session is a line of sessions_list.
type Session struct {
	Key, Label string
	ID         string
	Kind       string // main, group, subagent or other
	Idle       time.Duration
	Running    bool
	Shared     bool
}
