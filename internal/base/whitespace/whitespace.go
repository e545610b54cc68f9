// Package whitespace puts text on one line.
package whitespace

import "strings"

// Collapse replaces each run of white space, line breaks included, with one space, and trims the ends.
func Collapse(text string) string { return strings.Join(strings.Fields(text), " ") }
