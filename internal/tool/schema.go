package tool

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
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
