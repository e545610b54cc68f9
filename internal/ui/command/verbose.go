package command

import (
	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
)

// verbose sets how much of its tool calls a chat is shown, or with no argument says how that stands.
func verbose(c call) (string, error) {
	if c.argument != "" {
		level, err := verboseLevel(c)
		if err != nil {
			return "", err
		}
		c.session.Conversation.Settings.Verbose = level
	}
	level := c.session.Verbose()
	effect := "Each tool call is shown in a line."
	switch {
	case level == "off":
		effect = "Tool calls are not shown in chats."
	case channel.Origin(c.ctx) == nil:
		effect = "It applies where this conversation is held in a chat."
	case c.session.Audience.Shared:
		effect = "Others can read this chat, so no tool call is shown here."
	case level == "full":
		effect = "Each tool call is shown, with the start of its result."
	}
	return "Verbose: " + level + ". " + effect, c.session.Save(c.ctx)
}

func verboseOnce(c call, _ *agent.Message) (err error) {
	c.session.Once.Verbose, err = verboseLevel(c)
	return err
}

func verboseLevel(c call) (string, error) { return c.choice("on", "full", "off") }
