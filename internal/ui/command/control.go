package command

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/approval"
)

// Controls act on a turn that is under way. Only a gateway has any.
type Controls interface {
	// Stop ends the conversation's turn, and reports whether there was one.
	Stop(key string) bool
	// Approve answers an open request, and reports whether there is one with that id.
	Approve(id string, answer approval.Answer) bool
}

// Urgent reports whether the command acts on a turn under way, and so must not wait for it.
func (c Command) Urgent() bool { return slices.Contains([]string{"/stop", "/approve"}, c.name) }

// With returns the command with something to act on.
func (c Command) With(controls Controls) Command {
	c.controls = controls
	return c
}

func (c call) stop() (string, error) {
	if c.controls != nil && c.controls.Stop(c.session.Conversation.Key) {
		for _, warning := range c.session.Hooks().Stopped(c.ctx) {
			c.emit(agent.Warning{Text: warning})
		}
		return "Stopped.", nil
	}
	return "Nothing is running.", nil
}

func (c call) approve() (string, error) {
	answers := map[string]approval.Answer{"allow-once": approval.AllowOnce, "allow-always": approval.AllowAlways, "deny": approval.Refuse}
	words := strings.Fields(strings.ToLower(c.argument))
	if len(words) != 2 {
		words = []string{"", ""}
	}
	answer, valid := answers[words[1]]
	switch {
	case !valid:
		return "", Misuse("use /approve ID allow-once, allow-always or deny")
	case c.controls == nil || !c.controls.Approve(words[0], answer):
		return "", Misuse("no request with that id is open; it may have timed out")
	case answer == approval.Refuse:
		return "Denied.", nil
	}
	return "Allowed.", nil
}
