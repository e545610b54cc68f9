package json5

import (
	"encoding/json"
	"slices"
	"strings"
)

// A list of plain values goes on one line if it takes no more than this. An
// object never does, since keys that are added later would join that line.
const maxInline = 60

// style is how new text is written.
type style struct {
	strict  bool   // as JSON: quoted keys, and no comma after the last element
	indent  string // of one level
	lineEnd string
}

var usualStyle = style{indent: "  ", lineEnd: "\n"}

// String writes v as indented JSON5.
func (v *Value) String() string { return usualStyle.block(v, "") }

// Inline writes v as JSON5 on one line.
func (v *Value) Inline() string { return usualStyle.inline(v) }

// block writes v for a line that starts with margin.
func (s style) block(v *Value, margin string) string {
	members := v.elements()
	nested := slices.ContainsFunc(members, func(m Member) bool { return len(m.Value.Items)+len(m.Value.Members) > 0 })
	if !nested && len(v.Members) == 0 {
		if line := s.inline(v); len(members) == 0 || len(line) <= maxInline {
			return line
		}
	}
	lines := make([]string, len(members))
	for i, m := range members {
		lines[i] = s.lineEnd + margin + s.indent + s.label(v.Kind, m.Key) + s.block(m.Value, margin+s.indent)
	}
	body := strings.Join(lines, ",")
	if !s.strict {
		body += ","
	}
	return enclose(v.Kind, body+s.lineEnd+margin)
}

func (s style) inline(v *Value) string {
	switch v.Kind {
	case Null:
		return "null"
	case Bool, Number:
		return v.Text
	case String:
		return quote(v.Text)
	}
	var parts []string
	for _, m := range v.elements() {
		parts = append(parts, s.label(v.Kind, m.Key)+s.inline(m.Value))
	}
	body := strings.Join(parts, ", ")
	if len(v.Members) > 0 {
		body = " " + body + " "
	}
	return enclose(v.Kind, body)
}

// label is what goes before an element's value.
func (s style) label(container Kind, key string) string {
	switch {
	case container == Array:
		return ""
	case s.strict || key == "" || isDigit(key[0]) ||
		strings.ContainsFunc(key, func(r rune) bool { return r > 'z' || !isNameRune(r, false) }):
		return quote(key) + ": "
	}
	return key + ": "
}

// elements returns an object's members, or a list's items as members without keys.
func (v *Value) elements() []Member {
	members := v.Members
	for _, item := range v.Items {
		members = append(members, Member{Value: item})
	}
	return members
}

func enclose(kind Kind, body string) string {
	if kind == Array {
		return "[" + body + "]"
	}
	return "{" + body + "}"
}

func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}
