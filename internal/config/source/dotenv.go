package source

import (
	"cmp"
	"strings"
	"unicode"
)

// parseDotenv reads NAME=value lines as OpenClaw does, where $ and \ are
// ordinary characters. Parsers that follow the shell would corrupt such keys.
// Lines that make no sense are skipped; badLine is the first of them, or zero.
func parseDotenv(text string) (vars map[string]string, badLine int) {
	vars = map[string]string{}
	for line := 1; text != ""; {
		name, value, rest, ok := cutAssignment(text)
		if !ok {
			badLine = cmp.Or(badLine, line)
		} else if name != "" {
			vars[name] = value
		}
		line += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return vars, badLine
}

// cutAssignment reads the first line of text, and further ones while a quote
// is open. A blank line or a comment has no name.
func cutAssignment(text string) (name, value, rest string, ok bool) {
	line, rest, _ := strings.Cut(text, "\n")
	content := strings.TrimSpace(line)
	if content == "" || content[0] == '#' {
		return "", "", rest, true
	}
	separator := strings.IndexAny(line, "=:")
	if separator < 0 {
		return "", "", rest, false
	}
	name = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[:separator]), "export "))
	value = strings.TrimLeftFunc(line[separator+1:], unicode.IsSpace)
	switch {
	case name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '.' && IsNotIDRune(r) }):
		return "", "", rest, false
	case strings.IndexAny(value, "“”„‘’") == 0:
		return "", "", rest, false
	case strings.IndexAny(value, "\"'`") != 0:
		return name, withoutComment(line[separator+1:]), rest, true
	}
	value, after, closed := cutQuoted(text[len(line)-len(value):])
	if !closed {
		return "", "", rest, false
	}
	return name, value, after, true
}

// withoutComment ends a bare value at a # that follows a space. A # inside a
// word is part of the value.
func withoutComment(value string) string {
	value, _, _ = strings.Cut(value, " #")
	value, _, _ = strings.Cut(value, "\t#")
	return strings.TrimSpace(value)
}

// cutQuoted reads the quoted value that text starts with, to the end of the
// line where it closes. Only \n between double quotes is an escape.
func cutQuoted(text string) (value, rest string, closed bool) {
	quote := text[0]
	for end := 1; end < len(text); end++ {
		if text[end] != quote {
			continue
		}
		after := strings.TrimLeft(text[end+1:], " \t")
		if after == "" || after[0] == '\n' || after[0] == '#' && text[end-1] != '\\' {
			value = text[1:end]
			if quote == '"' {
				value = strings.ReplaceAll(value, `\n`, "\n")
			}
			_, rest, _ = strings.Cut(after, "\n")
			return value, rest, true
		}
		if text[end-1] != '\\' {
			break
		}
	}
	return "", "", false
}
