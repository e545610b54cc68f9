package notice

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/store"
)

const warningSign = "⚠️"

// Sentence returns an error's first line with a capital letter and a full stop.
func Sentence(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	word, _, _ := strings.Cut(text, " ")
	if !strings.ContainsAny(word, "/._") { // The name of a model, a path or a key keeps its case.
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// Warning words a failure for a chat.
func Warning(text string) string { return warningSign + " " + Sentence(text) }

// Cause returns the sentence of a notice that says what failed, without the sign and the advice that are meant for a chat.
func Cause(n store.Notice) string {
	cause, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(n.Text, warningSign)), "\n")
	return cause
}

// WithPaths returns a text with a line after it for each attached file, for a reader who cannot be sent the files themselves.
func WithPaths(text string, paths []string) string {
	lines := []string{text}
	for _, path := range paths {
		lines = append(lines, "(Attached: "+path+")")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// WithFiles is [WithPaths] with the names of stored files.
func WithFiles(text string, files []blob.File) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	return WithPaths(text, names)
}
