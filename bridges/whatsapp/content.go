package main

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"strings"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/whitespace"
)

// content is what a message says, whichever of WhatsApp's many types it has.
type content struct {
	// text is as it was typed. WhatsApp's marks are close to Markdown's, and a change would spoil a pasted command.
	text    string
	file    bridge.Attachment // It has no Ref if there is none.
	context *waE2E.ContextInfo
}

func (c content) isEmpty() bool { return c.text == "" && c.file.Ref == "" }

func (c content) attachments() []bridge.Attachment {
	if c.file.Ref == "" {
		return nil
	}
	return []bridge.Attachment{c.file}
}

// excerpt returns what a reply shows of the message.
func (c content) excerpt() string {
	return fmt.Sprintf("%.200s", cmp.Or(c.text, c.file.Name, string(c.file.Kind)))
}

// contentOf returns no content for what is only housekeeping, such as keys, deletions and votes.
func contentOf(m *waE2E.Message) content {
	m = unwrap(m)
	switch {
	case m == nil:
		return content{}
	case m.GetConversation() != "":
		return content{text: m.GetConversation()}
	case m.ExtendedTextMessage != nil:
		return content{text: m.ExtendedTextMessage.GetText(), context: m.ExtendedTextMessage.GetContextInfo()}
	case m.ImageMessage != nil:
		c := mediaContent(m.ImageMessage, bridge.Photo, m.ImageMessage.GetCaption(), 0)
		c.file.Name = fmt.Sprintf("photo-%.8s.jpg", c.file.ID) // It keeps an album's photos apart if they are copied.
		return c
	case m.DocumentMessage != nil:
		c := mediaContent(m.DocumentMessage, "", m.DocumentMessage.GetCaption(), 0)
		c.file.Name = cmp.Or(m.DocumentMessage.GetFileName(), m.DocumentMessage.GetTitle())
		return c
	case m.AudioMessage.GetPTT():
		return mediaContent(m.AudioMessage, bridge.Voice, "", m.AudioMessage.GetSeconds())
	case m.AudioMessage != nil:
		return mediaContent(m.AudioMessage, bridge.Audio, "", m.AudioMessage.GetSeconds())
	case m.PtvMessage != nil:
		return mediaContent(m.PtvMessage, bridge.Voice, "", m.PtvMessage.GetSeconds())
	case m.VideoMessage != nil:
		return mediaContent(m.VideoMessage, bridge.Video, m.VideoMessage.GetCaption(), m.VideoMessage.GetSeconds())
	}
	return noteOf(m)
}

// unwrap removes the wrappers that the library leaves, which are all of them in a quote.
func unwrap(m *waE2E.Message) *waE2E.Message {
	for m != nil {
		wrapper := cmp.Or(m.EphemeralMessage, m.DocumentWithCaptionMessage, m.GroupMentionedMessage, m.SpoilerMessage,
			m.BotForwardedMessage, m.LottieStickerMessage, m.PollCreationMessageV4)
		if wrapper == nil {
			break
		}
		m = wrapper.GetMessage()
	}
	return m
}

// A mediaMessage is any of the types that have a file.
type mediaMessage interface {
	whatsmeow.DownloadableMessage
	GetMimetype() string
	GetFileLength() uint64
	GetContextInfo() *waE2E.ContextInfo
}

func mediaContent(m mediaMessage, kind bridge.AttachmentKind, caption string, seconds uint32) content {
	c := content{text: caption, context: m.GetContextInfo()}
	if m.GetDirectPath() == "" { // An edited caption comes without its file.
		return c
	}
	mediaType, _, _ := strings.Cut(m.GetMimetype(), ";")
	size := int64(min(m.GetFileLength(), math.MaxInt32))
	c.file = bridge.Attachment{
		Ref: refOf(m, size), ID: hex.EncodeToString(m.GetFileSHA256()), Kind: kind, MediaType: mediaType, Size: size, Seconds: int(seconds),
	}
	return c
}

// noteOf describes what is neither text nor a file.
func noteOf(m *waE2E.Message) content {
	poll := cmp.Or(m.PollCreationMessage, m.PollCreationMessageV2, m.PollCreationMessageV3, m.PollCreationMessageV5, m.PollCreationMessageV6)
	switch {
	case m.StickerMessage != nil:
		return note(m.StickerMessage.GetContextInfo(), "sticker", m.StickerMessage.GetAccessibilityLabel())
	case m.LocationMessage != nil:
		l := m.LocationMessage
		return note(l.GetContextInfo(), "location", coordinates(l), l.GetName(), l.GetAddress(), l.GetComment())
	case m.LiveLocationMessage != nil:
		l := m.LiveLocationMessage
		return note(l.GetContextInfo(), "live location", coordinates(l), l.GetCaption())
	case m.ContactMessage != nil:
		return note(m.ContactMessage.GetContextInfo(), "contact", describeContacts(m.ContactMessage)...)
	case m.ContactsArrayMessage != nil:
		return note(m.ContactsArrayMessage.GetContextInfo(), "contacts", describeContacts(m.ContactsArrayMessage.GetContacts()...)...)
	case poll != nil:
		details := []string{poll.GetName()}
		for _, option := range poll.GetOptions() {
			details = append(details, option.GetOptionName())
		}
		return note(poll.GetContextInfo(), "poll", details...)
	case m.EventMessage != nil:
		return note(m.EventMessage.GetContextInfo(), "event", m.EventMessage.GetName(), m.EventMessage.GetDescription())
	case m.GroupInviteMessage != nil:
		return note(m.GroupInviteMessage.GetContextInfo(), "invitation to a group", m.GroupInviteMessage.GetGroupName())
	case m.TemplateMessage != nil, m.InteractiveMessage != nil, m.ButtonsMessage != nil, m.ListMessage != nil, m.ProductMessage != nil:
		return note(&waE2E.ContextInfo{}, "a business's message, which cannot be shown here")
	}
	return content{}
}

func note(info *waE2E.ContextInfo, kind string, details ...string) content {
	text, separator := kind, ": "
	for _, detail := range details {
		detail = whitespace.Collapse(detail)
		if detail != "" {
			text, separator = text+separator+detail, ", "
		}
	}
	return content{text: "[" + text + "]", context: info}
}

type position interface {
	GetDegreesLatitude() float64
	GetDegreesLongitude() float64
}

func coordinates(p position) string {
	return fmt.Sprintf("%.5f, %.5f", p.GetDegreesLatitude(), p.GetDegreesLongitude())
}

// describeContacts returns each card's name and phone numbers.
func describeContacts(cards ...*waE2E.ContactMessage) (details []string) {
	for _, card := range cards {
		details = append(details, card.GetDisplayName())
		for line := range strings.Lines(card.GetVcard()) {
			property, value, _ := strings.Cut(line, ":")
			if strings.HasPrefix(property, "TEL") || strings.Contains(property, ".TEL") {
				details = append(details, value)
			}
		}
	}
	return details
}

// viewOnceNote stands in for a message that WhatsApp shows on the phone alone, so that its sender is not left without an answer.
func viewOnceNote(info types.MessageInfo) *events.Message {
	return &events.Message{Info: info, Message: &waE2E.Message{Conversation: new("[a view-once message, which only a phone can open]")}}
}
