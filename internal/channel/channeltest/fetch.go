package channeltest

import (
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
)

// Fetch returns the content of an attachment.
func Fetch(t *testing.T, from channel.Receiver, a channel.Attachment) (string, error) {
	var content strings.Builder
	err := from.Fetch(t.Context(), a, &content)
	return content.String(), err
}
