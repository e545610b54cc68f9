package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/chela-agent/chela/internal/blob"
	"github.com/chela-agent/chela/internal/channel"
)

// BlobsName is the name of the folder of files and pictures in the state folder.
const BlobsName = "blobs"

func (s *Store) blobs() blob.Dir { return blob.Dir(filepath.Join(s.dir, BlobsName)) }

// SaveFile copies a file that a conversation is about to send, so that later changes to the original do not reach the reader.
func (s *Store) SaveFile(_ context.Context, _ *Conversation, name string, content io.Reader) (channel.File, error) {
	draft, err := s.blobs().Write(content)
	if err != nil {
		return channel.File{}, fmt.Errorf("copying %s: %w", name, err)
	}
	defer draft.Discard()
	return channel.File{Name: name, Size: draft.Size, Blob: draft.ID}, draft.Commit()
}

// ResolveFile makes a file from an outbox row ready for an adapter, by setting its Open and Size.
// If the content is gone, Open fails with a permanent [*channel.Error].
func (s *Store) ResolveFile(_ context.Context, file channel.File) *channel.File {
	if file.Blob == "" {
		file.Size = int64(len(file.Inline))
		file.Open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Inline)), nil }
		return &file
	}
	file.Open = func() (io.ReadCloser, error) {
		content, err := s.blobs().Open(file.Blob)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, &channel.Error{Message: "its copy is missing from " + string(s.blobs()), Permanent: true}
		} else if err != nil {
			return nil, err
		}
		return content, nil
	}
	return &file
}
