package process

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = 0x1b

// plain turns what was meant for a terminal into valid UTF-8 with no control
// character but tab and newline. Of a line that was redrawn, the last form stays.
// Unless final, an incomplete character or code at the end is not used.
func plain(raw string, final bool) (text string, used int) {
	out := make([]byte, 0, len(raw))
	redraw := false
	for used < len(raw) {
		rest := raw[used:]
		r, size := utf8.DecodeRuneInString(rest)
		complete := utf8.FullRuneInString(rest)
		if r == escape {
			size, complete = codeLength(rest)
		}
		if !complete && !final {
			break
		}
		used += size
		switch {
		case r == '\r':
			redraw = true
		case r == '\n':
			out, redraw = append(out, '\n'), false
		case r == '\b':
			if last, n := utf8.DecodeLastRune(out); last != '\n' {
				out = out[:len(out)-n]
			}
		case r == '\t' || !unicode.IsControl(r):
			if redraw {
				out, redraw = out[:bytes.LastIndexByte(out, '\n')+1], false
			}
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out), used
}

// codeLength measures the ECMA-48 escape sequence that s begins with. A malformed
// one ends at the byte that does not fit, so it never swallows more than a line.
func codeLength(s string) (n int, complete bool) {
	if len(s) == 1 {
		return 1, false
	}
	n, lastParameter := 1, byte('/')
	switch s[1] {
	case ']', 'P', 'X', '^', '_': // These open a string, such as a window title.
		end := strings.IndexAny(s[1:], "\a\x1b\n")
		if end < 0 {
			return len(s), false
		}
		return 1 + end, true // The terminator is a control character or a code of its own.
	case '[':
		n, lastParameter = 2, '?'
	}
	for n < len(s) && ' ' <= s[n] && s[n] <= lastParameter {
		n++
	}
	if n < len(s) && '0' <= s[n] && s[n] <= '~' {
		return n + 1, true
	}
	return n, n < len(s)
}
