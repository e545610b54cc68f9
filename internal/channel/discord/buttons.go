package discord

import (
	"cmp"
	"context"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel"
)

// responseTimeout is how long Discord waits for the response to an interaction.
const responseTimeout = 3 * time.Second

// SendButtons sends a message with one row of buttons.
func (b *bot) SendButtons(ctx context.Context, chat channel.Chat, markdown string, buttons []channel.Button) (channel.Sent, error) {
	target, err := b.target(ctx, chat)
	if err != nil {
		return channel.Sent{}, classify(err)
	}
	var row discordgo.ActionsRow
	for _, button := range buttons {
		row.Components = append(row.Components, discordgo.Button{Label: button.Label, CustomID: button.Value, Style: discordgo.SecondaryButton})
	}
	draft := newMessage(channel.Outbound{Text: markdown})
	draft.Components = []discordgo.MessageComponent{row}
	m, err := b.post(ctx, target, draft)
	if err != nil {
		return channel.Sent{}, err
	}
	if chat.Kind == channel.Direct {
		chat.ID = target
	}
	return channel.Sent{Chat: chat, ID: m.ID, At: m.Timestamp.UTC()}, nil
}

// RemoveButtons names an empty list of components, since an edit keeps what it leaves out.
func (b *bot) RemoveButtons(ctx context.Context, message channel.Sent, markdown string) error {
	draft := newMessage(channel.Outbound{Text: markdown})
	_, err := b.rest.ChannelMessageEditComplex(&discordgo.MessageEdit{
		Channel: cmp.Or(message.Chat.Thread, message.Chat.ID), ID: message.ID,
		Content: &draft.Content, Components: &[]discordgo.MessageComponent{}, AllowedMentions: draft.AllowedMentions, Flags: draft.Flags,
	}, discordgo.WithContext(ctx))
	return classify(err)
}

// An interaction holds the fields that chela uses of INTERACTION_CREATE. It has Member in a guild, and User in a DM.
type interaction struct {
	ID        string                    `json:"id"`
	Token     string                    `json:"token"`
	Type      discordgo.InteractionType `json:"type"`
	ChannelID string                    `json:"channel_id"`
	GuildID   string                    `json:"guild_id"`
	User      discordgo.User            `json:"user"`
	Member    member                    `json:"member"`
	Data      struct {
		CustomID string `json:"custom_id"` // of a button
		commandOption
	} `json:"data"`
}

func (i interaction) sender() channel.Person {
	user := i.User
	if i.GuildID != "" {
		user = i.Member.User
	}
	return personOf(user, i.Member)
}

func (l *listener) deliverInteraction(ctx context.Context, i interaction) error {
	switch i.Type {
	case discordgo.InteractionMessageComponent:
		return l.deliverPress(ctx, i)
	case discordgo.InteractionApplicationCommand:
		return l.deliverCommand(ctx, i)
	default:
		return nil
	}
}

// deliverPress passes a press on, and then responds to it.
func (l *listener) deliverPress(ctx context.Context, i interaction) error {
	chat, found, err := l.findChat(ctx, i.ChannelID, i.GuildID)
	if !found {
		return err
	}
	press := &channel.Press{Value: i.Data.CustomID}
	if err := l.receive(ctx, channel.Inbound{Chat: chat, ID: i.ID, Sender: i.sender(), Addressed: true, Press: press}); err != nil {
		return &channel.Error{Message: "a press of a button was not stored: " + err.Error()}
	}
	l.respond(ctx, i, press.Reply)
	return nil
}

// respond shows any text to the person alone. Without a response, Discord tells them that the interaction failed.
func (l *listener) respond(ctx context.Context, i interaction, text string) {
	response := &discordgo.InteractionResponse{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	if text != "" {
		response.Type = discordgo.InteractionResponseChannelMessageWithSource
		response.Data = &discordgo.InteractionResponseData{Content: text, Flags: discordgo.MessageFlagsEphemeral}
	}
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	err := l.rest.InteractionRespond(&discordgo.Interaction{ID: i.ID, Token: i.Token}, response, discordgo.WithContext(ctx))
	if err != nil { // Discord refuses the response to an interaction that a resumed session brought late, but that has counted.
		l.log.Warn("an interaction was not acknowledged", "cause", classify(err))
	}
}
