package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/textfile"
)

// maxBytes bounds any file read here, and a config with all of its includes.
const maxBytes = 4 << 20

// place is where a value was written.
type place struct {
	file   string
	line   int
	parent *place // nil at the top
	name   string // a member's key, or an item's index
	isItem bool
}

// key returns the dotted key, such as agents.list[0].model.
func (p *place) key() string {
	switch {
	case p.parent == nil:
		return ""
	case p.isItem:
		return p.parent.key() + "[" + p.name + "]"
	}
	return strings.TrimPrefix(p.parent.key()+"."+p.name, ".")
}

func (p *place) path() Path {
	if p.parent == nil {
		return nil
	}
	if p.isItem {
		return append(p.parent.path(), "0") // any index stands for all
	}
	return append(p.parent.path(), p.name)
}

func (p *place) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", p.file, p.line, p.key()), ": ")
}

func (p *place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// node is a JSON5 value that knows its place. Null means unset, so null
// members and items are left out of the tree.
type node struct {
	*place
	kind     json5.Kind
	text     string
	children []*node
	// sources are the values in files that make it up: several where includes are merged.
	sources []*json5.Value
}

func newNode(v *json5.Value, at place) *node {
	n := &node{place: &at, kind: v.Kind, text: v.Text, sources: []*json5.Value{v}}
	add := func(child *json5.Value, line int, name string) {
		if child.Kind != json5.Null {
			below := place{file: at.file, line: line, parent: n.place, name: name, isItem: v.Kind == json5.Array}
			n.children = append(n.children, newNode(child, below))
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

// parse reads the text of at.file as the value of at's key. A text with no
// value in it is an empty object.
func parse(text string, at place) (*node, error) {
	v, err := json5.Parse(text)
	if errors.Is(err, json5.ErrEmpty) {
		v = &json5.Value{Kind: json5.Object, Line: 1}
	} else if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d:%d: %w", at.file, syntax.Line, syntax.Column, syntax.Cause)
	}
	at.line = v.Line
	return newNode(v, at), nil
}

func readText(path string) (textfile.Text, error) {
	text, err := textfile.ReadFile(path, maxBytes)
	if err != nil {
		return text, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// readTree parses a JSON5 file other than the config, so without includes.
func readTree(path string) (*node, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parse(text.Content, place{file: path})
}

// find follows names down from n. It returns nil where the path ends early.
func (n *node) find(names ...string) *node {
	if len(names) == 0 {
		return n
	}
	for _, child := range n.children {
		if child.name == names[0] {
			return child.find(names[1:]...)
		}
	}
	return nil
}

// value returns n as written, with its includes merged in.
func (n *node) value() *json5.Value {
	v := &json5.Value{Kind: n.kind, Text: n.text}
	for _, child := range n.children {
		if n.kind == json5.Array {
			v.Items = append(v.Items, child.value())
		} else {
			v.Members = append(v.Members, json5.Member{Key: child.name, Value: child.value()})
		}
	}
	return v
}

// mismatch reports a value of the wrong kind without quoting it, since it may
// be a secret in the wrong place.
func (n *node) mismatch(want string) error {
	found := [...]string{
		json5.Null: "null", json5.Bool: n.text, json5.Number: "a number",
		json5.String: "text in quotes", json5.Array: "a list", json5.Object: "an object",
	}
	return n.errorf("expected %s, found %s", want, found[n.kind])
}
