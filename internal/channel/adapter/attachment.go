package adapter

import (
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

// Attach adds a file to a message. One without a kind gets that of its media type.
func Attach(in *channel.Inbound, a channel.Attachment) {
	if a.Kind == "" {
		family, _, _ := strings.Cut(a.MediaType, "/")
		a.Kind = map[string]channel.AttachmentKind{"image": channel.Photo, "audio": channel.Audio, "video": channel.Video}[family]
	}
	in.Attachments = append(in.Attachments, a)
}

// Quote gives a message the text and the files of the one that it replies to.
func Quote(in *channel.Inbound, original channel.Inbound) {
	in.Quote = original.Text
	for _, a := range original.Attachments {
		a.Quoted = true
		in.Attachments = append(in.Attachments, a)
	}
}

// Note ends a message's text with a line about something that is no file.
func Note(in *channel.Inbound, kind, name string) {
	in.Text = strings.TrimSpace(in.Text + "\n[" + kind + ": " + name + "]")
}
