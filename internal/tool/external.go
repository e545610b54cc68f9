package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/tool/repair"
)

// maxArgumentDepth bounds the work of checking a call. What lies deeper is left to the server.
const maxArgumentDepth = 32

// checkArguments returns the arguments to send to a tool, fitted to its schema. It fails for any argument that the server could
// silently ignore, unless that argument is blank, in which case it is dropped. Types and values that do not fit are left to the
// server, which reports errors in those itself, and may be laxer than its schema.
func checkArguments(schema json.RawMessage, closed bool, arguments string) (json.RawMessage, error) {
	object, err := parseArguments(arguments)
	if err != nil {
		return nil, err
	}
	shape := repair.ShapeOf(schema)
	shape.Type = repair.ObjectType
	if closed {
		shape.Others = repair.Refused
	}
	var c schemaChecker
	object = c.value("", shape.Fit(object), shape, 0)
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

// A schemaChecker compares the keys of valid JSON with a tool's schema, and notes what does not fit.
type schemaChecker struct{ problems }

func (c *schemaChecker) value(path string, raw json.RawMessage, s repair.Shape, depth int) json.RawMessage {
	switch {
	case depth > maxArgumentDepth:
	case raw[0] == '{':
		return c.object(path, raw, s, depth)
	case raw[0] == '[':
		each, items := cmp.Or(s.Items, new(repair.Shape)), repair.Items(raw)
		for i, item := range items {
			items[i] = c.value(ItemPath(path, i), item, *each, depth+1)
		}
		return repair.Array(items...)
	}
	return raw
}

func (c *schemaChecker) object(path string, raw json.RawMessage, s repair.Shape, depth int) json.RawMessage {
	var kept []repair.Member
	seen := map[string]json.RawMessage{}
	for _, arg := range repair.Members(raw) {
		at := ChildPath(path, arg.Key)
		listed, isListed := s.Property(arg.Key)
		meant, isMisspelled := s.Meant(arg.Key) // Fitting has left it only if the right spelling is there too.
		earlier, repeated := seen[arg.Key]
		switch {
		case repeated && !bytes.Equal(earlier, arg.Value):
			c.conflict(at, at)
		case repeated:
		case isListed || s.Others == repair.Accepted || s.Others == repair.Unspecified && !isMisspelled:
			kept = append(kept, repair.Member{Key: arg.Key, Value: c.value(at, arg.Value, listed.Shape, depth+1)})
			seen[arg.Key] = arg.Value
		case isBlank(arg.Value):
		case isMisspelled:
			c.add("%s is spelled %s, and can be given only once", at, meant.Name)
		default:
			c.unknown(at)
		}
	}
	for _, p := range s.Properties {
		if depth == 0 && p.Required && seen[p.Name] == nil {
			c.add("%s is missing", p.Name)
		}
	}
	return repair.Object(kept...)
}
