package slack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// A file holds the fields that chela uses of a message's file.
type file struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Type         string `json:"mimetype"`
	Subtype      string `json:"subtype"`
	URL          string `json:"url_private"`
	Size         int64  `json:"size"`
	Milliseconds int    `json:"duration_ms"`
	// External says that URL is that of another service, such as Google Drive.
	External bool `json:"is_external"`
}

func (f file) attachTo(in *channel.Inbound) {
	if f.External {
		adapter.Note(in, "link to a file", f.Name+" "+f.URL)
		return
	}
	a := channel.Attachment{Ref: f.URL, ID: f.ID, Name: f.Name, MediaType: f.Type, Size: f.Size, Seconds: (f.Milliseconds + 999) / 1000}
	if f.Subtype == "slack_audio" {
		a.Kind = channel.VoiceNote
	}
	adapter.Attach(in, a)
}

// Fetch downloads an attachment. It relies on the library to send the token to Slack alone.
func (b *bot) Fetch(ctx context.Context, a channel.Attachment, w io.Writer) error {
	if a.Ref == "" { // That is so for a file of another organisation, and for one that the team's plan hides.
		return adapter.Permanent("Slack gave the bot no address for it")
	}
	err := b.transfers.GetFileContext(ctx, a.Ref, &signInDetector{Writer: w, checked: a.MediaType == "text/html"})
	if status, ok := errors.AsType[web.StatusCodeError](err); ok { // A download has no other form of refusal.
		message := fmt.Sprintf("Slack answered %d for the attachment", status.Code)
		return &channel.Error{Message: message, Permanent: adapter.IsPermanentStatus(status.Code)}
	}
	return classify(err)
}

// A signInDetector refuses the page that Slack sends, with status 200, in place of a file that the token may not read.
type signInDetector struct {
	io.Writer
	checked bool
}

func (d *signInDetector) Write(p []byte) (int, error) {
	if !d.checked && bytes.HasPrefix(p, []byte("<!DOCTYPE html>")) && bytes.Contains(p, []byte("slack-edge.com")) {
		return 0, adapter.Permanent("Slack sent its sign-in page in place of the file; give the app the scope files:read, and install it again")
	}
	d.checked = true
	return d.Writer.Write(p)
}
