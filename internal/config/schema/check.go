package schema

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// An UnsupportedKey is one that chela does not read. Those below it are not listed.
type UnsupportedKey struct {
	Key  string `json:"key"`
	File string `json:"file"`
	Line int    `json:"line"`
	// Hint is the supported key that it is probably a typo for, or "".
	Hint string `json:"hint,omitempty"`
}

func (u UnsupportedKey) String() string {
	if u.Hint != "" {
		return fmt.Sprintf("%s is not a key that chela reads; did you mean %s?", u.Key, u.Hint)
	}
	return u.Key + " is not a key that chela reads"
}

// A Checker holds a config against a schema.
type Checker struct {
	Schema  *Schema
	Decoder *Decoder
	Root    *tree.Node
}

// Unsupported lists the config's keys that are not read, in the order written.
func (c Checker) Unsupported() (keys []UnsupportedKey) {
	walk(c.Root, c.Schema.top(), func(n, parent *tree.Node, around, own shape) {
		if len(own) == 0 && n.Name != "$schema" {
			keys = append(keys, UnsupportedKey{Key: n.Key(), File: n.File, Line: n.Line, Hint: c.hint(n, parent, around)})
		}
	})
	return keys
}

// walk visits what is below n, down to plain values and unsupported keys. The visitor gets the parent's shape as around.
func walk(n *tree.Node, s shape, visit func(n, parent *tree.Node, around, own shape)) {
	for _, child := range n.Children {
		own := s.of(child)
		visit(child, n, s, own)
		if own.holds(child) {
			walk(child, own, visit)
		}
	}
}

// WrongValues checks the type of every supported key. Unlike decoding, it does not stop at the first fault.
func (c Checker) WrongValues() (faults []error) {
	walk(c.Root, c.Schema.top(), func(n, _ *tree.Node, _, own shape) {
		if fault := c.wrongValue(n, own); fault != nil {
			faults = append(faults, fault)
		}
	})
	return faults
}

// wrongValue checks n itself, and not what is below it.
func (c Checker) wrongValue(n *tree.Node, own shape) error {
	switch {
	case len(own) == 0:
		return nil
	case own.holds(n) && n.Kind == json5.Array:
		return checkOneNamePerEntry(n, true)
	case own.holds(n):
		return nil
	case len(own.scalars()) == 0 && own.names()[0] == anyItem:
		return n.Mismatch("a list")
	case len(own.scalars()) == 0:
		return n.Mismatch("an object")
	}
	for _, b := range own.scalars() {
		if b.typ.Kind() == reflect.Interface {
			continue
		}
		if err := c.Decoder.decodeValue(n, reflect.New(b.typ).Elem(), b.rules); err != nil {
			return err
		}
	}
	return nil
}

// SecretTexts returns the values of the keys that are tagged secret, with their variables filled in.
// It resolves no secret reference.
func (c Checker) SecretTexts() (texts []string) {
	walk(c.Root, c.Schema.top(), func(n, _ *tree.Node, _, own shape) {
		if slices.ContainsFunc(own.scalars(), func(b branch) bool { return b.rules.secret }) {
			text, _ := c.Decoder.Expand(n.Text) // With an unset variable there is no secret to find.
			texts = append(texts, text)
		}
	})
	return texts
}
