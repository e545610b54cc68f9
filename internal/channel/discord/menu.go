package discord

import (
	"context"
	"encoding/json"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel"
)

const maxMenuItems = 100

// SetMenu registers slash commands. Everyone who shares a guild with the bot sees them, so it leaves out the private items.
func (b *bot) SetMenu(ctx context.Context, _ channel.Chat, items []channel.MenuItem) error {
	var commands []*discordgo.ApplicationCommand
	for _, item := range items {
		if item.Private || len(commands) == maxMenuItems {
			continue
		}
		command := &discordgo.ApplicationCommand{Name: item.Name, Description: item.Summary}
		if item.Input {
			input := &discordgo.ApplicationCommandOption{Type: discordgo.ApplicationCommandOptionString, Name: "input", Description: "What follows"}
			command.Options = append(command.Options, input)
		}
		commands = append(commands, command)
	}
	app, err := b.application(ctx)
	if err != nil {
		return err
	}
	_, err = b.rest.ApplicationCommandBulkOverwrite(app.ID, "", commands, discordgo.WithContext(ctx))
	return classify(err)
}

// A commandOption is an argument of a slash command, or a subcommand with its own.
type commandOption struct {
	Name    string          `json:"name"`
	Value   json.RawMessage `json:"value"`
	Options []commandOption `json:"options"`
}

// words returns the option as it would be typed. A command that another program registered for this bot may have any options.
func (o commandOption) words() string {
	text := o.Name
	if o.Value != nil && json.Unmarshal(o.Value, &text) != nil {
		text = string(o.Value)
	}
	for _, inner := range o.Options {
		text += " " + inner.words()
	}
	return text
}

// deliverCommand passes a slash command on as the message that it stands for. Its answer is an ordinary message.
func (l *listener) deliverCommand(ctx context.Context, i interaction) error {
	chat, found, err := l.findChat(ctx, i.ChannelID, i.GuildID)
	if !found {
		return err
	}
	in := channel.Inbound{Chat: chat, ID: i.ID, Sender: i.sender(), Text: "/" + i.Data.words(), Addressed: true}
	if err := l.receive(ctx, in); err != nil {
		return &channel.Error{Message: "a slash command was not stored: " + err.Error()}
	}
	l.respond(ctx, i, "`/"+i.Data.Name+"`")
	return nil
}
