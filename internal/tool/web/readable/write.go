package readable

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxIndent and maxLinkBytes bound what a short tag can add to the output.
	maxIndent    = 24
	maxLinkBytes = 600
)

// A writer holds back breaks, spaces and opening marks until text follows, so
// that an empty element leaves nothing.
type writer struct {
	out      strings.Builder
	markdown bool
	base     *url.URL

	breaks  int
	space   bool
	opening string
	bullet  string // takes the place of the end of indent, on an item's first line

	indent  string
	oneLine bool // in a heading, link or table cell
}

// gap is the number of line breaks round an element.
func gap(a atom.Atom) int {
	switch a {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Ul, atom.Ol, atom.Dl, atom.Pre, atom.Blockquote,
		atom.Table, atom.Hr, atom.Figure, atom.Section, atom.Article, atom.Main, atom.Header, atom.Footer, atom.Aside, atom.Nav:
		return 2
	case atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Caption, atom.Figcaption,
		atom.Details, atom.Summary, atom.Address, atom.Form, atom.Fieldset, atom.Center:
		return 1
	}
	return 0
}

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		w.node(child)
	}
}

func (w *writer) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.text(n.Data)
		return
	}
	breaks := gap(n.DataAtom)
	if n.Parent != nil && n.Parent.DataAtom == atom.Li {
		breaks = min(breaks, 1)
	}
	w.separate(breaks)
	defer w.separate(breaks)

	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.inLine(n, strings.Repeat("#", int(n.Data[1]-'0'))+" ", "")
	case atom.A:
		w.link(n)
	case atom.B, atom.Strong:
		w.marked(n, "**", "**")
	case atom.I, atom.Em:
		w.marked(n, "*", "*")
	case atom.S, atom.Del, atom.Strike:
		w.between(n, "~~", "~~") // Plain text keeps this mark, or a struck-out price would read as the price.
	case atom.Code, atom.Kbd:
		w.marked(n, "`", "`")
	case atom.Sup:
		w.between(n, "^", "") // Plain text keeps this mark, or 10^6 would read as 106.
	case atom.Br:
		w.separate(min(w.breaks+1, 2))
	case atom.Img:
		alt, _ := attribute(n, "alt")
		w.text(" " + alt + " ")
	case atom.Ul, atom.Ol:
		w.list(n)
	case atom.Blockquote:
		w.indented(n, "> ")
	case atom.Pre:
		w.preformatted(n)
	case atom.Table:
		w.table(n)
	default:
		w.children(n)
	}
}

func (w *writer) separate(breaks int) {
	if w.oneLine {
		w.space = w.space || breaks > 0
	} else {
		w.breaks = max(w.breaks, breaks)
	}
}

func (w *writer) text(text string) {
	const spaces = " \t\n\r\f\u00a0"
	words := strings.Fields(text)
	w.space = w.space || strings.TrimLeft(text, spaces) != text
	if len(words) > 0 {
		w.write(strings.Join(words, " "))
		w.space = strings.TrimRight(text, spaces) != text
	}
}

// write adds text as it is, after whatever was held back.
func (w *writer) write(text string) {
	switch {
	case w.breaks > 0 || w.out.Len() == 0:
		if w.out.Len() > 0 {
			w.out.WriteString(strings.Repeat("\n", w.breaks))
		}
		w.out.WriteString(w.indent[:max(len(w.indent)-len(w.bullet), 0)] + w.bullet)
	case w.space:
		w.out.WriteByte(' ')
	}
	w.out.WriteString(w.opening)
	w.out.WriteString(text)
	w.breaks, w.space, w.opening, w.bullet = 0, false, "", ""
}

// marked is [writer.between] for marks that only Markdown has.
func (w *writer) marked(n *html.Node, opening, closing string) {
	if !w.markdown {
		opening, closing = "", ""
	}
	w.between(n, opening, closing)
}

// between writes an element's content between two marks, which are left out if it has none.
func (w *writer) between(n *html.Node, opening, closing string) {
	held, before := w.opening, w.out.Len()
	w.opening += opening
	w.children(n)
	if w.out.Len() == before {
		w.opening = held
	} else {
		w.out.WriteString(closing)
	}
}

func (w *writer) inLine(n *html.Node, opening, closing string) {
	defer func(was bool) { w.oneLine = was }(w.oneLine)
	w.oneLine = true
	w.marked(n, opening, closing)
}

func (w *writer) link(n *html.Node) {
	if target := w.href(n); target != nil {
		w.inLine(n, "[", "]("+strings.ReplaceAll(target.String(), " ", "%20")+")")
	} else {
		w.children(n)
	}
}

// href returns nil for an address that leads nowhere else, or that a reader could not follow.
func (w *writer) href(n *html.Node) *url.URL {
	value, _ := attribute(n, "href")
	if value == "" || value[0] == '#' {
		return nil
	}
	target, err := w.base.Parse(value)
	if err != nil || !slices.Contains([]string{"http", "https", "mailto"}, target.Scheme) || len(target.String()) > maxLinkBytes {
		return nil
	}
	return target
}

func (w *writer) indented(n *html.Node, by string) {
	defer func(was string) { w.indent = was }(w.indent)
	if len(w.indent) < maxIndent {
		w.indent += by
	}
	w.children(n)
}

func (w *writer) list(n *html.Node) {
	start, _ := attribute(n, "start")
	number, err := strconv.Atoi(start)
	if err != nil {
		number = 1
	}
	for item := range n.ChildNodes() {
		if item.DataAtom != atom.Li || w.oneLine {
			w.node(item)
			continue
		}
		w.separate(1)
		w.bullet = "- "
		if n.DataAtom == atom.Ol {
			w.bullet = strconv.Itoa(number) + ". "
		}
		w.indented(item, strings.Repeat(" ", len(w.bullet)))
		w.bullet, number = "", number+1
	}
}

func (w *writer) preformatted(n *html.Node) {
	code := strings.Trim(textOf(n), "\n")
	if w.oneLine || strings.TrimSpace(code) == "" {
		w.text(code)
		return
	}
	if w.markdown {
		fence := "```"
		for strings.Contains(code, fence) {
			fence += fence
		}
		code = fence + "\n" + code + "\n" + fence
	}
	w.write(strings.ReplaceAll(code, "\n", "\n"+w.indent))
}
