package outbox

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
)

func TestEachPartOfASilentDeliveryIsSilent(t *testing.T) {
	d := mailbox.Delivery{Text: "one two", Files: []blob.File{{Name: "a.txt"}}, Silent: true}
	parts := partsOf(d, channel.Traits{}, strings.Fields)
	if len(parts) != 3 || slices.ContainsFunc(parts, func(part channel.Outbound) bool { return !part.Silent }) {
		t.Errorf("the parts are %+v, want three silent ones", parts)
	}
}

func TestAFileWhoseCopyIsGoneFailsForGood(t *testing.T) {
	s := store.New(t.TempDir())
	defer s.Close()
	file := s.Blobs().ResolveFile(blob.File{Name: "a.txt", Blob: blob.ID(blob.IDPrefix + strings.Repeat("0", 64))})
	_, err := forUpload(file, func() {}).Open()
	if failure, ok := errors.AsType[*channel.Error](err); !ok || !failure.Permanent || !isFinal(err) {
		t.Errorf("opening a file that is gone: %v", err)
	}
}
