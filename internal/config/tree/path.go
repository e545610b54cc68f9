package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// A Path leads to a value, by keys and by the indexes of items.
type Path []string

// ParsePath reads a dotted key. An index, or a key with a dot in it, goes in
// brackets: agents.list[0].models[openai/gpt-4.1]. Quotes there are optional.
func ParsePath(key string) (path Path, _ error) {
	for rest := key; rest != "" || path == nil; {
		name, closed := "", true
		if inside, found := strings.CutPrefix(rest, "["); found {
			name, rest, closed = strings.Cut(inside, "]")
			name = strings.Trim(name, `"'`)
		} else if end := strings.IndexAny(rest, ".["); end >= 0 {
			name, rest = rest[:end], rest[end:]
		} else {
			name, rest = rest, ""
		}
		if name == "" || !closed || rest == "." {
			return nil, fmt.Errorf("%q is no key; write one like agents.defaults.model or agents.list[0].id", key)
		}
		path, rest = append(path, name), strings.TrimPrefix(rest, ".")
	}
	return path, nil
}

func (p Path) String() string {
	var out strings.Builder
	for i, name := range p {
		_, isIndex := Index(name)
		switch {
		case isIndex || strings.Contains(name, "."):
			name = "[" + name + "]"
		case i > 0:
			name = "." + name
		}
		out.WriteString(name)
	}
	return out.String()
}

// Child returns a new path that goes one step further.
func (p Path) Child(name string) Path { return append(slices.Clip(p), name) }

// Index reads a name as an item's index. A chat's long numeric id is a key, not an index.
func Index(name string) (int, bool) {
	i, err := strconv.ParseUint(name, 10, 16)
	return int(i), err == nil
}

// In returns the value at p, or nil.
func (p Path) In(v *json5.Value) *json5.Value {
	for _, name := range p {
		i, isIndex := Index(name)
		if isIndex && v != nil && i < len(v.Items) {
			v = v.Items[i]
		} else {
			v = v.Get(name)
		}
	}
	return v
}

// Set puts a value at p, which is not empty, and makes what leads to it. An
// index just past the end adds an item.
func (p Path) Set(v, value *json5.Value) error {
	for depth, name := range p {
		next := value
		if depth < len(p)-1 {
			next = p[depth : depth+1].In(v)
			if next == nil || next.Kind == json5.Null {
				next = &json5.Value{Kind: json5.Object}
				if p[depth+1] == "0" {
					next.Kind = json5.Array
				}
			}
		}
		i, isIndex := Index(name)
		switch {
		case v.Kind == json5.Object:
			v.Put(name, next)
		case v.Kind != json5.Array:
			return fmt.Errorf("%s is no object, so it cannot hold %s; set %[1]s as a whole", p[:depth], name)
		case !isIndex || i > len(v.Items):
			return fmt.Errorf("%s is a list; expected an index from 0 to %d, found %s", p[:depth], len(v.Items), name)
		default:
			v.Items = slices.Replace(v.Items, i, min(i+1, len(v.Items)), next)
		}
		v = next
	}
	return nil
}

// Unset removes the value at p, which is not empty, and reports whether there was one.
func (p Path) Unset(v *json5.Value) bool {
	if p.In(v) == nil {
		return false
	}
	parent, name := p[:len(p)-1].In(v), p[len(p)-1]
	if parent.Kind == json5.Array {
		i, _ := Index(name)
		parent.Items = slices.Delete(parent.Items, i, i+1)
	}
	parent.Delete(name)
	return true
}
