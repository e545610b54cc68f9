package outbox

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// bulkyBytes is the size from which files leave a chat's lane, so that later text need not wait for them.
	bulkyBytes = 1 << 20
	// stallTimeout ends an attempt in which the service has taken nothing for so long, however large the file.
	stallTimeout = 2 * time.Minute
)

// partsOf returns what is to be sent, in order: the text in the pieces that split gives, and then each file.
func partsOf(d mailbox.Delivery, traits channel.Traits, split func(string) []string) []channel.Outbound {
	if d.Emoji != "" {
		return []channel.Outbound{{Chat: d.Chat, ReplyTo: d.ReplyTo}}
	}
	var parts []channel.Outbound
	if d.Text != "" {
		for i, text := range split(d.Text) {
			piece := channel.Outbound{Chat: d.Chat, Text: text, Silent: d.Silent}
			if i == 0 || traits.RepliesInThreads {
				piece.ReplyTo = d.ReplyTo
			}
			parts = append(parts, piece)
		}
	}
	for _, file := range d.Files {
		parts = append(parts, channel.Outbound{Chat: d.Chat, File: &file, ReplyTo: d.ReplyTo, Silent: d.Silent})
	}
	return parts
}

// laneFor returns the lane in which a part waits its turn.
func laneFor(d mailbox.Delivery, part channel.Outbound) string {
	var size int64
	for _, file := range d.Files {
		size += max(file.Size, int64(len(file.Inline)))
	}
	if part.File != nil && size >= bulkyBytes {
		return d.Chat.Address() + " uploads"
	}
	return d.Chat.Address()
}

func lostPart(index int, part channel.Outbound, cause error) mailbox.LostPart {
	lost := mailbox.LostPart{Index: index, Cause: cause.Error(), Text: part.Text}
	if part.File != nil {
		lost.File = part.File.Name
	}
	return lost
}

// sendPart makes one attempt. With an emoji, it reacts to the message that the part replies to.
func (s *Sender) sendPart(ctx context.Context, c channel.Channel, part channel.Outbound, emoji string) error {
	if c == nil {
		return errNoAccount
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := time.AfterFunc(stallTimeout, cancel)
	defer stall.Stop()
	if part.File != nil {
		part.File = forUpload(s.Store.Blobs().ResolveFile(*part.File), func() { stall.Reset(stallTimeout) })
	}
	return panics.Catch(func() error {
		if emoji != "" {
			return c.React(ctx, part.Chat, part.ReplyTo, emoji)
		}
		return c.Send(ctx, part)
	})
}

// forUpload returns a file that calls progress whenever some of it is read, and that fails for good if its content is gone.
func forUpload(file blob.File, progress func()) *blob.File {
	open := file.Open
	file.Open = func() (io.ReadCloser, error) {
		content, err := open()
		if errors.Is(err, store.ErrFileGone) {
			return nil, &channel.Error{Message: err.Error(), Permanent: true}
		}
		if err != nil {
			return nil, err
		}
		return watchedReader{content, progress}, nil
	}
	return &file
}

type watchedReader struct {
	io.ReadCloser
	progress func()
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.progress()
	return r.ReadCloser.Read(p)
}
