package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/config/tree"
)

// A Schema knows which keys are supported, and what each takes. It is safe for concurrent use.
type Schema struct {
	top func() shape
	// names returns each name that is part of some key.
	names func() map[string]bool
}

// A Mount says that a type is read at a dotted path, in which * is any name and "." the top of the config.
type Mount struct {
	Path string
	Type reflect.Type
}

// New returns the schema of a config from which these types are read. It looks at them
// only on the first lookup, since most configs load without one.
func New(mounts ...Mount) *Schema {
	s := new(Schema)
	s.top = sync.OnceValue(func() (top shape) {
		for _, m := range mounts {
			top = top.with(branch{path: splitPath(m.Path), typ: m.Type})
		}
		return top
	})
	s.names = sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		s.top().collectNames(names, map[reflect.Type]bool{})
		return names
	})
	return s
}

// Supports reports whether the key at path, or any below it, is read.
func (s *Schema) Supports(path tree.Path) bool { return len(s.top().follow(path)) > 0 }

// TakesText reports whether the value at path may be text.
func (s *Schema) TakesText(path tree.Path) bool {
	return slices.ContainsFunc(s.top().follow(path).scalars(), func(b branch) bool {
		return b.typ.Kind() == reflect.String || b.typ.Kind() == reflect.Interface
	})
}

// A Key is a supported setting.
type Key struct {
	// Path has * for a name of the user's choice and [] for an item.
	Path string `json:"path"`
	// Type is text, count, number, boolean, value (any of those), the choices between
	// bars, or "..." for an object that the depth had no room for.
	Type string `json:"type"`
	// Secret says that the value may be a secret reference.
	Secret bool `json:"secret,omitempty"`
}

// A KeyList prints a line for each key.
type KeyList []Key

func (l KeyList) String() string {
	var out strings.Builder
	for _, key := range l {
		out.WriteString(key.Path + ": " + key.Type + "\n")
	}
	return out.String()
}

// Keys lists the supported keys at and under a path, at most depth names down.
func (s *Schema) Keys(under tree.Path, depth int) KeyList {
	return s.top().follow(under).keys(under.String(), depth)
}

// Outline is [Schema.Keys], as deep as it can go and still be taken in at a glance.
func (s *Schema) Outline(under tree.Path) (KeyList, error) {
	const most, deepest = 80, 6
	keys := s.Keys(under, 1)
	if len(keys) == 0 {
		return nil, fmt.Errorf("chela reads no key %s", under)
	}
	for depth := 2; depth <= deepest; depth++ {
		deeper := s.Keys(under, depth)
		if len(deeper) > most {
			break
		}
		keys = deeper
	}
	return keys, nil
}

func (s shape) keys(path string, depth int) (keys KeyList) {
	if scalars := s.scalars(); len(scalars) > 0 {
		narrowest := slices.MaxFunc(scalars, func(a, b branch) int { return len(a.rules.choices) - len(b.rules.choices) })
		kind := cmp.Or(strings.Join(narrowest.rules.choices, "|"), scalarNames[narrowest.typ.Kind()])
		if narrowest.typ.Kind() != reflect.Interface || len(scalars) == len(s) {
			keys = append(keys, Key{path, kind, narrowest.rules.secret})
		}
	}
	names := s.names()
	if depth == 0 && len(names) > 0 && (names[0] != anyItem || len(s.at(anyItem).names()) > 0) {
		return append(keys, Key{Path: path, Type: "..."})
	}
	for _, name := range names {
		if name == anyItem {
			keys = append(keys, s.at(name).keys(path+name, depth)...)
		} else {
			keys = append(keys, s.at(name).keys(strings.TrimPrefix(path+"."+name, "."), depth-1)...)
		}
	}
	return keys
}
