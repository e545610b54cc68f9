package outbox

import (
	"errors"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

func TestAFileWhoseCopyIsGoneFailsForGood(t *testing.T) {
	s := store.New(t.TempDir())
	defer s.Close()
	file := s.ResolveFile(blob.File{Name: "a.txt", Blob: blob.ID(blob.IDPrefix + strings.Repeat("0", 64))})
	_, err := forUpload(file, func() {}).Open()
	if failure, ok := errors.AsType[*channel.Error](err); !ok || !failure.Permanent || !isFinal(err) {
		t.Errorf("opening a file that is gone: %v", err)
	}
}
