package schema

import (
	"reflect"

	"github.com/chela-agent/chela/internal/config/tree"
)

// Setting is a value and the dotted key that gave it, so that a decision can
// name its cause. Key is "" where the config says nothing.
type Setting[T any] struct {
	Value T
	Key   string
}

// IsSet reports whether the config gave the value.
func (s Setting[T]) IsSet() bool { return s.Key != "" }

// Forms says that a setting is written as its value is.
func (Setting[T]) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[T]()} }

// UnmarshalConfig records n's key beside its value.
func (s *Setting[T]) UnmarshalConfig(d *Decoder, n *tree.Node, r Rules) error {
	s.Key = n.Key()
	return d.decodeValue(n, reflect.ValueOf(&s.Value).Elem(), r)
}

// Or returns s if it is set, and else fallback.
func (s Setting[T]) Or(fallback Setting[T]) Setting[T] {
	if s.IsSet() {
		return s
	}
	return fallback
}
