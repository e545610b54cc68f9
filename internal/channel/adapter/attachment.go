package adapter

import (
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

// Attach adds a file to a message: as an image if a model can view it and it has
// a ref to fetch it by, else as a note.
func Attach(in *channel.Inbound, name, mediaType, ref string) {
	switch mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		if ref != "" {
			in.Images = append(in.Images, channel.Attachment{Ref: ref})
			return
		}
	}
	Note(in, "file", name)
}

// Note ends a message's text with a line about something that is not passed on.
func Note(in *channel.Inbound, kind, name string) {
	in.Text = strings.TrimSpace(in.Text + "\n[" + kind + ": " + name + "]")
}

// A Download collects what is written to it, and fails once that exceeds Limit.
type Download struct {
	Limit int64
	Data  []byte
}

func (d *Download) Write(p []byte) (int, error) {
	if int64(len(d.Data)+len(p)) > d.Limit {
		return 0, Permanent(fmt.Sprintf("the attachment is larger than %d bytes", d.Limit))
	}
	d.Data = append(d.Data, p...)
	return len(p), nil
}
