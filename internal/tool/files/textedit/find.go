package textedit

import (
	"errors"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A unit is a word, a run of blanks, a line end or any other character.
type unit struct {
	start, end int
	key        string // what it is compared by
}

// units splits a text. It skips the blanks at either end of a line, which make no difference.
func units(text string) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		for at := 0; at < len(text); {
			size, key := nextUnit(text[at:])
			u := unit{at, at + size, key}
			at += size
			atEdge := u.start == 0 || isLineEnd(text[u.start-1]) || at == len(text) || isLineEnd(text[at])
			if (key != " " || !atEdge) && !yield(u) {
				return
			}
		}
	}
}

func nextUnit(text string) (size int, key string) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case strings.HasPrefix(text, "\r\n"):
		return 2, "\n"
	case isLineEnd(text[0]):
		return 1, "\n"
	case isBlank(r):
		return len(text) - len(strings.TrimLeftFunc(text, isBlank)), " "
	case isWord(r):
		size = len(text) - len(strings.TrimLeftFunc(text, isWord))
	case strings.HasPrefix(text, "..."):
		return 3, "…"
	case strings.ContainsRune("‘’‚‛′", r):
		return size, "'"
	case strings.ContainsRune("“”„‟″«»", r):
		return size, `"`
	case strings.ContainsRune("‐‑‒–—―−", r):
		return size, "-"
	}
	return size, text[:size]
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }

func isBlank(r rune) bool { return r == '\t' || unicode.Is(unicode.Zs, r) }

// isWord is for ASCII only, since a script without spaces would make one word of a whole sentence.
func isWord(r rune) bool { return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

// separator stands around each key of a search text, so that a match is of whole units. No key holds it, as it is a blank.
const separator = "\t"

func searchText(text string) string {
	var out strings.Builder
	out.WriteString(separator)
	for u := range units(text) {
		out.WriteString(u.key)
		out.WriteString(separator)
	}
	return out.String()
}

// find returns the one range of text that differs from old only in white space and typography. It has as many lines as old has.
func find(text, old string) (start, end int, err error) {
	all, wanted := searchText(text), searchText(old)
	at := strings.Index(all, wanted)
	switch {
	case at < 0 || strings.TrimSpace(old) == "":
		return 0, 0, ErrNotFound
	case at != strings.LastIndex(all, wanted):
		return 0, 0, errors.New("oldText is not there exactly, and several places differ from it only in white space or typography; " +
			"include more of the text around it")
	}
	first := strings.Count(all[:at], separator)
	last, n := first+strings.Count(wanted, separator)-2, 0
	for u := range units(text) {
		if n == first {
			start = u.start
		}
		if n == last {
			end = u.end
			break
		}
		n++
	}
	// Blanks at an edge of old stand for those that the text has there.
	if strings.TrimLeftFunc(old, isBlank) != old {
		start = len(strings.TrimRightFunc(text[:start], isBlank))
	}
	if strings.TrimRightFunc(old, isBlank) != old {
		end = len(text) - len(strings.TrimLeftFunc(text[end:], isBlank))
	}
	return start, end, nil
}
