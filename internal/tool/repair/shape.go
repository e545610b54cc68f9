package repair

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A Type is a set of JSON's types. The empty set says that nothing is known.
type Type uint8

// JSON's types.
const (
	NullType Type = 1 << iota
	BoolType
	IntegerType
	NumberType
	StringType
	ArrayType
	ObjectType
)

// A Shape is what a tool expects of a value. The zero value takes anything as it is.
type Shape struct {
	Type       Type
	Choices    []string // the strings that it may be, if they are listed
	Items      *Shape
	Properties []Property
	Others     Others
}

// Others says what becomes of the keys of an object that are none of its properties.
type Others int

// What may become of other keys.
const (
	Unspecified Others = iota // most likely they are dropped
	Refused
	Accepted
)

// A Property is a key that an object may have.
type Property struct {
	Name     string
	Aliases  []string // other names that the tool itself understands
	Required bool
	// Actions are the values of its sibling "action" that use it, or none for all.
	Actions []string
	// Unsupported says that the tool knows it only in order to refuse it.
	Unsupported bool
	Shape
}

// maxShapes bounds the work on a schema whose definitions refer to each other.
const maxShapes = 2000

// ShapeOf reads a JSON Schema. A part that it does not understand constrains nothing.
func ShapeOf(schema json.RawMessage) Shape {
	var r schemaReader
	_ = json.Unmarshal(schema, &r.root) // A part that has another form stays empty.
	return r.shape(r.root, 0)
}

type schemaNode struct {
	Ref         string                     `json:"$ref"`
	Defs        map[string]schemaNode      `json:"$defs"`
	Definitions map[string]schemaNode      `json:"definitions"`
	AnyOf       []schemaNode               `json:"anyOf"`
	OneOf       []schemaNode               `json:"oneOf"`
	AllOf       []schemaNode               `json:"allOf"`
	Type        json.RawMessage            `json:"type"`
	Enum        []json.RawMessage          `json:"enum"`
	Required    []string                   `json:"required"`
	Properties  map[string]schemaNode      `json:"properties"`
	Patterns    map[string]json.RawMessage `json:"patternProperties"`
	Others      json.RawMessage            `json:"additionalProperties"`
	Items       *schemaNode                `json:"items"`
}

type schemaReader struct {
	root   schemaNode
	shapes int
}

func (r *schemaReader) shape(node schemaNode, depth int) Shape {
	r.shapes++
	choices := slices.Concat(node.AnyOf, node.OneOf)
	switch {
	case depth > maxDepth || r.shapes > maxShapes && node.Ref != "":
		return Shape{}
	case strings.HasPrefix(node.Ref, "#/$defs/"):
		return r.shape(r.root.Defs[strings.TrimPrefix(node.Ref, "#/$defs/")], depth+1)
	case strings.HasPrefix(node.Ref, "#/definitions/"):
		return r.shape(r.root.Definitions[strings.TrimPrefix(node.Ref, "#/definitions/")], depth+1)
	case node.Properties == nil && len(node.AllOf) == 1:
		return r.shape(node.AllOf[0], depth+1)
	case node.Properties == nil && len(choices) > 0:
		return r.union(choices, depth)
	}
	s := Shape{Type: typeNamed(string(node.Type))}
	for _, value := range node.Enum {
		if text, ok := unquote(value); ok {
			s.Choices = append(s.Choices, text)
		}
	}
	if node.Items != nil {
		s.Items = new(r.shape(*node.Items, depth+1))
	}
	for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
		required := slices.Contains(node.Required, name)
		s.Properties = append(s.Properties, Property{Name: name, Required: required, Shape: r.shape(node.Properties[name], depth+1)})
	}
	switch {
	case len(node.Patterns) > 0 || node.Others != nil && string(node.Others) != "false":
		s.Others = Accepted
	case node.Others != nil:
		s.Others = Refused
	}
	return s
}

// union returns the shape of a value that has one of several. It keeps the details only if just one of them is not null.
func (r *schemaReader) union(choices []schemaNode, depth int) Shape {
	var types Type
	var values []Shape
	for _, choice := range choices {
		s := r.shape(choice, depth+1)
		types |= s.Type
		if s.Type != NullType {
			values = append(values, s)
		}
	}
	var s Shape
	if len(values) == 1 {
		s = values[0]
	}
	if !slices.ContainsFunc(values, func(s Shape) bool { return s.Type == 0 }) {
		s.Type = types
	}
	return s
}

// typeNamed reads the value of a schema's "type", which is a name or a list of them.
func typeNamed(names string) (t Type) {
	for i, name := range []string{"null", "boolean", "integer", "number", "string", "array", "object"} {
		if strings.Contains(names, name) {
			t |= 1 << i
		}
	}
	return t
}

// Property returns the property that has exactly this name.
func (s Shape) Property(name string) (Property, bool) {
	return only(s.Properties, func(p Property) bool { return p.Name == name })
}

// Meant returns the property that a key names, in any spelling.
func (s Shape) Meant(key string) (Property, bool) {
	if p, found := s.Property(key); found {
		return p, true
	}
	same := func(name string) bool { return SameName(name, key) }
	return only(s.Properties, func(p Property) bool { return same(p.Name) || slices.ContainsFunc(p.Aliases, same) })
}
