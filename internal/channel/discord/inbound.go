package discord

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// A message holds the fields that chela uses of MESSAGE_CREATE. discordgo's type
// has no forwards, and fails on components that are newer than it.
type message struct {
	ID           string                  `json:"id"`
	ChannelID    string                  `json:"channel_id"`
	GuildID      string                  `json:"guild_id"`
	WebhookID    string                  `json:"webhook_id"`
	Type         discordgo.MessageType   `json:"type"`
	Content      string                  `json:"content"`
	Timestamp    time.Time               `json:"timestamp"`
	Author       discordgo.User          `json:"author"`
	Edited       time.Time               `json:"edited_timestamp"`
	Member       member                  `json:"member"`
	Mentions     []discordgo.User        `json:"mentions"`
	MentionRoles []string                `json:"mention_roles"`
	Attachments  []attachment            `json:"attachments"`
	Stickers     []discordgo.StickerItem `json:"sticker_items"`
	RepliesTo    *message                `json:"referenced_message"`
	Forwards     []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`

	followed bool // It was missed, and so was a later one of its chat.
}

// A member is what a guild knows of a person.
type member struct {
	User  discordgo.User `json:"user"` // absent from a message, which has its author
	Nick  string         `json:"nick"`
	Roles []string       `json:"roles"`
}

// An attachment holds the fields that chela uses of a message's file.
type attachment struct {
	ID   string `json:"id"`
	Name string `json:"filename"`
	Type string `json:"content_type"`
	URL  string `json:"url"`
	Size int64  `json:"size"`
	// Only a voice message has these.
	Seconds  float64 `json:"duration_secs"`
	Waveform string  `json:"waveform"`
}

// pasteName is the name of the file into which the app turns a message that is too long.
const pasteName = "message.txt"

func (a attachment) translate() channel.Attachment {
	file := channel.Attachment{Ref: a.URL, ID: a.ID, Name: a.Name, MediaType: a.Type, Size: a.Size, Seconds: int(math.Ceil(a.Seconds))}
	switch {
	case a.Waveform != "":
		file.Kind = channel.VoiceNote
	case a.Name == pasteName:
		file.Kind = channel.Paste
	}
	return file
}

// A guild holds the fields that chela uses of GUILD_CREATE.
type guild struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Roles []struct {
		ID   string `json:"id"`
		Name string `json:"name"`
		Tags struct {
			BotID string `json:"bot_id"`
		} `json:"tags"`
	} `json:"roles"`
	Channels []roomState `json:"channels"`
	Threads  []roomState `json:"threads"`
}

// A roomState says how far a guild's channel or thread has come.
type roomState struct {
	ID            string `json:"id"`
	LastMessageID string `json:"last_message_id"`
}

// roleOf returns the role that Discord made for a bot. It has the bot's name, so
// people often pick it when they mean to mention the bot.
func (g guild) roleOf(botID string) string {
	for _, role := range g.Roles {
		if role.Tags.BotID == botID {
			return role.ID
		}
	}
	return ""
}

func (m message) isFromPerson() bool {
	written := m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply
	return written && m.Author.ID != "" && !m.Author.Bot && !m.Author.System && m.WebhookID == ""
}

func (l *listener) chatOf(ctx context.Context, channelID, guildID string) (channel.Chat, error) {
	chat := channel.Chat{Service: service, Account: l.account, Kind: channel.Direct, ID: channelID}
	if guildID == "" {
		return chat, nil // A bot cannot join a group DM, so this one has a single person.
	}
	room, err := l.room(ctx, channelID)
	if err == nil && room.IsThread() {
		chat.ID, chat.Thread = room.ParentID, room.ID
		room, err = l.room(ctx, room.ParentID)
	}
	if err != nil {
		return chat, classify(err)
	}
	chat.Kind, chat.Name = channel.Room, room.Name
	chat.Space, chat.SpaceName = guildID, l.guilds[guildID].Name
	return chat, nil
}

func (b *bot) room(ctx context.Context, id string) (*discordgo.Channel, error) {
	return b.rooms.Get(id, func() (*discordgo.Channel, error) { return b.rest.Channel(id, discordgo.WithContext(ctx)) })
}

// inbound translates m for the bot whose user id is self.
func (m message) inbound(chat channel.Chat, self string, g guild) channel.Inbound {
	role := g.roleOf(self)
	text := strings.TrimSpace(m.Content)
	for _, mention := range []string{"<@" + self + ">", "<@!" + self + ">", "<@&" + role + ">"} {
		if rest, ok := strings.CutPrefix(text, mention); ok {
			text = strings.TrimLeft(rest, ",: \t\n")
		}
	}
	in := channel.Inbound{
		Chat: chat, ID: m.ID, At: m.Timestamp.UTC(), Text: m.withNames(text, g), MayLead: m.followed,
		Sender: personOf(m.Author, m.Member),
		Addressed: slices.Contains(m.MentionRoles, role) ||
			slices.ContainsFunc(m.Mentions, func(u discordgo.User) bool { return u.ID == self }),
	}
	if original := m.RepliesTo; original != nil {
		quoted := channel.Inbound{Text: original.withNames(original.Content, g)}
		original.attachTo(&quoted)
		for _, forward := range original.Forwards {
			quoted.Text = forward.Message.withNames(forward.Message.Content, g)
			forward.Message.attachTo(&quoted)
		}
		adapter.Quote(&in, quoted)
		in.ReplyTo = original.ID
		in.Addressed = in.Addressed || original.Author.ID == self
		in.OwnQuote = len(original.Forwards) == 0 && (original.Author.ID == self || original.Author.ID == m.Author.ID)
	}
	m.attachTo(&in)
	for _, forward := range m.Forwards {
		in.Quote, in.Forwarded = forward.Message.withNames(forward.Message.Content, g), true
		forward.Message.attachTo(&in)
	}
	return in
}

func (m message) attachTo(in *channel.Inbound) {
	for _, a := range m.Attachments {
		adapter.Attach(in, a.translate())
	}
	for _, sticker := range m.Stickers {
		adapter.Note(in, "sticker", sticker.Name)
	}
}

// withNames shows the people and roles that m mentions as readers see them.
func (m message) withNames(text string, g guild) string {
	if !strings.Contains(text, "<@") {
		return text
	}
	var pairs []string
	for _, u := range m.Mentions {
		pairs = append(pairs, "<@"+u.ID+">", "@"+displayName(u), "<@!"+u.ID+">", "@"+displayName(u))
	}
	for _, role := range g.Roles {
		pairs = append(pairs, "<@&"+role.ID+">", "@"+role.Name)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// personOf takes the zero member outside a guild.
func personOf(u discordgo.User, m member) channel.Person {
	return channel.Person{ID: u.ID, Name: cmp.Or(m.Nick, displayName(u)), Username: u.Username, Roles: m.Roles}
}

func displayName(u discordgo.User) string { return cmp.Or(u.GlobalName, u.Username) }
