package opus

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"time"
)

// recording returns a first page, and the start of a last one.
func recording(samples uint64) string {
	head := pageStart + strings.Repeat("\x00", 23) + "OpusHead"
	return string(binary.LittleEndian.AppendUint64([]byte(head+pageStart+"\x04"), samples))
}

func durationOf(data string) (time.Duration, bool) {
	return Duration(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))))
}

func TestDuration(t *testing.T) {
	for _, c := range []struct {
		data   string
		want   time.Duration
		isOpus bool
	}{
		{recording(96_000), 2 * time.Second, true},
		{recording(1<<64 - 1), 0, true},
		{recording(96_000) + pageStart, 0, true},
		{pageStart + "vorbis", 0, false},
		{"", 0, false},
	} {
		if got, isOpus := durationOf(c.data); got != c.want || isOpus != c.isOpus {
			t.Errorf("%q gives %v, %t; want %v, %t", c.data, got, isOpus, c.want, c.isOpus)
		}
	}
}

func FuzzDuration(f *testing.F) {
	f.Add(recording(48))
	f.Fuzz(func(t *testing.T, data string) {
		if got, isOpus := durationOf(data); got < 0 || got > 0 && !isOpus {
			t.Errorf("%q gives %v, %t", data, got, isOpus)
		}
	})
}
