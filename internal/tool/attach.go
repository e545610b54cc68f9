package tool

import (
	"context"
	"fmt"
	"io"
	"path"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
)

const (
	// MaxAttachments is the most files that one message can have.
	MaxAttachments = 10
	// maxAttachmentBytes is the most that any chat service takes from a bot.
	maxAttachmentBytes = 50 << 20
)

// An Attachment is a file that goes with a message.
type Attachment = blob.File

// An Attacher takes copies of files that are to be sent, under the same rules as the read tool.
type Attacher struct {
	Files *fileaccess.Rules
	Save  func(ctx context.Context, name string, content io.Reader) (blob.File, error)
	// Reach, if set, asks for files outside the workspace.
	Reach func(ctx context.Context, write bool, paths ...string) error
}

// Attacher returns an Attacher that copies files into the store, for the run's conversation to send.
func (r *Run) Attacher() Attacher {
	save := func(ctx context.Context, name string, content io.Reader) (blob.File, error) {
		return r.Store.Blobs().SaveFile(ctx, r.Conversation, name, content)
	}
	return Attacher{Files: r.Env.Access, Save: save, Reach: r.Env.RequireAccess}
}

// Attach copies the file at a path that the model gave.
func (a Attacher) Attach(ctx context.Context, name string) (blob.File, error) {
	if a.Reach != nil {
		if err := a.Reach(ctx, false, name); err != nil {
			return blob.File{}, err
		}
	}
	file, size, err := a.Files.OpenAttachment(name)
	if err != nil {
		return blob.File{}, err
	}
	defer file.Close()
	if size == 0 || size > maxAttachmentBytes {
		return blob.File{}, fmt.Errorf("%s: only a file of 1 byte to %d MiB can be attached", name, maxAttachmentBytes>>20)
	}
	return a.Save(ctx, path.Base(name), io.LimitReader(file, size)) // a log may grow meanwhile
}

// AttachAll copies the files of one message.
func (a Attacher) AttachAll(ctx context.Context, names []string) ([]blob.File, error) {
	if len(names) > MaxAttachments {
		return nil, fmt.Errorf("a message takes at most %d files", MaxAttachments)
	}
	var all []blob.File
	for _, name := range names {
		file, err := a.Attach(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, file)
	}
	return all, nil
}
