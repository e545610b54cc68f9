package tool

import (
	"context"
	"fmt"
	"io"
	"path"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
)

const (
	// MaxAttachments is the most files of one message.
	MaxAttachments = 10
	// maxAttachmentBytes is Telegram's limit, the most that a service takes from a bot.
	maxAttachmentBytes = 50 << 20
)

// An Attacher takes copies of files that are to be sent, under the same rules as the read tool.
type Attacher struct {
	Files *fileaccess.Rules
	Save  func(ctx context.Context, name string, content io.Reader) (channel.File, error)
}

// Attach copies the file at a path that the model gave.
func (a Attacher) Attach(ctx context.Context, name string) (channel.File, error) {
	if err := a.Files.CheckAttach(name); err != nil {
		return channel.File{}, err
	}
	file, size, err := a.Files.Stream(name)
	if err != nil {
		return channel.File{}, err
	}
	defer file.Close()
	if size == 0 || size > maxAttachmentBytes {
		return channel.File{}, fmt.Errorf("%s: only a file of 1 byte to %d MiB can be attached", name, maxAttachmentBytes>>20)
	}
	return a.Save(ctx, path.Base(name), io.LimitReader(file, size)) // a log may grow meanwhile
}

// AttachAll copies the files of one message.
func (a Attacher) AttachAll(ctx context.Context, names []string) ([]channel.File, error) {
	if len(names) > MaxAttachments {
		return nil, fmt.Errorf("a message takes at most %d files", MaxAttachments)
	}
	var all []channel.File
	for _, name := range names {
		file, err := a.Attach(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, file)
	}
	return all, nil
}
