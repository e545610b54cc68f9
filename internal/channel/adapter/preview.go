package adapter

import (
	"strings"
	"unicode/utf16"
)

// Cursor ends each preview that is a message, to show that more is coming.
const Cursor = " ▍"

// WithCursor adds [Cursor] to a preview. If the two would have more than limit UTF-16 units, it cuts the text to make room.
func WithCursor(text string, limit int) string {
	room := limit - Length(Cursor)
	for i, r := range text {
		room -= utf16.RuneLen(r)
		if room < 0 {
			return text[:i] + Cursor
		}
	}
	return text + Cursor
}

// IsPreview reports whether one of the bot's own messages is a preview.
func IsPreview(text string) bool { return strings.HasSuffix(text, Cursor) }
