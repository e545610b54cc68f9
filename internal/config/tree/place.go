package tree

import (
	"fmt"
	"strings"
)

// A Place is where a value was written.
type Place struct {
	File   string
	Line   int
	Parent *Place // nil at the top
	Name   string // a member's key, or an item's index
	IsItem bool
}

// Key returns the dotted key, such as agents.list[0].model.
func (p *Place) Key() string {
	switch {
	case p.Parent == nil:
		return ""
	case p.IsItem:
		return p.Parent.Key() + "[" + p.Name + "]"
	}
	return strings.TrimPrefix(p.Parent.Key()+"."+p.Name, ".")
}

// SchemaPath returns the path to look the place up by in a schema, where the index 0 stands for every item.
func (p *Place) SchemaPath() Path {
	if p.Parent == nil {
		return nil
	}
	if p.IsItem {
		return append(p.Parent.SchemaPath(), "0")
	}
	return append(p.Parent.SchemaPath(), p.Name)
}

func (p *Place) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Key()), ": ")
}

// Errorf returns an [*Error] at p.
func (p *Place) Errorf(format string, args ...any) error {
	return &Error{At: p, Cause: fmt.Errorf(format, args...)}
}

// An Error is a fault in one value. It prints as "file:line: dotted.key: cause".
type Error struct {
	At    *Place
	Cause error
}

func (e *Error) Error() string { return e.At.String() + ": " + e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }
