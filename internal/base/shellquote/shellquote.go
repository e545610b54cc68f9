// Package shellquote writes text as a word of a POSIX shell.
package shellquote

import "strings"

// Single returns text in single quotes, as one word that every POSIX shell reads literally.
func Single(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
