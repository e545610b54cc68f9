package tool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	// maxOptional is how many optional parameters a signature names; the tool's description has the rest.
	maxOptional = 6
	// maxChoices is the longest list of values that a signature spells out.
	maxChoices = 8
)

// A shape is what a signature shows of a JSON Schema.
type shape struct {
	Type       json.RawMessage   `json:"type"`
	Enum       []json.RawMessage `json:"enum"`
	Required   []string          `json:"required"`
	Properties map[string]shape  `json:"properties"`
	Items      *shape            `json:"items"`
}

// signatureOf writes an external tool's schema in the form of [Tool.Signature]. It returns "" for a schema that it cannot read.
func signatureOf(schema json.RawMessage) string {
	var root shape
	if json.Unmarshal(schema, &root) != nil {
		return ""
	}
	return root.object(1)
}

// object lists the required properties and then the optional ones, and goes that many levels deeper.
func (s shape) object(depth int) string {
	var parts []string
	for _, name := range s.Required {
		parts = append(parts, name+s.Properties[name].suffix(depth))
	}
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return slices.Contains(s.Required, name) })
	for i, name := range optional {
		if i == maxOptional {
			parts = append(parts, "…")
			break
		}
		parts = append(parts, name+"?"+s.Properties[name].suffix(depth))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (s shape) suffix(depth int) string {
	if form := s.form(depth); form != "" {
		return ":" + form
	}
	return ""
}

// form is empty for a string, which is what a bare name stands for.
func (s shape) form(depth int) string {
	var kind string
	_ = json.Unmarshal(s.Type, &kind) // A list of types is left unsaid.
	switch {
	case len(s.Enum) > 0 && len(s.Enum) <= maxChoices:
		values := make([]string, len(s.Enum))
		for i, value := range s.Enum {
			values[i] = strings.Trim(string(value), `"`)
		}
		return strings.Join(values, "|")
	case len(s.Properties) > 0 && depth > 0:
		return s.object(depth - 1)
	case s.Items != nil:
		return "[" + s.Items.form(depth) + "]"
	case kind == "string":
		return ""
	}
	return kind
}
