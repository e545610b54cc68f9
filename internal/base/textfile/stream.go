package textfile

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// NewReader is [Decode] for a file that may be too large to hold. It fails with
// [ErrNotText] on reaching a NUL, and gives a U+FFFD for each byte that is not UTF-8.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), lineEnds{}, runes.ReplaceIllFormed()))
}

// lineEnds turns CRLF and CR into LF.
type lineEnds struct{ transform.NopResetter }

func (lineEnds) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if bytes.IndexByte(src, 0) >= 0 {
		return 0, 0, ErrNotText
	}
	for {
		plain, _, _ := bytes.Cut(src[read:], []byte("\r"))
		n := copy(dst[written:], plain)
		written, read = written+n, read+n
		switch {
		case read == len(src):
			return written, read, nil
		case written == len(dst):
			return written, read, transform.ErrShortDst
		case read+1 == len(src) && !atEOF: // An LF may follow this CR.
			return written, read, transform.ErrShortSrc
		}
		dst[written] = '\n'
		written, read = written+1, read+1
		if read < len(src) && src[read] == '\n' {
			read++
		}
	}
}
