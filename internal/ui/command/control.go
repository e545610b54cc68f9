package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/approval"
)

// Controls act on a turn that is under way. Only a gateway has any.
type Controls interface {
	// Stop ends the conversation's turn, and reports whether there was one.
	Stop(key string) bool
	// Approve answers an open request, and says what that gave. It reports false if none with that id is open.
	Approve(ctx context.Context, id string, answer approval.Answer) (outcome string, open bool, err error)
}

// Urgent reports whether the command acts on a turn under way, and so must not wait for it.
func (c Command) Urgent() bool {
	return slices.Contains([]string{"/stop", "/approve", "/grants", "/subagents"}, c.name)
}

// With returns the command with something to act on.
func (c Command) With(controls Controls) Command {
	c.controls = controls
	return c
}

func (c call) stop() (string, error) {
	var answer string
	stopped := c.controls != nil && c.controls.Stop(c.session.Conversation.Key)
	if stopped {
		for _, warning := range c.session.Hooks().Stopped(c.ctx) {
			c.emit(agent.Warning{Text: warning})
		}
		answer = "Stopped."
	}
	more, err := stopBackground(c, stopped)
	return cmp.Or(strings.TrimSpace(answer+" "+more), "Nothing is running."), err
}

func (c call) approve() (string, error) {
	id, word := cutWord(strings.ToLower(c.argument))
	answer, valid := approval.ParseAnswer(word, approval.AllowOnce)
	switch {
	case !valid:
		return "", Misuse("use /approve ID allow-once, allow-conversation, allow-always or deny")
	case c.controls == nil:
		return "", Misuse("no request with that id is open here; `chela questions` answers those of jobs")
	}
	outcome, open, err := c.controls.Approve(c.ctx, id, answer)
	if err == nil && !open {
		return "", Misuse("no request with that id is open; it may have been answered, or have expired")
	}
	return outcome, err
}
