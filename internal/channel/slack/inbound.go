package slack

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const (
	// lookupTimeout is short, since every later message waits.
	lookupTimeout = 5 * time.Second
	maxThread     = 100 // messages read of one thread
	// shortestSplit is the length from which a message may be the first part of one that the app cut at a line break.
	shortestSplit = maxText * 3 / 4
	slackbot      = "USLACKBOT"
)

// A message holds the fields that chela uses of the events message and app_mention. A mention
// comes as both, with one ts.
type message struct {
	Type        string `json:"type"`
	Subtype     string `json:"subtype"`
	Channel     string `json:"channel"`
	ChannelType string `json:"channel_type"` // not in app_mention
	User        string `json:"user"`
	BotID       string `json:"bot_id"`
	Text        string `json:"text"`
	TS          string `json:"ts"`
	Thread      string `json:"thread_ts"`
	ParentUser  string `json:"parent_user_id"`
	Edited      *struct {
		TS string `json:"ts"`
	} `json:"edited"`
	Files       []file `json:"files"`
	Attachments []struct {
		Shared bool   `json:"is_share"`
		Text   string `json:"text"`
		Files  []file `json:"files"`
	} `json:"attachments"`
}

// messageAt stands for a message of which an event gives only the place.
func messageAt(conversation, ts string) message {
	m := message{Channel: conversation, TS: ts}
	if isDM(conversation) {
		m.ChannelType = "im"
	}
	return m
}

func (m message) isFromPerson() bool {
	written := (m.Type == "message" || m.Type == "app_mention") &&
		slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, m.Subtype)
	return written && m.User != "" && m.User != slackbot && m.BotID == ""
}

// timeOf returns the time in a ts, which is seconds and microseconds since 1970.
func timeOf(ts string) time.Time {
	whole, fraction, _ := strings.Cut(ts, ".")
	seconds, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}
	}
	rest, _ := time.ParseDuration("0." + fraction + "s") // It is zero if there is no fraction.
	return time.Unix(seconds, 0).Add(rest).UTC()
}

// chatOf returns a message's chat. Access can depend on a channel's name, so it fails if a later attempt may learn that.
func (l *listener) chatOf(ctx context.Context, m message, team string) (channel.Chat, error) {
	chat := channel.Chat{Service: service, Account: l.account, Kind: channel.Room, ID: m.Channel, Space: team}
	if m.Thread != m.TS {
		chat.Thread = m.Thread
	}
	switch m.ChannelType {
	case "im":
		chat.Kind = channel.Direct
		return chat, nil
	case "mpim":
		chat.Kind = channel.Group
		return chat, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	room, err := l.rooms.Get(m.Channel, func() (*web.Channel, error) {
		return l.api.GetConversationInfoContext(ctx, &web.GetConversationInfoInput{ChannelID: m.Channel})
	})
	err = classify(err)
	switch {
	case err != nil && !adapter.Failure(err).Permanent:
		return chat, err
	case err != nil:
		l.log.Warn("the channel's name cannot be looked up", "chat", m.Channel, "cause", err)
	case room.IsIM:
		chat.Kind = channel.Direct
	case room.IsMpIM:
		chat.Kind = channel.Group
	default:
		chat.Name = room.Name
	}
	return chat, nil
}

// inbound translates m. It does without the names and quotes that cannot be had in time.
func (l *listener) inbound(ctx context.Context, m message, chat channel.Chat) channel.Inbound {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	mention, text := "<@"+l.self+">", strings.TrimSpace(m.Text)
	if rest, ok := strings.CutPrefix(text, mention); ok {
		text = strings.TrimLeft(rest, ",: \u00a0\t\n")
	}
	in := channel.Inbound{
		Chat: chat, ID: m.TS, At: timeOf(m.TS), Sender: l.person(ctx, m.User), Text: l.plain(ctx, unquoteCommand(text)),
		Addressed: m.Type == "app_mention" || strings.Contains(m.Text, mention) || m.ParentUser == l.self,
		Split:     utf8.RuneCountInString(m.Text) >= shortestSplit,
	}
	if chat.Thread != "" {
		l.readThread(ctx, &in)
	}
	for _, a := range m.Attachments {
		if a.Shared {
			in.Quote, in.Forwarded = l.plain(ctx, a.Text), true
			m.Files = append(m.Files, a.Files...)
		}
	}
	for _, f := range m.Files {
		f.attachTo(&in)
	}
	return in
}

// readThread adds what a message's thread shows. A message that follows one of the bot's counts as a reply to it. A thread
// is a conversation of its own, so its first human reply quotes what came before.
func (l *listener) readThread(ctx context.Context, in *channel.Inbound) {
	earlier, more, _, err := l.api.GetConversationRepliesContext(ctx, &web.GetConversationRepliesParameters{
		ChannelID: in.Chat.ID, Timestamp: in.Chat.Thread, Latest: in.ID, Limit: maxThread,
	})
	if err != nil {
		l.log.Warn("the thread cannot be read", "chat", in.Chat.ID, "cause", classify(err))
	}
	if more || len(earlier) == 0 {
		return
	}
	in.Addressed = in.Addressed || earlier[len(earlier)-1].User == l.self
	var texts []string
	var quoted channel.Inbound
	for i, m := range earlier {
		if i > 0 && m.BotID == "" {
			return
		}
		texts = append(texts, m.Text)
		for _, f := range m.Files {
			file{ID: f.ID, Name: f.Name, Type: f.Mimetype, URL: f.URLPrivate, Size: int64(f.Size), External: f.IsExternal}.attachTo(&quoted)
		}
	}
	quoted.Text = strings.TrimSpace(l.plain(ctx, strings.Join(texts, "\n")) + "\n" + quoted.Text)
	adapter.Quote(in, quoted)
	in.OwnQuote = !slices.ContainsFunc(earlier, func(m web.Message) bool { return m.User != l.self && m.User != in.Sender.ID })
}

func (b *bot) person(ctx context.Context, id string) channel.Person {
	p, _ := b.people.Get(id, func() (channel.Person, error) {
		u, err := b.api.GetUserInfoContext(ctx, id)
		if err != nil {
			return channel.Person{ID: id}, err
		}
		return channel.Person{ID: id, Name: cmp.Or(u.Profile.DisplayName, u.RealName), Username: u.Name}, nil
	})
	return p
}

func (b *bot) plain(ctx context.Context, text string) string {
	return plain(markStrikes(text), func(id string) string { return b.person(ctx, id).Name })
}
