package main

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/format"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

// A reading is what a message says.
type reading struct {
	text        string // Markdown, without a mention of the account at its start
	attachments []bridge.Attachment
	mentions    bool // whether it mentions the account
}

// A reader reads messages for an account.
type reader struct {
	self id.UserID
	name string // the account's display name
}

// read returns what an event says, which is nothing unless it is a message, a sticker or a poll.
func (r reader) read(evt *event.Event) reading {
	switch content := evt.Content.Parsed.(type) {
	case *event.PollStartEventContent:
		lines := []string{"[poll: " + content.PollStart.Question.Text + "]"}
		for _, answer := range content.PollStart.Answers {
			lines = append(lines, "- "+answer.Text)
		}
		return reading{text: strings.Join(lines, "\n")}
	case *event.MessageEventContent:
		if evt.Type == event.EventSticker {
			return reading{text: "[sticker: " + content.Body + "]"}
		}
		return r.readContent(content)
	}
	return reading{}
}

func (r reader) readContent(content *event.MessageEventContent) (out reading) {
	text := r.markdown(content)
	// Where the sender's app lists whom it mentions, that list decides. An id that is typed in full counts all the same.
	out.mentions = content.Mentions.Has(r.self) || hasWord(text, r.self.String())
	if content.MsgType.IsMedia() {
		out.attachments = append(out.attachments, attachmentOf(content))
		if content.GetCaption() == "" {
			return out
		}
	}
	for _, item := range append(content.GalleryItems, content.UnstableGalleryItems...) {
		if item != nil {
			file := *item
			file.MsgType = item.UnstableGalleryItemType
			out.attachments = append(out.attachments, attachmentOf(&file))
		}
	}
	if out.mentions {
		text = r.withoutAddress(text)
	}
	switch content.MsgType {
	case event.MsgLocation:
		text = fmt.Sprintf("[location: %s]", strings.TrimPrefix(content.GeoURI, "geo:"))
	case event.MsgEmote:
		text = "*" + text + "*"
	case event.MsgVerificationRequest:
		text = "[The sender's app asked to verify this account by comparing emoji, which chela cannot do.]"
	}
	out.text = text
	return out
}

// markdown returns a message's text without the copy of the original that older apps put in a reply.
func (r reader) markdown(content *event.MessageEventContent) string {
	if content.Format != event.FormatHTML || content.FormattedBody == "" {
		if content.RelatesTo.GetReplyTo() != "" {
			return event.TrimReplyFallbackText(content.Body)
		}
		return content.Body
	}
	parser := *format.MarkdownHTMLParser
	parser.PillConverter = func(label, target, eventID string, ctx format.Context) string {
		switch {
		case target == r.self.String() || target == label:
			return target
		case strings.HasPrefix(target, "@"):
			return label + " (" + target + ")"
		}
		return format.DefaultPillConverter(label, target, eventID, ctx)
	}
	return parser.Parse(event.TrimReplyFallbackHTML(content.FormattedBody), format.NewContext(context.Background()))
}

// withoutAddress removes the account's id or name from the start of a text, unless there is nothing else.
func (r reader) withoutAddress(text string) string {
	for _, address := range []string{r.self.String(), "@" + r.name, r.name} {
		rest, found := strings.CutPrefix(text, address)
		if !found || address == "" || address == "@" || continuesID(rest) {
			continue
		}
		rest = strings.TrimSpace(strings.TrimLeft(rest, ":,"))
		if rest != "" {
			return rest
		}
	}
	return text
}

// hasWord reports whether text has an id, other than as the start of a longer one.
func hasWord(text, word string) bool {
	for {
		_, rest, found := strings.Cut(text, word)
		if !found || !continuesID(rest) {
			return found
		}
		text = rest
	}
}

// continuesID reports whether the text after an id would make a longer id of it, as ".uk" or ":8448" would.
func continuesID(rest string) bool {
	if strings.HasPrefix(rest, ":") {
		next, _ := utf8.DecodeRuneInString(rest[1:])
		return unicode.IsDigit(next)
	}
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, ".-"))
	return unicode.IsLetter(next) || unicode.IsDigit(next)
}
