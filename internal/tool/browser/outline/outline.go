// Package outline writes a page as lines of text, in which each control has a ref:
//
//	# Sign in
//	[e1 textbox: Email = "ann@example.com"] [e2 button: Next]
//	No account yet? [e3 Register]
//
// A control without a role is a link. Text flows as it does on the page, and nesting is not shown, which is what keeps it short.
package outline

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// maxLineBytes is where a line is broken at the next element, so that a page can be read in parts and a change is local.
const maxLineBytes = 600

// A Document is the content of one frame.
type Document struct {
	Nodes  []Node // the root first
	Layout Layout
	// Ref returns the ref of a node.
	Ref func(NodeID) string
	// Frame returns the document in an iframe element, or nil if that cannot be read.
	Frame func(NodeID) *Document
}

// Options choose what an outline has. The zero value has all the text and controls.
type Options struct {
	ControlsOnly bool
	// URLs adds each link's address.
	URLs bool
	// Within, if set, is the element of the top document to which the outline is limited.
	Within NodeID
}

// Write returns a document's outline. Dialogs come first, as they are often at the end of a page that they block.
func Write(doc *Document, o Options) []string {
	w := newWalker(doc, o, &page{})
	w.root()
	w.endLine()
	return append(w.dialogs, w.lines...)
}

// A page collects the lines of all frames.
type page struct {
	lines, dialogs []string
	line           strings.Builder
	prefix         string // It starts the next line that has any content.
	pending        string // It goes before the next text, so that a ref stands on the line of what it is for.
	inRow          int    // Lines do not break within a table's row.
}

func (p *page) add(text string) {
	if p.line.Len() > maxLineBytes {
		p.endLine()
	}
	if strings.TrimSpace(text) != "" {
		p.flush()
	}
	p.line.WriteString(text)
}

func (p *page) flush() {
	p.line.WriteString(p.pending)
	p.pending = ""
}

func (p *page) endLine() {
	if text := strings.TrimRight(whitespace.Collapse(p.line.String()), "| "); text != "" {
		p.lines, p.prefix = append(p.lines, p.prefix+text), ""
	}
	p.line.Reset()
}

func (p *page) breakLine() {
	if p.inRow > 0 {
		p.add(" ")
		return
	}
	p.endLine()
}

// A walker writes one document.
type walker struct {
	*page
	doc     *Document
	options Options
	nodes   map[string]*Node
	marked  map[NodeID]bool   // the elements that have their ref
	names   map[NodeID]string // those of the controls, in lower case
	// within is the control that the text here is in, or nil.
	within *Node
}

func newWalker(doc *Document, o Options, p *page) *walker {
	w := &walker{page: p, doc: doc, options: o, nodes: make(map[string]*Node, len(doc.Nodes)), marked: map[NodeID]bool{}}
	w.names = map[NodeID]string{}
	for i := range doc.Nodes {
		n := &doc.Nodes[i]
		w.nodes[n.ID] = n
		if n.kind() != "" {
			w.names[n.DOM] = strings.ToLower(n.name())
		}
	}
	return w
}

func (w *walker) root() {
	if len(w.doc.Nodes) > 0 {
		dialogs := len(w.dialogs)
		w.children(&w.doc.Nodes[0])
		if len(w.dialogs) == dialogs { // A dialog hides the rest of its page on purpose.
			w.unannounced(w.doc.Layout.of(cmp.Or(w.options.Within, w.doc.Nodes[0].DOM)))
		}
	}
}

func (w *walker) children(n *Node) {
	for _, id := range n.Children {
		if child := w.take(id); child != nil {
			w.node(child)
		}
	}
}

// take returns a node the first time that it is asked for, and otherwise nil, so that no tree can lead in a circle.
func (w *walker) take(id string) *Node {
	n := w.nodes[id]
	delete(w.nodes, id)
	return n
}

func (w *walker) node(n *Node) {
	b := w.doc.Layout.of(n.DOM)
	switch {
	case w.options.Within != 0 && !b.isWithin(w.options.Within):
		w.children(n)
	case n.kind() != "" && n.DOM != 0, n.role() == "listbox" && b.tag == "SELECT":
		w.control(n, b)
	case w.within != nil && n.role() == "StaticText":
		if w.within.property("editable") == "" && !w.isInName(n, w.within.DOM) { // An aria-label may leave out a price or a count.
			w.text(" "+string(n.Name.Text)+" ", b)
		}
	case w.within != nil && n.role() != "Iframe":
		w.children(n)
	case b.isBlock && !isCell(n.role()):
		w.breakLine()
		w.content(n, b)
		w.breakLine()
	default:
		w.content(n, b)
	}
}

func isCell(role string) bool {
	return role == "cell" || role == "gridcell" || role == "columnheader" || role == "rowheader"
}

// content writes a node that is no control.
func (w *walker) content(n *Node, b *box) {
	if mark := w.markTarget(n, b); mark != "" {
		w.flush()
		w.pending = mark
		defer w.flush()
	}
	switch role := n.role(); role {
	case "StaticText":
		if !w.repeatsName(n, b) {
			w.text(string(n.Name.Text), b)
		}
	case "LineBreak":
		w.breakLine()
	case "ListMarker":
	case "image":
		if n.name() != "" {
			w.text(" (image: "+n.name()+") ", b)
		}
		w.children(n)
	case "heading":
		level, _ := strconv.Atoi(n.property("level"))
		w.prefixed(n, strings.Repeat("#", min(max(level, 1), 6))+" ")
	case "listitem":
		w.prefix = strings.TrimSuffix(w.prefix, "- ") // That of an outer item which has no text of its own.
		w.prefixed(n, "- ")
	case "row":
		w.inRow++
		w.children(n)
		w.inRow--
	case "dialog", "alertdialog":
		w.dialog(n)
	case "Iframe", "IframePresentational":
		w.frame(n)
	case "navigation", "main", "search", "alert", "contentinfo", "radiogroup", "menu", "listbox":
		w.prefixed(n, "("+strings.TrimSpace(strings.Replace(role, "contentinfo", "footer", 1)+" "+n.name())+") ")
	default:
		w.children(n)
		if isCell(role) {
			w.add(" | ")
		}
	}
}

// text writes a run of text. That of preformatted code keeps its lines.
func (w *walker) text(text string, b *box) {
	if w.options.ControlsOnly && !strings.Contains(w.prefix, "#") && b.clickTarget() == nil && !w.standsIn(b.label) {
		return
	}
	for line := range strings.Lines(text) {
		for word := range strings.SplitAfterSeq(line, ". ") {
			w.add(word)
		}
		if strings.HasSuffix(line, "\n") {
			w.breakLine()
		}
	}
}

// prefixed writes a node's children with a mark before the first line, if they have any.
func (w *walker) prefixed(n *Node, mark string) {
	if w.inRow > 0 {
		w.children(n)
		return
	}
	w.endLine()
	outer := w.prefix
	w.prefix += mark
	w.children(n)
	w.endLine()
	if w.prefix != "" {
		w.prefix = outer
	}
}

func (w *walker) dialog(n *Node) {
	w.endLine()
	start := len(w.lines)
	w.prefixed(n, "("+strings.TrimSpace("dialog "+n.name())+") ")
	if len(w.lines) > start {
		w.dialogs = append(append(w.dialogs, w.lines[start:]...), "(end of dialog)")
		w.lines = w.lines[:start]
	}
}

func (w *walker) frame(n *Node) {
	doc := w.doc.Frame(n.DOM)
	if doc == nil {
		w.add(" (a frame that could not be read) ")
		return
	}
	w.endLine()
	outer, start := w.prefix, len(w.lines)
	w.prefix += "(" + strings.TrimSpace("frame "+n.name()) + ") "
	newWalker(doc, Options{ControlsOnly: w.options.ControlsOnly, URLs: w.options.URLs}, w.page).root()
	w.endLine()
	if len(w.lines) == start {
		w.prefix = outer
		return
	}
	w.lines = append(w.lines, "(end of frame)")
}
