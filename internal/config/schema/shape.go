package schema

import (
	"reflect"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// In a key, these stand for any item of a list and for a name of the user's choice.
const (
	anyItem = "[]"
	anyName = "*"
)

// An Alternatives is a type that is written in the config as any one of some other types is.
// Forms is called on a pointer to the zero value.
type Alternatives interface {
	Forms() []reflect.Type
}

// A branch is a type that lies some way below a place in the config. With an empty path it is a scalar at that place.
type branch struct {
	path  tree.Path
	typ   reflect.Type
	rules Rules
}

// scalarNames are the words for the scalar types. A field of an interface type takes any scalar.
var scalarNames = [...]string{
	reflect.String: "text", reflect.Int: "count", reflect.Float64: "number", reflect.Bool: "boolean", reflect.Interface: "value",
}

// A shape is all that is read at one place in the config, and is empty if nothing is. Several types may have a share in it.
// A type is taken apart only when a lookup reaches it, which keeps lookups cheap and lets types be recursive.
type shape []branch

// with adds a branch. One that has reached its place is replaced by what it consists of.
func (s shape) with(b branch) shape {
	if hasNoKeys(b.typ) {
		return s
	}
	if len(b.path) > 0 {
		return append(s, b)
	}
	if written, ok := reflect.TypeAssert[Alternatives](reflect.New(b.typ)); ok {
		for _, form := range written.Forms() {
			s = s.with(branch{typ: form, rules: b.rules})
		}
		return s
	}
	switch b.typ.Kind() {
	case reflect.Pointer:
		return s.with(branch{typ: b.typ.Elem(), rules: b.rules})
	case reflect.Slice:
		return s.with(branch{tree.Path{anyItem}, b.typ.Elem(), b.rules})
	case reflect.Map:
		return s.with(branch{tree.Path{anyName}, b.typ.Elem(), b.rules})
	case reflect.Struct:
		for _, f := range fieldsOf(b.typ) {
			s = s.with(branch{f.path, f.typ, f.rules})
		}
		return s
	}
	return append(s, b)
}

// hasNoKeys holds for the types of settings that are read only to be refused or reported:
// raw nodes and empty structs, and maps of them. Such a setting is not supported.
func hasNoKeys(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t == reflect.TypeFor[tree.Node]() || t == reflect.TypeFor[struct{}]()
}

// at returns the shape of a member or, for anyItem, of an item.
func (s shape) at(name string) (below shape) {
	for _, b := range s {
		if len(b.path) > 0 && (b.path[0] == name || b.path[0] == anyName && name != anyItem) {
			b.path = b.path[1:]
			below = below.with(b)
		}
	}
	return below
}

// of returns the shape of a child of the node that s describes.
func (s shape) of(child *tree.Node) shape {
	if child.IsItem {
		return s.at(anyItem)
	}
	return s.at(child.Name)
}

func (s shape) follow(path tree.Path) shape {
	for _, name := range path {
		_, isIndex := tree.Index(name)
		if isIndex && len(s.at(anyItem)) > 0 {
			name = anyItem
		}
		s = s.at(name)
	}
	return s
}

// names lists what can follow, in order, anyItem and anyName included.
func (s shape) names() (names []string) {
	for _, b := range s {
		if len(b.path) > 0 {
			names = append(names, b.path[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// scalars are the plain values that can stand here.
func (s shape) scalars() shape {
	return slices.DeleteFunc(slices.Clone(s), func(b branch) bool { return len(b.path) > 0 })
}

// holds reports whether n is an object or a list at a place where one belongs.
func (s shape) holds(n *tree.Node) bool {
	return !n.IsScalar() && slices.ContainsFunc(s, func(b branch) bool {
		return len(b.path) > 0 && (b.path[0] == anyItem) == (n.Kind == json5.Array)
	})
}

// collectNames adds each name that is part of a key at or below s. It skips the types in seen, and adds to them.
func (s shape) collectNames(names map[string]bool, seen map[reflect.Type]bool) {
	for _, b := range s {
		for _, name := range b.path {
			names[name] = true
		}
		if !seen[b.typ] {
			seen[b.typ] = true
			shape(nil).with(branch{typ: b.typ}).collectNames(names, seen)
		}
	}
}
