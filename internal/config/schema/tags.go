package schema

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/config/tree"
)

// Rules are the options and choices in a field's tags. On a list or a map they hold for its elements too.
type Rules struct {
	zero    bool // A count may be 0.
	hour    bool // A count is an hour of the day.
	scalar  bool // A number or a boolean is taken as its text.
	secret  bool // A Text may be a secret reference.
	loose   bool // Anything but an object is ignored, because plug-ins reuse the key.
	choices []string
}

// choose returns the choice that text spells, in any letter case.
func (r Rules) choose(n *tree.Node, text string) (string, error) {
	if len(r.choices) == 0 {
		return text, nil
	}
	choice := strings.ToLower(text)
	if !slices.Contains(r.choices, choice) {
		return "", n.Errorf("expected one of %s, found %q", strings.Join(r.choices, ", "), n.Text)
	}
	return choice, nil
}

// A structField is one path in the tag of a field.
type structField struct {
	index []int
	typ   reflect.Type
	path  tree.Path
	rules Rules
}

func (f structField) isPart() bool { return f.typ.Implements(reflect.TypeFor[part]()) }

// fieldCache maps a struct's type to its []structField, so that a config with many agents parses each tag once.
var fieldCache sync.Map

// fieldsOf returns the tagged fields of a struct and of those that it embeds, in order.
func fieldsOf(t reflect.Type) []structField {
	if cached, found := fieldCache.Load(t); found {
		return cached.([]structField)
	}
	fields := make([]structField, 0, t.NumField())
	for f := range t.Fields() {
		fields = appendField(fields, f)
	}
	fieldCache.Store(t, fields)
	return fields
}

func appendField(fields []structField, f reflect.StructField) []structField {
	if f.Anonymous {
		for _, inner := range fieldsOf(f.Type) {
			inner.index = slices.Concat(f.Index, inner.index)
			fields = append(fields, inner)
		}
		return fields
	}
	paths, options, _ := strings.Cut(f.Tag.Get("key"), ",")
	rules := Rules{
		zero:    strings.Contains(options, "zero"),
		hour:    strings.Contains(options, "hour"),
		scalar:  strings.Contains(options, "scalar"),
		secret:  strings.Contains(options, "secret"),
		loose:   strings.Contains(options, "loose"),
		choices: strings.Fields(f.Tag.Get("oneof")),
	}
	for path := range strings.FieldsSeq(paths) {
		fields = append(fields, structField{index: f.Index, typ: f.Type, path: splitPath(path), rules: rules})
	}
	return fields
}

func splitPath(dotted string) tree.Path {
	if dotted == "." {
		return nil
	}
	return strings.Split(dotted, ".")
}
