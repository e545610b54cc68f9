package tool

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/chela-agent/chela/internal/tool/repair"
)

type schemaKey struct {
	input    reflect.Type
	unlisted string
}

// schemas caches the schemas by input type, as every turn defines its tools anew.
var schemas sync.Map

// Warm does the reflection that a first schema needs, which takes about a millisecond.
func Warm() { schemaOf[struct{ Any string }](nil) }

func schemaOf[In any](unlisted []string) json.RawMessage {
	key := schemaKey{reflect.TypeFor[In](), strings.Join(unlisted, " ")}
	if known, found := schemas.Load(key); found {
		return known.(json.RawMessage)
	}
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // an input type that JSON cannot express
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // some servers insist on the key
	}
	for _, name := range unlisted {
		delete(schema.Properties, name)
	}
	trim(schema, key.input)
	text, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	schemas.Store(key, json.RawMessage(text))
	return text
}

// trim removes, at every depth, what is not worth its tokens: the parameters that exist only
// to be refused, the bounds of Go's integer types, and the ban on other keys, of which aliases are some.
func trim(schema *jsonschema.Schema, t reflect.Type) {
	t = withoutPointer(t)
	switch {
	case schema == nil:
	case t.Kind() == reflect.Slice:
		trim(schema.Items, t.Elem())
	case t.Kind() == reflect.Struct:
		schema.AdditionalProperties = nil
		for _, p := range parametersOf(t) {
			if p.unsupported != "" {
				delete(schema.Properties, p.name)
			}
			trim(schema.Properties[p.name], p.field.Type)
		}
	default:
		schema.Minimum, schema.Maximum = nil, nil
	}
}

// shapeOf describes an input type to the repair step. Unlike its schema, this has the aliases and the unlisted parameters.
func shapeOf(t reflect.Type) repair.Shape {
	t = withoutPointer(t)
	zero := reflect.Zero(t)
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return repair.Shape{}
	case t.Kind() == reflect.Struct:
		shape := repair.Shape{Type: repair.ObjectType, Others: repair.Refused}
		for _, p := range parametersOf(t) {
			property := repair.Property{
				Name: p.name, Aliases: p.aliases, Required: p.required, Actions: p.actions,
				Unsupported: p.unsupported != "", Shape: shapeOf(p.field.Type),
			}
			if property.Type == repair.StringType {
				property.Choices = p.values
			}
			shape.Properties = append(shape.Properties, property)
		}
		return shape
	case t.Kind() == reflect.Map:
		return repair.Shape{Type: repair.ObjectType, Others: repair.Accepted}
	case t.Kind() == reflect.Slice:
		return repair.Shape{Type: repair.ArrayType, Items: new(shapeOf(t.Elem()))}
	case t.Kind() == reflect.String:
		return repair.Shape{Type: repair.StringType}
	case t.Kind() == reflect.Bool:
		return repair.Shape{Type: repair.BoolType}
	case zero.CanInt() || zero.CanUint():
		return repair.Shape{Type: repair.IntegerType}
	case zero.CanFloat():
		return repair.Shape{Type: repair.NumberType}
	}
	return repair.Shape{}
}
