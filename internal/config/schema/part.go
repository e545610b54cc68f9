package schema

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// A Part is a group of settings that fails by itself: a wrong value in it sets Err, and the rest of the config still loads.
// Whatever uses the part must check Err, and switch itself off or fall back.
type Part[T any] struct {
	// Value holds the settings as far as they could be read, over what it held before.
	Value T
	// Err is the first fault, also among the layers below.
	Err error
}

// part is what every [Part] implements.
type part interface{ isPart() }

func (Part[T]) isPart() {}

// Get returns the part's fields.
func (p Part[T]) Get() (T, error) { return p.Value, p.Err }

// UnmarshalConfig keeps a fault in the part and in [Decoder.Faults], and never returns one.
func (p *Part[T]) UnmarshalConfig(d *Decoder, n *tree.Node, r Rules) error {
	if err := d.decodeValue(n, reflect.ValueOf(&p.Value).Elem(), r); err != nil {
		d.Faults = append(d.Faults, err)
		p.Err = cmp.Or(p.Err, err)
	}
	return nil
}

// With returns a copy of the part with n laid over it.
func (p Part[T]) With(d *Decoder, n *tree.Node) Part[T] {
	_ = p.UnmarshalConfig(d, n, Rules{}) // A fault is kept in p.
	return p
}

// Forms says that a part is written as its value is.
func (Part[T]) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[T]()} }

// Entries are the members of an object whose keys the user chooses, in the order written.
// A fault in one leaves the others usable.
type Entries[T any] []Entry[T]

// An Entry is one of [Entries].
type Entry[T any] struct {
	Name string
	Part[T]
}

// UnmarshalConfig fails only if n is not an object.
func (e *Entries[T]) UnmarshalConfig(d *Decoder, n *tree.Node, _ Rules) error {
	if n.Kind != json5.Object {
		return n.Mismatch("an object")
	}
	*e = make(Entries[T], len(n.Children))
	for i, child := range n.Children {
		(*e)[i] = Entry[T]{Name: child.Name, Part: Part[T]{}.With(d, child)}
	}
	return nil
}

// Forms says that entries are written as a map.
func (Entries[T]) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[map[string]T]()} }

// Members are an object's values in the order written. They are left for the caller to decode, each as a T.
type Members[T any] []*tree.Node

// UnmarshalConfig fails only if n is not an object.
func (m *Members[T]) UnmarshalConfig(_ *Decoder, n *tree.Node, _ Rules) error {
	if n.Kind != json5.Object {
		return n.Mismatch("an object")
	}
	*m = slices.Clone(n.Children)
	return nil
}

// Forms says that members are written as a map.
func (Members[T]) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[map[string]T]()} }

// Items are a list's values. They are left for the caller to decode, each as a T.
type Items[T any] []*tree.Node

// Forms says that items are written as a list.
func (Items[T]) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[[]T]()} }
