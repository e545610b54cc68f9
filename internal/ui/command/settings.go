package command

import (
	"cmp"
	"errors"
	"slices"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/llm"
)

func (c call) reasoning() (string, error) {
	if c.argument == "" {
		c.argument = "off"
		if c.session.Reasoning() == "off" {
			c.argument = "on"
		}
	}
	level, err := c.reasoningLevel()
	if err != nil {
		return "", err
	}
	c.session.Conversation.Settings.Reasoning = level
	answer := "Reasoning visibility: " + level + "."
	if level != "off" && channel.Origin(c.ctx) != nil && c.session.Audience.Shared {
		answer += " Others can read this chat, so none is sent here."
	}
	return answer, c.session.Save(c.ctx)
}

func (c call) reasoningOnce(*agent.Message) (err error) {
	c.session.Once.Reasoning, err = c.reasoningLevel()
	return err
}

func (c call) reasoningLevel() (string, error) { return c.choice("on", "off", "stream") }

func (c call) think() (answer string, err error) {
	settings := &c.session.Conversation.Settings
	if c.argument != "" {
		settings.Thinking, err = llm.ParseThinking(c.argument)
		if err != nil {
			return "", misuse(err)
		}
	}
	level, err := c.session.Thinking()
	answer = "Thinking level: " + string(level) + "."
	if settings.Thinking != "" && settings.Thinking != level {
		answer += " This model takes no level; " + string(settings.Thinking) + " is kept for one that does."
	}
	return answer, errors.Join(err, c.session.Save(c.ctx))
}

func (c call) thinkOnce(m *agent.Message) (err error) {
	m.Thinking, err = llm.ParseThinking(c.argument)
	return misuse(err)
}

func (c call) model() (_ string, err error) {
	settings := &c.session.Conversation.Settings
	switch c.argument {
	case "list":
		c.argument = ""
		return c.models()
	case "", "status":
	case "default":
		settings.Model = ""
	default:
		settings.Model, err = c.pickModel()
		if err != nil {
			return "", err
		}
	}
	return "Model: " + cmp.Or(settings.Model, c.session.Agent.Model.String()) + ".", c.session.Save(c.ctx)
}

func (c call) modelOnce(m *agent.Message) (err error) {
	m.Model = c.session.Agent.Model.String()
	if c.argument != "default" {
		m.Model, err = c.pickModel()
	}
	return err
}

// pickModel returns the model that the argument names, if the agent may use it.
func (c call) pickModel() (string, error) {
	catalog, own := c.session.Runtime.Models, c.session.Agent
	ref, err := catalog.Pick(c.argument)
	_, configured := catalog.Config.Models.Providers[ref.Provider]
	if err == nil && !configured {
		err = provider.CheckBuiltin(ref.Provider)
	}
	if err != nil {
		return "", misuse(err)
	}
	if !catalog.Config.Models.IsAllowed(ref) && ref != own.Model && !slices.Contains(own.Fallbacks, ref) {
		return "", Misuse(ref.String() + " is not among agents.defaults.models")
	}
	return ref.String(), nil
}

func (c call) elevated() (string, error) {
	c.argument = cmp.Or(c.argument, c.session.Elevated())
	level, err := c.elevatedLevel()
	if err != nil {
		return "", err
	}
	c.session.Conversation.Settings.Elevated = level
	effect := "A command may leave the sandbox, under the usual approvals."
	switch level {
	case "off":
		effect = "Every command stays in the sandbox."
	case "full":
		effect = `A command may leave the sandbox unasked, unless security "deny" or an approvals file says otherwise.`
	}
	return "Elevated: " + level + ". " + effect, c.session.Save(c.ctx)
}

func (c call) elevatedOnce(*agent.Message) (err error) {
	c.session.Once.Elevated, err = c.elevatedLevel()
	return err
}

// elevatedLevel returns the level that was asked for, if the sender may have it.
func (c call) elevatedLevel() (string, error) {
	level, err := c.choice("off", "ask", "on", "full")
	if err != nil {
		return "", err
	}
	rules, err := c.session.Policy()
	switch {
	case err != nil:
		return "", err
	case !rules.Sandboxed:
		return "", Misuse("this conversation has no sandbox to leave, so /elevated would change nothing")
	case !rules.Offers("exec").Allowed:
		return "", Misuse("this conversation has no exec tool")
	case !rules.Elevated.Allowed:
		return "", Misuse("elevated exec is " + rules.Elevated.Reason)
	case level == "full" && rules.Shared:
		return "", Misuse("others can read this chat, so commands here always go through approval")
	}
	return level, nil
}

func (c call) usage() (string, error) {
	settings := &c.session.Conversation.Settings
	c.argument = cmp.Or(c.argument, settings.Usage, "off")
	mode, err := c.choice("off", "tokens", "full", "cost")
	if err != nil {
		return "", err
	}
	settings.Usage = mode
	return "Usage footer: " + mode + ".", c.session.Save(c.ctx)
}
