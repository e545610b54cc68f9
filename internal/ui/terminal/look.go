// Package terminal draws on a terminal and reads its keyboard. It knows nothing of agents.
package terminal

import (
	"cmp"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// A Look is what text may assume of the place where it is shown. The zero value is a pipe or a file.
type Look struct {
	Width, Height int
	Color         bool // and any other style
}

// Is reports whether a file is a terminal.
func Is(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// LookOf measures a file as it is now. A dumb terminal counts as a pipe, and NO_COLOR is honoured.
func LookOf(f *os.File) Look {
	width, height, err := term.GetSize(int(f.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" || !takesEscapes(int(f.Fd())) {
		return Look{}
	}
	return Look{cmp.Or(width, 80), cmp.Or(height, 24), os.Getenv("NO_COLOR") == ""}
}

// A Style is the parameter of the escape that switches it on. Colours are from
// the terminal's own palette, so that they suit a light background and a dark one.
type Style string

// The styles.
const (
	Bold      Style = "1"
	Dim       Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Struck    Style = "9"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Cyan      Style = "36"
)

const reset = "\x1b[0m"

// Paint styles text, which may hold painted parts.
func (l Look) Paint(s Style, text string) string {
	if !l.Color || text == "" {
		return text
	}
	on := "\x1b[" + string(s) + "m"
	return on + strings.ReplaceAll(text, reset, reset+on) + reset
}

// Printable drops each character that could drive a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
