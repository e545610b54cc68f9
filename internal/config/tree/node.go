// Package tree holds the config as written: JSON5 values that know their file, line and dotted key,
// the paths that lead to them, and the differences between two versions. It knows no setting.
package tree

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/textfile"
)

// MaxBytes bounds any file that is read here, and a config together with its includes.
const MaxBytes = 4 << 20

// IncludeKey is the key that brings other files into an object.
const IncludeKey = "$include"

// A Node is a JSON5 value that knows its place. Null means unset, so null members and items are left out of the tree.
type Node struct {
	*Place
	Kind     json5.Kind
	Text     string
	Children []*Node
	// Sources are the values in files that make the node up. There are several where includes are merged.
	Sources []*json5.Value
}

// New returns the tree of a value that was written at a place.
func New(v *json5.Value, at Place) *Node {
	n := &Node{Place: &at, Kind: v.Kind, Text: v.Text, Sources: []*json5.Value{v}}
	add := func(child *json5.Value, line int, name string) {
		if child.Kind != json5.Null {
			below := Place{File: at.File, Line: line, Parent: n.Place, Name: name, IsItem: v.Kind == json5.Array}
			n.Children = append(n.Children, New(child, below))
		}
	}
	for i, item := range v.Items {
		add(item, item.Line, strconv.Itoa(i))
	}
	for _, member := range v.Members {
		add(member.Value, member.Line, member.Key)
	}
	return n
}

// Parse reads the text of at.File as the value of at's key. A text with no value in it is an empty object.
func Parse(text string, at Place) (*Node, error) {
	v, err := json5.Parse(text)
	if errors.Is(err, json5.ErrEmpty) {
		v = &json5.Value{Kind: json5.Object, Line: 1}
	} else if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d:%d: %w", at.File, syntax.Line, syntax.Column, syntax.Cause)
	}
	at.Line = v.Line
	return New(v, at), nil
}

// ReadText reads a text file of at most [MaxBytes]. Its errors name the file.
func ReadText(path string) (textfile.Text, error) {
	text, err := textfile.ReadFile(path, MaxBytes)
	if err != nil {
		return text, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// ReadFile parses one JSON5 file. It follows no includes.
func ReadFile(path string) (*Node, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(text.Content, Place{File: path})
}

// Find follows names down from n. It returns nil if the path ends early.
func (n *Node) Find(names ...string) *Node {
	if len(names) == 0 {
		return n
	}
	for _, child := range n.Children {
		if child.Name == names[0] {
			return child.Find(names[1:]...)
		}
	}
	return nil
}

// IsScalar reports whether n is neither a list nor an object.
func (n *Node) IsScalar() bool { return n.Kind < json5.Array }

// Value returns a copy of n as written, with its includes merged in.
func (n *Node) Value() *json5.Value {
	v := &json5.Value{Kind: n.Kind, Text: n.Text}
	for _, child := range n.Children {
		if n.Kind == json5.Array {
			v.Items = append(v.Items, child.Value())
		} else {
			v.Members = append(v.Members, json5.Member{Key: child.Name, Value: child.Value()})
		}
	}
	return v
}

// Mismatch reports a value of the wrong kind. It does not quote the value, which may be a secret in the wrong place.
func (n *Node) Mismatch(want string) error {
	found := [...]string{
		json5.Null: "null", json5.Bool: n.Text, json5.Number: "a number",
		json5.String: "text in quotes", json5.Array: "a list", json5.Object: "an object",
	}
	return n.Errorf("expected %s, found %s", want, found[n.Kind])
}
