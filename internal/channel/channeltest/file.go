package channeltest

import (
	"io"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

// File returns a file to send, as the gateway hands it to an adapter.
func File(name, content string) *channel.File {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	return &channel.File{Name: name, Size: int64(len(content)), Open: open}
}
