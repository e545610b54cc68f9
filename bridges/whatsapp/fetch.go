package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"go.mau.fi/whatsmeow"
)

const (
	// cipherOverhead is more than encryption adds to a file.
	cipherOverhead = 64
	// unknownSize bounds a file whose message gives no size.
	unknownSize = 100 << 20

	downloadName = "download-*"
)

var errTooLarge = errors.New("the file is larger than its message says")

// A mediaRef is all that a download needs. Its JSON form is an attachment's Ref, which chela stores.
type mediaRef struct {
	Type         whatsmeow.MediaType `json:"type"`
	Path         string              `json:"path"`
	Key          []byte              `json:"key"`
	Digest       []byte              `json:"digest"`
	CipherDigest []byte              `json:"cipherDigest"`
	Size         int64               `json:"size"`
}

func (r mediaRef) GetMediaType() whatsmeow.MediaType { return r.Type }
func (r mediaRef) GetDirectPath() string             { return r.Path }
func (r mediaRef) GetMediaKey() []byte               { return r.Key }
func (r mediaRef) GetFileSHA256() []byte             { return r.Digest }
func (r mediaRef) GetFileEncSHA256() []byte          { return r.CipherDigest }

func refOf(m whatsmeow.DownloadableMessage, size int64) string {
	ref := mediaRef{whatsmeow.GetMediaType(m), m.GetDirectPath(), m.GetMediaKey(), m.GetFileSHA256(), m.GetFileEncSHA256(), size}
	data, _ := json.Marshal(ref) // Strings, bytes and numbers always have a JSON form.
	return string(data)
}

// Fetch goes through a temporary file, since the content can be trusted only once all of it has been checked.
func (a *account) Fetch(ctx context.Context, text string, w io.Writer) error {
	var ref mediaRef
	if err := json.Unmarshal([]byte(text), &ref); err != nil || ref.Path == "" {
		return permanent("the attachment is not one of WhatsApp's")
	}
	s, err := a.conn.session(ctx)
	if err != nil {
		return whileOffline(err)
	}
	file, err := os.CreateTemp(a.store.dir, downloadName)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	if err := s.client.DownloadToFile(ctx, ref, boundedFile{file, cmp.Or(ref.Size, unknownSize) + cipherOverhead}); err != nil {
		return downloadFault(err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return err
}

// removeDownloads removes the temporary files of a process that was killed.
func removeDownloads(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), downloadName) // The pattern is sound.
	for _, name := range names {
		os.Remove(filepath.Join(dir, name))
	}
}

func downloadFault(err error) error {
	switch {
	case errors.Is(err, whatsmeow.ErrMediaDownloadFailedWith403), errors.Is(err, whatsmeow.ErrMediaDownloadFailedWith404),
		errors.Is(err, whatsmeow.ErrMediaDownloadFailedWith410):
		return permanent("WhatsApp no longer has the file, so it must be sent again")
	case errors.Is(err, errTooLarge), errors.Is(err, whatsmeow.ErrInvalidMediaSHA256), errors.Is(err, whatsmeow.ErrInvalidMediaHMAC):
		return permanent("the file is not the one that its message describes, so it must be sent again")
	}
	return fmt.Errorf("the file could not be fetched from WhatsApp: %w", err)
}

// A boundedFile holds a sender to the size that they claimed, by which chela decided to take the file.
type boundedFile struct {
	whatsmeow.File
	limit int64
}

func (f boundedFile) Write(data []byte) (int, error) {
	offset, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	if offset+int64(len(data)) > f.limit {
		return 0, errTooLarge
	}
	return f.File.Write(data)
}
