package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/ui/advice"
	"github.com/chela-agent/chela/internal/ui/report"
)

func (c call) help() (string, error) {
	var lines []string
	for _, e := range table() {
		if e.anyone || c.session.Audience.Owner {
			usage := strings.TrimSpace(strings.ReplaceAll(e.names, " ", ", ") + " " + e.arguments)
			lines = append(lines, fmt.Sprintf("- `%s`: %s", usage, e.summary))
		}
	}
	if !c.session.Audience.Owner {
		return strings.Join(lines, "\n") + "\n\nThe other commands are for an owner.", nil
	}
	return strings.Join(lines, "\n") + "\n\nBefore a message, a setting lasts for that turn: `/think high Why is the sky blue?`", nil
}

func (c call) whoami() (string, error) {
	who, role := c.session.Audience, "not an owner"
	if who.Sender == "" {
		return "You are the local user, an owner.", nil
	}
	if who.Owner {
		role = "an owner"
	}
	answer := fmt.Sprintf("You are `%s:%s`, %s.", who.Key.Channel, who.Sender, role)
	if channel.Origin(c.ctx) != nil {
		answer += fmt.Sprintf(" This chat is `%s`.", channel.Origin(c.ctx).Chat.ID)
	}
	return answer, nil
}

func (c call) status() (string, error) {
	preview, err := c.session.Preview(c.ctx, "")
	if err != nil {
		return "", err
	}
	toggles := "Usage footer: " + cmp.Or(c.session.Conversation.Settings.Usage, "off")
	if level := c.session.Verbose(); level != "off" {
		toggles += "; verbose: " + level
	}
	if rules := preview.Policy; rules.Sandboxed {
		level := "ask"
		if rules.Unasked {
			level = "full"
		} else if !rules.Elevated.Allowed {
			level = "off"
		}
		toggles += "; sandboxed; elevated: " + level
	}
	text := preview.Status.String() + "\n" + toggles + activity(c) + backgroundActivity(c)
	if c.session.Audience.Shared {
		return c.asTable(text), nil
	}
	spent, err := report.NewBudget(c.ctx, c.session)
	return c.asTable(text + "\n" + spent.Text()), err
}

func (c call) context() (string, error) {
	c.argument = cmp.Or(c.argument, "list")
	view, err := c.choice(append(slices.Clone(report.Views), advice.View)...)
	if err != nil {
		return "", err
	}
	if view == advice.View {
		return c.advise()
	}
	measured, err := report.NewContext(c.ctx, c.session)
	if err != nil {
		return "", err
	}
	for _, warning := range measured.Warnings {
		c.emit(agent.Warning{Text: warning})
	}
	if c.session.Audience.Shared { // A hook's output can name anything.
		measured.Report.WorkspaceDir, measured.Report.Hooks = "not shown in a shared chat", nil
	}
	return c.asTable(strings.TrimSuffix(measured.Text(view), "\n")), nil
}

func (c call) advise() (string, error) {
	found, err := advice.New(c.ctx, c.session)
	if errors.Is(err, advice.ErrShared) {
		return "", misuse(err)
	}
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(found.Text(), "\n"), nil
}

// asTable keeps a text's columns in line where it is shown as Markdown.
func (c call) asTable(text string) string {
	if channel.Origin(c.ctx) == nil {
		return text
	}
	return "```\n" + strings.ReplaceAll(text, "```", "'''") + "\n```"
}
