package manifest

import (
	"fmt"
	"strings"
)

// The keys of the front matter that matter here.
const (
	nameKey        = "name"
	descriptionKey = "description"
	hiddenKey      = "disable-model-invocation"
	invocableKey   = "user-invocable"
	metadataKey    = "metadata"
)

func isKnown(key string) bool {
	return key == nameKey || key == descriptionKey || key == hiddenKey || key == invocableKey || key == metadataKey
}

// A document is a file, taken apart. Front matter is seldom checked by
// its authors, and one skill in fifty is not valid YAML. So it is only split at
// its keys here, and each value is read on its own: a slip in one spoils no other.
type document struct {
	fields   map[string]field // the known ones
	body     string
	warnings []string
}

// A field is a value as written, from its key's colon to the next key.
type field struct {
	raw  string
	line int // of the key in the file, from 1
}

func parseDocument(text string) document {
	preamble, rest, _ := cutAtLine(text, func(line string) bool { return !mayPrecede(line) })
	opening, rest, _ := strings.Cut(rest, "\n")
	if !isRule(opening) {
		return document{body: text}
	}
	doc := document{fields: map[string]field{}}
	margin := indent(rest) // Dashes that are indented further are part of a value.
	block, body, closed := cutAtLine(rest, func(line string) bool {
		return strings.TrimRight(line, " \t\n") == "..." || isRule(line) && indent(line) <= margin
	})
	if !closed {
		block, body, _ = cutAtLine(rest, isProse)
	}
	keys := doc.split(block, 2+strings.Count(preamble, "\n"))
	if keys == 0 || len(doc.fields) == 0 && strings.TrimSpace(preamble) != "" {
		return document{body: text} // The dashes were only a horizontal rule.
	}
	doc.body = body
	if !closed {
		doc.warnings = append(doc.warnings, "the front matter has no closing ---")
	}
	return doc
}

// split fills in the fields of block, and returns the number of keys, known or not.
func (d *document) split(block string, lineNumber int) (keys int) {
	var (
		key, firstValue    string
		keyLine, keyIndent int
		start, end, offset int
	)
	for line := range strings.Lines(block) {
		next, value, ok := cutKey(line)
		// A value that starts as plain text cannot hold keys, so an indented
		// one is a slip. Reading it as text could lose a gate.
		if ok && (keys == 0 || indent(line) <= keyIndent || isKnown(next) && isPlain(firstValue)) {
			d.add(key, field{block[start:end], keyLine})
			key, firstValue, keyLine, keyIndent = next, value, lineNumber, indent(line)
			start = offset + len(line) - len(value)
			keys++
		}
		offset += len(line)
		if line[0] != '#' && line != "\n" {
			end = offset
		}
		lineNumber++
	}
	d.add(key, field{block[start:end], keyLine})
	return keys
}

func (d *document) add(key string, f field) {
	first, repeated := d.fields[key]
	switch {
	case !isKnown(key):
	case !repeated:
		d.fields[key] = f
	case len(d.warnings) == 0: // One warning is enough to send the owner to the file.
		d.warnings = append(d.warnings, fmt.Sprintf("line %d repeats %s; the one on line %d is used", f.line, key, first.line))
	}
}

// cutKey splits a line of the form "key: value". Known keys may also be quoted,
// or lack the space.
func cutKey(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ":")
	key = strings.TrimSpace(key)
	if known := strings.ToLower(strings.Trim(key, `"'`)); ok && isKnown(known) {
		return known, value, true
	}
	spaced := value == "" || strings.ContainsAny(value[:1], " \t\n")
	return key, value, ok && spaced && key != "" && !strings.ContainsAny(key, " \t\"'#{}[]")
}

// cutAtLine splits text before the first line that matches.
func cutAtLine(text string, match func(line string) bool) (before, rest string, ok bool) {
	offset := 0
	for line := range strings.Lines(text) {
		if match(line) {
			return text[:offset], text[offset:], true
		}
		offset += len(line)
	}
	return text, "", false
}

// mayPrecede reports whether a line is one that people leave above front
// matter: a blank, a title, a comment, or the fence that it was pasted with.
func mayPrecede(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || isHeading(line) || strings.HasPrefix(line, "<!--") || strings.HasPrefix(line, "```")
}

// isProse reports whether a line cannot be front matter.
func isProse(line string) bool {
	_, _, isKey := cutKey(line)
	return !isKey && !strings.ContainsAny(line[:1], " \t\n#-{}]")
}

func isRule(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

func isPlain(value string) bool {
	value = strings.TrimSpace(value)
	return value != "" && !strings.ContainsAny(value[:1], `|>{["'&!#`)
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
