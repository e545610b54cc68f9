package office

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDepth = 200

// A node is an XML element or, if it has no name, text. Names have no prefix, which serves Office's strict and
// transitional namespaces alike. Looking for what is absent gives an empty node, never nil.
type node struct {
	name     string
	attrs    []xml.Attr
	children []*node
	data     string
}

var absent = &node{}

// parseXML returns the first element of data, and ignores what follows it. Entities are not expanded.
func parseXML(data []byte) (*node, error) {
	var input io.Reader = bytes.NewReader(data)
	if len(data) > 0 && data[0] >= 0xfe { // a byte-order mark of UTF-16
		input = transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	}
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	open := []*node{{}}
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && len(open) == 1 {
			return absent, nil
		} else if err != nil || len(open) > maxDepth {
			return absent, errDamaged
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			child := &node{name: token.Name.Local, attrs: token.Attr}
			parent.children, open = append(parent.children, child), append(open, child)
		case xml.CharData:
			parent.children = append(parent.children, &node{data: string(token)})
		case xml.EndElement:
			if parent.name != token.Name.Local {
				return absent, errDamaged
			}
			open = open[:len(open)-1]
			if len(open) == 1 {
				return parent, nil
			}
		}
	}
}

func (n *node) exists() bool { return n.name != "" }

func (n *node) attr(name string) string {
	for _, a := range n.attrs {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

// relationID returns the id that has a prefix, as an element may have a plain one too.
func (n *node) relationID() string {
	for _, a := range n.attrs {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// number returns an attribute as a number, or otherwise.
func (n *node) number(name string, otherwise int) int {
	value, err := strconv.Atoi(n.attr(name))
	if err != nil {
		return otherwise
	}
	return value
}

func isTrue(value string) bool { return value == "1" || value == "true" || value == "on" }

// isOn reads one of Word's switches, which is on unless it says otherwise.
func (n *node) isOn() bool { return n.exists() && (n.attr("val") == "" || isTrue(n.attr("val"))) }

// child follows a path of names, through the first child of each.
func (n *node) child(path ...string) *node {
	if len(path) == 0 {
		return n
	}
	for _, c := range n.children {
		if c.name == path[0] {
			return c.child(path[1:]...)
		}
	}
	return absent
}

// all yields the descendants of a name, but none that is inside another.
func (n *node) all(name string) iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(name, yield) }
}

func (n *node) visit(name string, yield func(*node) bool) bool {
	for _, c := range n.children {
		if c.name == name && !yield(c) || c.name != name && !c.visit(name, yield) {
			return false
		}
	}
	return true
}

func (n *node) first(name string) *node {
	for found := range n.all(name) {
		return found
	}
	return absent
}

// text returns the element's own text.
func (n *node) text() string {
	var text strings.Builder
	for _, c := range n.children {
		text.WriteString(c.data)
	}
	return text.String()
}

// textOf joins the text of the descendants of a name.
func (n *node) textOf(name, separator string) string {
	var texts []string
	for found := range n.all(name) {
		texts = append(texts, found.text())
	}
	return strings.Join(texts, separator)
}

// findElements returns data from the start of each element of a name, without parsing any. That is a hundred times
// as fast, so that an excerpt of a huge sheet costs little more than unpacking it.
func findElements(data []byte, name string) (starts [][]byte) {
	for from := 0; ; {
		found := bytes.Index(data[from:], []byte(name))
		if found < 0 {
			return starts
		}
		start := from + found
		from = start + len(name)
		if start > 0 && data[start-1] == ':' {
			start = len(bytes.TrimRightFunc(data[:start-1], isNameRune))
		}
		if start > 0 && data[start-1] == '<' && from < len(data) && strings.IndexByte(" \t\r\n/>", data[from]) >= 0 {
			starts = append(starts, data[start-1:])
		}
	}
}

func isNameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
