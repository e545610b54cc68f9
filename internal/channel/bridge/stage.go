package bridge

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/base/timespan"
)

// slowestTransfer returns how long a bridge may take to move a file, before that counts as stalled.
func slowestTransfer(size int64) time.Duration {
	const bytesPerSecond = 16 << 10
	return seconds(float64(size) / bytesPerSecond)
}

// A stagedFile is a copy of a file, for a bridge to send.
type stagedFile struct {
	protocol.File
	cancel context.CancelFunc
}

// stage copies a file into a folder. The copy's name is chela's own, since the file's may be anything.
func stage(ctx context.Context, dir string, file *blob.File) (stagedFile, error) {
	content, err := file.Open()
	if err != nil {
		return stagedFile{}, err
	}
	copied, err := copyInto(dir, file.Name, content)
	if err != nil {
		content.Close()
		return stagedFile{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, slowestTransfer(copied.Size))
	go func() {
		defer content.Close()
		// The outbox ends a send whose file is no longer being read. It cannot see the bridge read the copy, so empty reads stand in.
		for timespan.Wait(ctx, 30*time.Second) {
			_, _ = content.Read(nil)
		}
	}()
	return stagedFile{copied, cancel}, nil
}

func (f stagedFile) remove() {
	f.cancel()
	os.Remove(f.Path)
}

func copyInto(dir, name string, content io.Reader) (protocol.File, error) {
	file, err := os.CreateTemp(dir, "file-")
	if err != nil {
		return protocol.File{}, err
	}
	size, err := io.Copy(file, content)
	start := make([]byte, 512)
	n, _ := file.ReadAt(start, 0) // Many files are shorter.
	if err := errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return protocol.File{}, err
	}
	return protocol.File{Path: file.Name(), Name: name, MediaType: mediaType(name, start[:n]), Size: size}, nil
}

// mediaType goes by the name and then by the content. It has the types of sound itself, since a system's table may lack them.
func mediaType(name string, start []byte) string {
	extension := strings.ToLower(filepath.Ext(name))
	switch extension {
	case ".ogg", ".oga", ".opus":
		return "audio/ogg"
	case ".mp3":
		return "audio/mpeg"
	case ".m4a":
		return "audio/mp4"
	}
	found := mime.TypeByExtension(extension)
	if found == "" {
		found = http.DetectContentType(start)
	}
	found, _, _ = strings.Cut(found, ";")
	return found
}
