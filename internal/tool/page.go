package tool

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/textfile"
)

// The most that one read returns.
const (
	MaxPageLines = 2000
	maxPageBytes = 50 << 10
)

// maxCountedBytes is the size up to which a page says how many lines the whole has. Counting them means reading it all.
const maxCountedBytes = 1 << 20

// A Range asks for some lines of a text, from a column of the first. Zero means from the start, and as many as fit.
type Range struct{ Offset, Limit, Column int }

// A Page is the part of a text that one result holds.
type Page struct {
	Text  string
	Start int    // its offset in the whole
	more  string // how to get the rest, if there is any
}

func (p Page) String() string { return cmp.Or(p.Text+p.more, "[empty]") }

// PageOf is [ReadPage] for text that is in memory.
func PageOf(text string, in Range, maxTokens int) (Page, error) {
	return ReadPage(strings.NewReader(text), int64(len(text)), in, maxTokens)
}

// ReadPage returns the lines asked for, as far as they fit, of valid UTF-8 with LF line ends. Size is
// that of the text as it is saved. It holds no more than a page, and of a large text reads no further.
func ReadPage(text io.Reader, size int64, in Range, maxTokens int) (Page, error) {
	c := cursor{text: bufio.NewReaderSize(text, maxPageBytes+utf8.UTFMax)}
	first := max(in.Offset, 1)
	if err := c.skipTo(first); err != nil {
		return Page{}, err
	}
	skipped, err := c.skipInLine(in.Column - 1)
	if err != nil {
		return Page{}, err
	}
	ahead, err := c.text.Peek(c.text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return Page{}, err
	}

	p := Page{Text: firstLines(string(ahead), min(cmp.Or(in.Limit, MaxPageLines), MaxPageLines), maxTokens), Start: c.offset}
	next := first + strings.Count(p.Text, "\n")
	switch {
	case len(p.Text) == len(ahead):
	case next == first:
		column := skipped + utf8.RuneCountInString(p.Text) + 1
		p.more = fmt.Sprintf("\n[line %d goes on: read with offset %d and column %d]", first, first, column)
	default:
		whole, err := c.describeWhole(size)
		if err != nil {
			return Page{}, err
		}
		p.more = fmt.Sprintf("[lines %d-%d of %s; the rest is from offset %d]", first, next-1, whole, next)
	}
	return p, nil
}

// A cursor moves through a text, and keeps none of it.
type cursor struct {
	text    *bufio.Reader
	offset  int
	lines   int  // how many lines it has entered
	midLine bool // the last of those has not ended
}

// advance moves to the next line, or on through a long one. It reports false at the end of the text.
func (c *cursor) advance() (bool, error) {
	chunk, err := c.text.ReadSlice('\n')
	if len(chunk) > 0 {
		if !c.midLine {
			c.lines++
		}
		c.offset, c.midLine = c.offset+len(chunk), !bytes.HasSuffix(chunk, []byte("\n"))
	}
	switch {
	case err == nil, errors.Is(err, bufio.ErrBufferFull):
		return true, nil
	case errors.Is(err, io.EOF):
		return false, nil
	}
	return false, err
}

// skipTo moves to the start of a line, from 1. An empty text has any line.
func (c *cursor) skipTo(line int) error {
	for c.lines < line-1 || c.midLine {
		more, err := c.advance()
		if err != nil {
			return err
		}
		if !more {
			break
		}
	}
	_, err := c.text.Peek(1)
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case c.offset > 0:
		return fmt.Errorf("offset %d is past the last line, %d", line, c.lines)
	}
	return nil
}

// skipInLine moves over at most n characters, but not past the end of the line, and returns how many it passed.
func (c *cursor) skipInLine(n int) (skipped int, err error) {
	for ; skipped < n; skipped++ {
		r, size, err := c.text.ReadRune()
		switch {
		case errors.Is(err, io.EOF):
			return skipped, nil
		case err != nil:
			return skipped, err
		case r == '\n':
			return skipped, c.text.UnreadRune()
		}
		c.offset += size
	}
	return skipped, nil
}

// describeWhole returns the number of the text's lines or, for a large one, its size. It uses the cursor up.
func (c *cursor) describeWhole(size int64) (string, error) {
	if size > maxCountedBytes {
		return "a file of " + textfile.Size(size), nil
	}
	for {
		more, err := c.advance()
		if !more {
			return strconv.Itoa(c.lines), err
		}
	}
}

// firstLines returns at most n lines from the start of text, as far as they fit. It cuts a line only if that is the first.
func firstLines(text string, n, maxTokens int) string {
	size := 0
	for line := range strings.Lines(text) {
		size += len(line)
		n--
		if n == 0 {
			break
		}
	}
	shown := Fit(text[:size], maxTokens)
	if end := strings.LastIndexByte(shown, '\n'); len(shown) < size && end >= 0 {
		return shown[:end+1]
	}
	return shown
}
