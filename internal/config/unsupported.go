package config

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
)

// An UnsupportedKey is one that chela does not read. Those below it are not listed.
type UnsupportedKey struct {
	Key  string `json:"key"`
	File string `json:"file"`
	Line int    `json:"line"`
	// Hint is the supported key that it is probably a slip for, or "".
	Hint string `json:"hint,omitempty"`
}

func (u UnsupportedKey) String() string {
	if u.Hint != "" {
		return fmt.Sprintf("%s is not a key that chela reads; did you mean %s?", u.Key, u.Hint)
	}
	return u.Key + " is not a key that chela reads"
}

// Unsupported lists the config's keys that chela does not read, in the order written.
func (c *Config) Unsupported() (keys []UnsupportedKey) {
	walk(c.root, topShape(), func(n, parent *node, around, own shape) {
		if len(own) == 0 && n.name != "$schema" {
			keys = append(keys, UnsupportedKey{Key: n.key(), File: n.file, Line: n.line, Hint: c.hint(n, parent, around)})
		}
	})
	return keys
}

// walk visits what is below n, down to plain values and unsupported keys. Around is the parent's shape.
func walk(n *node, s shape, visit func(n, parent *node, around, own shape)) {
	for _, child := range n.children {
		own := s.of(child)
		visit(child, n, s, own)
		if own.holds(child) {
			walk(child, own, visit)
		}
	}
}

// holds reports whether n is an object or a list where one belongs.
func (s shape) holds(n *node) bool {
	return n.kind >= json5.Array && slices.ContainsFunc(s, func(f field) bool {
		return len(f.path) > 0 && (f.path[0] == anyItem) == (n.kind == json5.Array)
	})
}

// WrongValues checks every supported key's type, also in the sections that are
// decoded only when their feature is used.
func (c *Config) WrongValues() (faults []error) {
	walk(c.root, topShape(), func(n, _ *node, _, own shape) {
		if fault := c.wrongValue(n, own); fault != nil {
			faults = append(faults, fault)
		}
	})
	return faults
}

// wrongValue checks n itself, and not what is below it.
func (c *Config) wrongValue(n *node, own shape) error {
	switch {
	case len(own) == 0:
		return nil
	case own.holds(n) && n.kind == json5.Array:
		return checkEntries(n, true)
	case own.holds(n):
		return nil
	case len(own.values()) == 0 && own.names()[0] == anyItem:
		return n.mismatch("a list")
	case len(own.values()) == 0:
		return n.mismatch("an object")
	}
	for _, f := range own.values() {
		if f.kind == "value" {
			continue
		}
		if err := f.check(c, n); err != nil {
			return err
		}
	}
	return nil
}

func (f field) check(c *Config, n *node) error {
	target := map[string]any{"text": new(Text), "count": new(int), "number": new(float64), "boolean": new(bool)}[f.kind]
	return c.decodeValue(n, reflect.ValueOf(target).Elem(), f.rules)
}
