package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/chela-agent/chela/internal/base/blob"
)

// fileHold is how long an attached file is kept with no row naming it, which lets its turn end and put it in the outbox.
const fileHold = 24 * time.Hour

// SaveFile copies a file that a conversation is about to send, so that later changes to the original do not reach the reader.
// The copy is kept for a day, and beyond that for as long as the outbox names it.
func (bs Blobs) SaveFile(ctx context.Context, c *Conversation, name string, content io.Reader) (blob.File, error) {
	// With no gateway, nothing else removes earlier copies. A failure to do so need not stop this one.
	_ = bs.Collect(ctx)
	draft, err := bs.dir().Write(content)
	if err != nil {
		return blob.File{}, fmt.Errorf("copying %s: %w", name, err)
	}
	defer draft.Discard()
	err = bs.store.write(ctx, func(tx *txn) error {
		ref := blobRef{blob: draft.ID, conversation: c.id, heldUntil: time.Now().Add(fileHold).UnixMilli()}
		if err := ref.insert(tx); err != nil {
			return err
		}
		return draft.Commit()
	})
	return blob.File{Name: name, Size: draft.Size, Blob: draft.ID}, err
}

// ErrFileGone says that the copy which [Blobs.SaveFile] made is no longer in the state folder.
var ErrFileGone = errors.New("its copy is missing")

// ResolveFile makes a file from an outbox row ready to be sent, by setting its Open and Size. Open may fail with [ErrFileGone].
func (bs Blobs) ResolveFile(file blob.File) blob.File {
	if file.Blob == "" {
		file.Size = int64(len(file.Inline))
		file.Open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Inline)), nil }
		return file
	}
	file.Open = func() (io.ReadCloser, error) {
		content, err := bs.dir().Open(file.Blob)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w from %s", ErrFileGone, bs.dir())
		}
		if err != nil {
			return nil, err
		}
		return content, nil
	}
	return file
}
