package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/guard/approval"
)

// Urgent reports whether the command acts on a turn under way or asks about it, and so must not wait for it.
func (c Command) Urgent() bool {
	return c.urgent || slices.Contains([]string{"/stop", "/status", "/approve", "/grants", "/subagents"}, c.name)
}

// With returns the command with something to act on.
func (c Command) With(controls runner.Controls) Command {
	c.controls = controls
	return c
}

// stop first drops what waits, or the next message would begin its turn as soon as this one ends.
func (c call) stop() (string, error) {
	var answer string
	var dropErr error
	stopped, dropped := false, 0
	if c.controls != nil {
		dropped, dropErr = c.controls.DropBacklog(c.ctx, c.session)
		stopped = c.controls.Stop(c.session.Conversation.Key)
	}
	if stopped {
		for _, warning := range c.session.Hooks().Stopped(c.ctx) {
			c.emit(agent.Warning{Text: warning})
		}
		answer = "Stopped."
	}
	answer += DescribeDropped(dropped)
	more, err := stopBackground(c, stopped || dropped > 0)
	return cmp.Or(strings.TrimSpace(answer+" "+more), "Nothing is running."), errors.Join(dropErr, err)
}

// DescribeDropped returns the sentence, with a space before it, that says how many waiting messages /stop has dropped, or "".
func DescribeDropped(count int) string {
	switch count {
	case 0:
		return ""
	case 1:
		return " Dropped 1 waiting message."
	}
	return fmt.Sprintf(" Dropped %d waiting messages.", count)
}

// activity returns the line, with a break before it, that /status adds for a conversation that is busy, or "".
func activity(c call) string {
	if c.controls == nil {
		return ""
	}
	running, waiting, err := c.controls.Backlog(c.ctx, c.session)
	line := "\nNo turn is under way"
	if running {
		line = "\nA turn is under way"
	}
	switch {
	case err != nil:
		return "\nWhether a turn is under way is not known: " + err.Error()
	case waiting > 1:
		return fmt.Sprintf("%s; %d messages wait", line, waiting)
	case waiting == 1:
		return line + "; 1 message waits"
	case running:
		return line
	}
	return ""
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
