package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/json5"
)

// Metadata is what a file declares under metadata.openclaw.
type Metadata struct {
	Needs Needs

	SkillKey   string
	PrimaryEnv string

	HookKey string
	Events  []string
	Export  string

	warnings []string
}

// parseMetadata reads f. Text that cannot be parsed is an error if it may hold
// a gate, and otherwise only a warning.
func parseMetadata(f field) (m Metadata, err error) {
	if strings.TrimSpace(f.raw) == "" {
		return m, nil
	}
	section, err := m.section(f.raw)
	if err == nil {
		m.fill(section)
		return m, nil
	}
	line := f.line
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		line, err = line+syntax.Line-1, syntax.Cause
	}
	err = fmt.Errorf("cannot parse the metadata at line %d: %w", line, err)
	if mayHoldGate(f.raw) {
		return m, err
	}
	m.warnings = append(m.warnings, OneLine(err.Error()))
	return m, nil
}

// mayHoldGate counts skillKey too, since the owner disables a skill by it.
func mayHoldGate(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if word == "requires" || word == "os" || word == "skillKey" {
			return true
		}
	}
	return false
}

// section returns the object under the newest of OpenClaw's names, or nil.
func (m *Metadata) section(text string) (*json5.Value, error) {
	value, err := parseValue(text)
	if err != nil {
		return nil, err
	}
	value, err = asObject(value)
	if err != nil {
		return nil, err
	}
	if member(value, "requires") != nil {
		m.warnings = append(m.warnings, "metadata.requires is ignored; it belongs under metadata.openclaw")
	}
	for _, name := range [...]string{"openclaw", "clawdbot", "moltbot", "clawdis"} {
		if section := member(value, name); section != nil {
			return asObject(section)
		}
	}
	return nil, nil
}

// parseValue reads JSON5 or YAML. Between braces it could be either, and the
// complaint about JSON5 is the likelier to help.
func parseValue(text string) (*json5.Value, error) {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return parseYAML(text)
	}
	value, err := json5.Parse(text)
	if err != nil {
		if value, yamlErr := parseYAML(text); yamlErr == nil {
			return value, nil
		}
	}
	return value, err
}

// asObject returns v, or the object that v holds as a string.
func asObject(v *json5.Value) (_ *json5.Value, err error) {
	if v.Kind == json5.String {
		v, err = parseValue(v.Text)
		if err != nil {
			return nil, err
		}
	}
	if v.Kind != json5.Object && v.Kind != json5.Null {
		return nil, errors.New("expected keys with values")
	}
	return v, nil
}

func (m *Metadata) fill(section *json5.Value) {
	requires := member(section, "requires")
	if requires != nil && (requires.Text != "" || len(requires.Items) > 0) {
		m.warnings = append(m.warnings, "requires is ignored; it should have the keys bins, anyBins, env or config")
	}
	m.Needs = Needs{
		Systems: m.names(section, "os"),
		Always:  strings.EqualFold(scalar(member(section, "always")), "true"),
		Bins:    m.names(requires, "bins"),
		AnyBins: m.names(requires, "anyBins"),
		Env:     m.names(requires, "env"),
		Config:  m.names(requires, "config"),
	}
	m.SkillKey, m.HookKey = scalar(member(section, "skillKey")), scalar(member(section, "hookKey"))
	m.Events, m.Export = m.names(section, "events"), scalar(member(section, "export"))
	if names := m.names(section, "primaryEnv"); len(names) > 0 {
		m.PrimaryEnv = names[0]
	}
}

// names reads the list under key. One string will do for a list, with commas
// between its items, and an item may be an object with a name.
func (m *Metadata) names(object *json5.Value, key string) (names []string) {
	list := member(object, key)
	if list == nil {
		return nil
	}
	understood := len(list.Members) == 0
	written := strings.Split(list.Text, ",")
	for _, item := range list.Items {
		item = cmp.Or(member(item, "name"), item)
		// The length is bounded since YAML aliases can repeat a text many times over.
		if len(item.Items) > 0 || len(item.Members) > 0 || len(item.Text) > maxNameBytes {
			understood = false
			continue
		}
		written = append(written, item.Text)
	}
	if !understood {
		m.warnings = append(m.warnings, key+" should be a list of names; what is not a name is ignored")
	}
	for _, name := range written {
		name = OneLine(name)
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// member returns the value under key, or nil if it is null or there is none.
func member(object *json5.Value, key string) *json5.Value {
	if object == nil {
		return nil
	}
	for _, m := range object.Members {
		if m.Key == key && m.Value.Kind != json5.Null {
			return m.Value
		}
	}
	return nil
}

func scalar(v *json5.Value) string {
	if v == nil {
		return ""
	}
	return OneLine(v.Text)
}
