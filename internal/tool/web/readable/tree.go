package readable

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxDepth is the nesting past which tags are ignored; their text is kept.
const maxDepth = 200

// parse builds a tree with at most one node for each token. [html.Parse] would
// copy every unclosed formatting tag into every later paragraph, as browsers do,
// which lets a small page ask for gigabytes.
func parse(page string) *html.Node {
	open := stack{{Type: html.DocumentNode}}
	tokens := html.NewTokenizer(strings.NewReader(page))
	for tokens.Next() != html.ErrorToken {
		switch t := tokens.Token(); t.Type {
		case html.TextToken:
			open.top().AppendChild(&html.Node{Type: html.TextNode, Data: t.Data})
		case html.StartTagToken:
			if t.DataAtom == atom.Noscript { // written for a reader like this one
				tokens.NextIsNotRawText()
			}
			open.start(t)
		case html.SelfClosingTagToken:
			tokens.NextIsNotRawText() // as in <svg><title/>
			open.start(t)
		case html.EndTagToken:
			open.end(t.Data)
		}
	}
	return open[0]
}

// A stack holds the open elements, outermost first.
type stack []*html.Node

func (s stack) top() *html.Node { return s[len(s)-1] }

func (s *stack) start(t html.Token) {
	switch t.DataAtom {
	case atom.Li:
		s.closeImplied([]atom.Atom{atom.Li}, atom.Ul, atom.Ol)
	case atom.Td, atom.Th:
		s.closeImplied([]atom.Atom{atom.Td, atom.Th}, atom.Table)
	case atom.Tr:
		s.closeImplied([]atom.Atom{atom.Tr}, atom.Table)
	case atom.Dt, atom.Dd:
		s.closeImplied([]atom.Atom{atom.Dt, atom.Dd}, atom.Dl)
	case atom.A:
		s.closeImplied([]atom.Atom{atom.A}, atom.Table)
	}
	if gap(t.DataAtom) > 0 {
		s.closeImplied([]atom.Atom{atom.P}, atom.Table, atom.Button)
	}
	n := &html.Node{Type: html.ElementNode, Data: t.Data, DataAtom: t.DataAtom, Attr: t.Attr}
	s.top().AppendChild(n)
	if t.Type == html.StartTagToken && !isVoid(t.DataAtom) && len(*s) < maxDepth {
		*s = append(*s, n)
	}
}

// closeImplied ends the innermost element whose end tag may be left out, looking no further out than within.
func (s *stack) closeImplied(optional []atom.Atom, within ...atom.Atom) {
	for i, n := range slices.Backward(*s) {
		if slices.Contains(optional, n.DataAtom) {
			*s = (*s)[:i]
			return
		}
		if slices.Contains(within, n.DataAtom) {
			return
		}
	}
}

func (s *stack) end(name string) {
	for i, n := range slices.Backward(*s) {
		if n.Data == name {
			*s = (*s)[:i]
			return
		}
	}
}

func isVoid(a atom.Atom) bool {
	switch a {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input,
		atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

func attribute(n *html.Node, name string) (value string, found bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val), true
		}
	}
	return "", false
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		} else if d.DataAtom == atom.Br {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// outermost returns the elements under n that match, without looking inside them.
func outermost(n *html.Node, matches func(*html.Node) bool) (found []*html.Node) {
	for child := range n.ChildNodes() {
		if matches(child) {
			found = append(found, child)
		} else {
			found = append(found, outermost(child, matches)...)
		}
	}
	return found
}

func tagged(a atom.Atom) func(*html.Node) bool {
	return func(n *html.Node) bool { return n.DataAtom == a }
}
