package telegram

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// shortestSplit is the length of the shortest first part of a long text. The apps cut at a line break in the second half of the limit.
const shortestSplit = maxText / 2

// inbound translates a message, unless it is a bot's or a notice such as a join.
func inbound(m *models.Message, me *models.User) (in channel.Inbound, ok bool) {
	sender, ok := senderOf(m)
	if !ok {
		return in, false
	}
	in = channel.Inbound{Chat: chatOf(m), ID: strconv.Itoa(m.ID), Sender: sender, Album: m.MediaGroupID}
	if m.Date != 0 {
		in.At = time.Unix(int64(m.Date), 0).UTC()
	}
	// A message in a topic that replies to nothing is given the topic's creation to reply to.
	if to := m.ReplyToMessage; to != nil && to.ForumTopicCreated == nil {
		original := channel.Inbound{Text: newRichText(to).markdown(nil)}
		attach(&original, to)
		adapter.Quote(&in, original)
		in.ReplyTo = strconv.Itoa(to.ID)
		in.Addressed = to.From != nil && to.From.ID == me.ID
		author, _ := senderOf(to)
		in.OwnQuote = to.ForwardOrigin == nil && (in.Addressed || author.ID == sender.ID)
	}
	if m.Quote != nil {
		in.Quote = m.Quote.Text
	}
	text := newRichText(m)
	if m.ForwardOrigin == nil {
		in.Addressed = text.addresses(me, in.Addressed)
		in.Text = text.markdown(me)
	} else {
		// Someone else's words must not pass for the sender's, or for a command.
		in.Forwarded = true
		adapter.Note(&in, "forwarded from", originOf(m.ForwardOrigin))
		in.Text = strings.TrimSpace(in.Text + "\n" + text.markdown(nil))
	}
	attach(&in, m)
	in.Split = m.Text != "" && len(text.units) >= shortestSplit
	in.MayLead = m.Text != "" && in.ReplyTo == "" // The apps send a comment first, and then what is forwarded with it.
	return in, in.Text != "" || len(in.Attachments) > 0 || m.Text != ""
}

// senderOf returns who wrote a message, unless that is a bot. Anonymous admins and channels write as a chat, which
// gets an id unlike any person's, because the "from" of such a message is a placeholder that all chats share.
func senderOf(m *models.Message) (p channel.Person, ok bool) {
	switch {
	case m.SenderChat != nil:
		p = channel.Person{ID: "chat" + formatID(m.SenderChat.ID), Name: cmp.Or(m.AuthorSignature, m.SenderChat.Title)}
		return p, !m.IsAutomaticForward
	case m.From == nil || m.From.IsBot:
		return p, false
	}
	return channel.Person{ID: formatID(m.From.ID), Name: fullName(m.From.FirstName, m.From.LastName), Username: m.From.Username}, true
}

func chatOf(m *models.Message) channel.Chat {
	chat := channel.Chat{Service: service, Kind: channel.Group, ID: formatID(m.Chat.ID), Name: m.Chat.Title}
	if m.Chat.Type == models.ChatTypePrivate {
		chat.Kind = channel.Direct
	}
	// Outside a topic, message_thread_id names a chain of replies.
	if m.IsTopicMessage {
		chat.Thread = strconv.Itoa(m.MessageThreadID)
	} else if m.Chat.IsForum && chat.Kind == channel.Group {
		chat.Thread = strconv.Itoa(generalTopic)
	}
	return chat
}

func originOf(o *models.MessageOrigin) string {
	switch {
	case o.MessageOriginUser != nil:
		return fullName(o.MessageOriginUser.SenderUser.FirstName, o.MessageOriginUser.SenderUser.LastName)
	case o.MessageOriginHiddenUser != nil:
		return o.MessageOriginHiddenUser.SenderUserName
	case o.MessageOriginChat != nil:
		return o.MessageOriginChat.SenderChat.Title
	case o.MessageOriginChannel != nil:
		return o.MessageOriginChannel.Chat.Title
	}
	return "someone"
}

// fileOf returns a message's file, whose Ref is empty if it has none.
func fileOf(m *models.Message) channel.Attachment {
	switch {
	case len(m.Photo) > 0:
		f := m.Photo[len(m.Photo)-1] // The largest size is the last. The name keeps an album's photos apart if they are copied.
		name := fmt.Sprintf("photo-%d.jpg", m.ID)
		return channel.Attachment{Ref: f.FileID, ID: f.FileUniqueID, Name: name, MediaType: "image/jpeg", Size: int64(f.FileSize)}
	case m.Document != nil: // An animation has one too.
		f := m.Document
		return channel.Attachment{Ref: f.FileID, ID: f.FileUniqueID, Name: f.FileName, MediaType: f.MimeType, Size: f.FileSize}
	case m.Voice != nil:
		f := m.Voice
		return channel.Attachment{
			Ref: f.FileID, ID: f.FileUniqueID, Kind: channel.VoiceNote,
			MediaType: cmp.Or(f.MimeType, "audio/ogg"), Size: f.FileSize, Seconds: f.Duration,
		}
	case m.VideoNote != nil:
		f := m.VideoNote
		return channel.Attachment{
			Ref: f.FileID, ID: f.FileUniqueID, Kind: channel.VoiceNote, MediaType: "video/mp4", Size: int64(f.FileSize), Seconds: f.Duration,
		}
	case m.Audio != nil:
		f := m.Audio
		return channel.Attachment{
			Ref: f.FileID, ID: f.FileUniqueID, Kind: channel.Audio,
			Name: cmp.Or(f.FileName, f.Title), MediaType: f.MimeType, Size: f.FileSize, Seconds: f.Duration,
		}
	case m.Video != nil:
		f := m.Video
		return channel.Attachment{
			Ref: f.FileID, ID: f.FileUniqueID, Kind: channel.Video, Name: f.FileName, MediaType: f.MimeType, Size: f.FileSize, Seconds: f.Duration,
		}
	}
	return channel.Attachment{}
}

func attach(in *channel.Inbound, m *models.Message) {
	file := fileOf(m)
	switch {
	case file.Ref != "":
		adapter.Attach(in, file)
	case m.Sticker != nil:
		adapter.Note(in, "sticker", m.Sticker.Emoji)
	case m.Venue != nil:
		adapter.Note(in, "place", m.Venue.Title+", "+m.Venue.Address)
	case m.Location != nil:
		adapter.Note(in, "location", fmt.Sprintf("%.5f, %.5f", m.Location.Latitude, m.Location.Longitude))
	case m.Contact != nil:
		adapter.Note(in, "contact", fullName(m.Contact.FirstName, m.Contact.LastName)+", "+m.Contact.PhoneNumber)
	case m.Poll != nil:
		adapter.Note(in, "poll", m.Poll.Question)
	}
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }

func fullName(first, last string) string { return strings.TrimSpace(first + " " + last) }
