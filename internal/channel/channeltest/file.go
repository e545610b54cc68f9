package channeltest

import (
	"io"
	"strings"

	"github.com/chela-agent/chela/internal/base/blob"
)

// File returns a file to send, as the gateway hands it to an adapter.
func File(name, content string) *blob.File {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	return &blob.File{Name: name, Size: int64(len(content)), Open: open}
}
