package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxArgumentDepth bounds the work of checking a call. What lies deeper is left to the server.
const maxArgumentDepth = 32

// A keySchema is what an external tool's JSON Schema says of the keys in its arguments. Types and values are left to the
// server, which reports errors in those itself, and may be laxer than its schema.
type keySchema struct {
	Ref         string                     `json:"$ref"`
	Defs        map[string]keySchema       `json:"$defs"`
	Definitions map[string]keySchema       `json:"definitions"`
	AnyOf       []keySchema                `json:"anyOf"`
	Type        json.RawMessage            `json:"type"`
	Required    []string                   `json:"required"`
	Properties  map[string]keySchema       `json:"properties"`
	Patterns    map[string]json.RawMessage `json:"patternProperties"`
	Others      json.RawMessage            `json:"additionalProperties"`
	Items       *keySchema                 `json:"items"`
}

// allowsOthers reports whether an object may have keys that are not in Properties.
func (s keySchema) allowsOthers() bool { return string(s.Others) != "false" || len(s.Patterns) > 0 }

// misspelled returns the property from which an unlisted key differs only in case, or "".
// A server whose schema is silent on other keys would most likely drop it.
func (s keySchema) misspelled(key string) string {
	var found string
	for name := range s.Properties {
		if s.Others == nil && strings.EqualFold(name, key) {
			found = max(found, name)
		}
	}
	return found
}

// checkArguments returns the arguments to send to a tool. It fails for any argument that the server could silently ignore,
// unless that argument is blank, in which case it is dropped.
func checkArguments(schema json.RawMessage, closed bool, arguments string) (json.RawMessage, error) {
	object, err := parseArguments(arguments)
	if err != nil {
		return nil, err
	}
	var c schemaChecker
	_ = json.Unmarshal(schema, &c.root) // a part that has another form constrains nothing
	if closed {
		c.root.Others = json.RawMessage("false")
	}
	object = c.value("", object, c.root, 0)
	return object, c.err()
}

// External returns a tool that is not chela's own, and whose arguments are checked against its
// schema. Closed says that it takes no parameter which the schema does not list.
func External(
	name, description string, schema json.RawMessage, closed bool,
	run func(ctx context.Context, arguments json.RawMessage, maxTokens int) (Result, error),
) Tool {
	t := Tool{Name: name, Description: description, given: schema}
	t.run = func(ctx context.Context, arguments string, maxTokens int) (Result, error) {
		object, err := checkArguments(schema, closed, arguments)
		if err != nil {
			return Result{}, errors.New(Clip(fmt.Sprintf("%v; the parameters are %s", err, schema), maxTokens))
		}
		return run(ctx, object, maxTokens)
	}
	return t
}

// A schemaChecker compares valid JSON with a tool's schema, and notes what does not fit.
type schemaChecker struct {
	problems
	root keySchema
}

// resolve looks through the form that makes a value optional, and then a reference to a definition.
func (c *schemaChecker) resolve(s keySchema) keySchema {
	choices := slices.DeleteFunc(slices.Clone(s.AnyOf), func(choice keySchema) bool { return string(choice.Type) == `"null"` })
	if len(choices) == 1 && s.Properties == nil {
		s = choices[0]
	}
	if name, found := strings.CutPrefix(s.Ref, "#/$defs/"); found {
		return c.root.Defs[name]
	}
	if name, found := strings.CutPrefix(s.Ref, "#/definitions/"); found {
		return c.root.Definitions[name]
	}
	return s
}

func (c *schemaChecker) value(path string, raw json.RawMessage, s keySchema, depth int) json.RawMessage {
	switch {
	case depth > maxArgumentDepth:
	case raw[0] == '{':
		return c.object(path, raw, c.resolve(s), depth)
	case raw[0] == '[':
		return c.list(path, raw, c.resolve(s), depth)
	}
	return raw
}

func (c *schemaChecker) list(path string, raw json.RawMessage, s keySchema, depth int) json.RawMessage {
	var items []json.RawMessage
	_ = json.Unmarshal(raw, &items) // it is a valid list
	var each keySchema
	if s.Items != nil {
		each = *s.Items
	}
	kept := make([][]byte, len(items))
	for i, item := range items {
		kept[i] = c.value(ItemPath(path, i), item, each, depth+1)
	}
	return enclose('[', kept, ']')
}

func (c *schemaChecker) object(path string, raw json.RawMessage, s keySchema, depth int) json.RawMessage {
	var kept [][]byte
	seen := map[string]json.RawMessage{}
	for _, arg := range members(raw) {
		at := ChildPath(path, arg.key)
		inner, listed := s.Properties[arg.key]
		earlier, repeated := seen[arg.key]
		switch {
		case repeated && !bytes.Equal(earlier, arg.value):
			c.conflict(at, at)
		case repeated:
		case listed || s.allowsOthers() && s.misspelled(arg.key) == "":
			key, _ := json.Marshal(arg.key) // a string cannot fail
			kept = append(kept, slices.Concat(key, []byte(":"), c.value(at, arg.value, inner, depth+1)))
			seen[arg.key] = arg.value
		case isBlank(arg.value):
		case s.allowsOthers():
			c.add("%s is spelled %s", at, s.misspelled(arg.key))
		default:
			c.unknown(at)
		}
	}
	for _, name := range s.Required {
		if depth == 0 && seen[name] == nil {
			c.add("%s is missing", name)
		}
	}
	return enclose('{', kept, '}')
}

func enclose(opening byte, parts [][]byte, closing byte) json.RawMessage {
	return slices.Concat([]byte{opening}, bytes.Join(parts, []byte(",")), []byte{closing})
}
