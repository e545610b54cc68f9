// Package opus reads how long a voice note plays, from its Ogg container (RFC 7845).
package opus

import (
	"bytes"
	"encoding/binary"
	"io"
	"time"
)

const (
	pageStart    = "OggS\x00"
	maxPageBytes = 65307
	// positionOffset is where a page's header has the number of samples up to the page's end.
	positionOffset        = 6
	samplesPerMillisecond = 48
	// maxMilliseconds is about twelve days. A file that claims more is damaged.
	maxMilliseconds = 1 << 30
)

// Duration reports whether a file is Opus in Ogg, and how long it plays. The duration is zero if the last page does not say.
// A file that cannot be read counts as no Opus.
func Duration(file *io.SectionReader) (d time.Duration, isOpus bool) {
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, 64))
	if !bytes.HasPrefix(head, []byte(pageStart)) || !bytes.Contains(head, []byte("OpusHead")) {
		return 0, false
	}
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(0, file.Size()-maxPageBytes), maxPageBytes))
	page := bytes.LastIndex(tail, []byte(pageStart))
	if page < 0 || len(tail) < page+positionOffset+8 {
		return 0, true
	}
	ms := binary.LittleEndian.Uint64(tail[page+positionOffset:]) / samplesPerMillisecond
	if ms > maxMilliseconds {
		return 0, true
	}
	return time.Duration(ms) * time.Millisecond, true
}
