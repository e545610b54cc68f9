package textfile

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

const (
	byteOrderMark = "\uFEFF"
	// unreadable is what [Decode] gives for bytes that are not UTF-8.
	unreadable = "\uFFFD"
)

var (
	errNUL        = errors.New("the text holds a NUL character, with which the file could not be read again")
	errUnreadable = errors.New("a line that you changed has " + unreadable + " for a character that is not UTF-8, and would lose it. " +
		"Type that character again")
)

// Replace returns a file with a new text, which has LF line ends. The file keeps its encoding and any byte-order
// mark, and each line that stays keeps its own line end, also where the file mixes them, and any bytes that are not UTF-8.
func Replace(data []byte, text string) ([]byte, error) {
	if strings.Contains(text, "\x00") {
		return nil, errNUL
	}
	was, err := Decode(data)
	if err != nil {
		return nil, err
	}
	return Revise(data, func(saved string, asSaved func(string) string) (string, error) {
		mark := ""
		if strings.HasPrefix(saved, byteOrderMark) {
			mark, saved = byteOrderMark, saved[len(byteOrderMark):]
		}
		patched := patchLines(saved, was.Content, text, asSaved)
		if strings.Count(withLF(patched), "\n") != strings.Count(text, "\n") { // A lone CR has met an LF, and the two read as one line end.
			patched = asSaved(text)
		}
		if !utf8.ValidString(saved) && strings.Count(patched, unreadable) > strings.Count(saved, unreadable) {
			return "", errUnreadable
		}
		return mark + patched, nil
	})
}

func withLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// patchLines changes only those lines of saved in which was, the text that it reads as, differs from text.
func patchLines(saved, was, text string, asSaved func(string) string) string {
	var out strings.Builder
	done := 0 // This is the offset in was of what is left of saved.
	take := func(until int) string {
		n := 0
		for range strings.Lines(was[done:until]) {
			n += firstLineLength(saved[n:])
		}
		taken := saved[:n]
		saved, done = saved[n:], until
		return taken
	}
	for _, edit := range udiff.Lines(was, text) {
		out.WriteString(take(edit.Start) + asSaved(edit.New))
		take(edit.End)
	}
	return out.String() + saved
}

// firstLineLength counts bytes, with those of the line's end.
func firstLineLength(text string) int {
	end := strings.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return len(text)
	case strings.HasPrefix(text[end:], "\r\n"):
		return end + 2
	}
	return end + 1
}
