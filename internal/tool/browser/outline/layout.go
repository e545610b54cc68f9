package outline

import (
	"slices"
	"strings"
)

// Styles returns the computed styles that a [Capture] must be taken with, in order.
func Styles() []string { return []string{"display", "cursor", "visibility"} }

// A Capture is the result of DOMSnapshot.captureSnapshot. It has what the accessibility tree lacks: where lines break, and which
// elements take clicks without being controls. Its numbers are indexes of nodes or of Strings.
type Capture struct {
	Strings   []string   `json:"strings"`
	Documents []captured `json:"documents"`
}

// captured is one document of a capture.
type captured struct {
	Nodes struct {
		Parent     []int    `json:"parentIndex"`
		Name       []int    `json:"nodeName"`
		ID         []NodeID `json:"backendNodeId"`
		Attributes [][]int  `json:"attributes"`
		Clickable  nodeSet  `json:"isClickable"`
		Checked    nodeSet  `json:"inputChecked"`
	} `json:"nodes"`
	Layout struct {
		Node   []int   `json:"nodeIndex"`
		Styles [][]int `json:"styles"`
		Text   []int   `json:"text"`
	} `json:"layout"`
}

// isWhole reports whether the document's tables fit each other. They come from a process that runs the page's scripts.
func (d captured) isWhole() bool {
	count := len(d.Nodes.ID)
	if len(d.Nodes.Parent) != count || len(d.Nodes.Name) != count || len(d.Nodes.Attributes) != count ||
		len(d.Layout.Styles) != len(d.Layout.Node) || len(d.Layout.Text) != len(d.Layout.Node) {
		return false
	}
	for i, parent := range d.Nodes.Parent {
		if parent >= i {
			return false
		}
	}
	indexes := slices.Concat(d.Nodes.Clickable.Index, d.Nodes.Checked.Index, d.Layout.Node)
	return !slices.ContainsFunc(indexes, func(i int) bool { return i < 0 || i >= count })
}

type nodeSet struct {
	Index []int `json:"index"`
}

// A Layout describes the DOM nodes of one process of the browser.
type Layout map[NodeID]*box

type box struct {
	id        NodeID
	parent    *box
	tag       string
	attribute func(name string) string
	text      string
	isVisible bool
	isBlock   bool
	isPointer bool // The cursor is a hand over it.
	listens   bool // It has a handler for clicks.
	isChecked bool
	// label is the label element that it is or is in, and control is what a label is for.
	label, control *box
	// inside has all the nodes that it holds, in order.
	inside []box
}

// NewLayout indexes a capture.
func NewLayout(c Capture) Layout {
	layout := Layout{}
	for _, doc := range c.Documents {
		if !doc.isWhole() {
			continue // Its page is outlined without it.
		}
		boxes := make([]box, len(doc.Nodes.ID))
		for i, id := range doc.Nodes.ID {
			attribute := func(name string) string { return c.attribute(doc.Nodes.Attributes[i], name) }
			boxes[i] = box{id: id, tag: c.text(doc.Nodes.Name[i]), attribute: attribute}
			layout[id] = &boxes[i]
		}
		for i := len(boxes) - 1; i >= 0; i-- { // Each node is followed by those that it holds.
			if parent := doc.Nodes.Parent[i]; parent >= 0 {
				boxes[i].parent = &boxes[parent]
				boxes[parent].inside = boxes[parent+1 : max(parent+1+len(boxes[parent].inside), i+1+len(boxes[i].inside))]
			}
		}
		for _, i := range doc.Nodes.Clickable.Index {
			boxes[i].listens = true
		}
		for _, i := range doc.Nodes.Checked.Index {
			boxes[i].isChecked = true
		}
		linkLabels(boxes)
		for row, i := range doc.Layout.Node {
			if styles := doc.Layout.Styles[row]; len(styles) == 3 {
				boxes[i].setStyles(c.text(styles[0]), c.text(styles[1]), c.text(styles[2]))
				boxes[i].text += c.text(doc.Layout.Text[row])
			}
		}
	}
	return layout
}

func (b *box) setStyles(display, cursor, visibility string) {
	b.isBlock = b.tag != "#text" && !strings.HasPrefix(display, "inline") && !strings.HasPrefix(display, "ruby")
	b.isPointer, b.isVisible = cursor == "pointer", visibility == "visible"
}

func (c Capture) text(index int) string {
	if index < 0 || index >= len(c.Strings) {
		return ""
	}
	return c.Strings[index]
}

func (c Capture) attribute(pairs []int, name string) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		if c.text(pairs[i]) == name {
			return c.text(pairs[i+1])
		}
	}
	return ""
}

func (l Layout) of(id NodeID) *box {
	if b := l[id]; b != nil {
		return b
	}
	return &box{attribute: func(string) string { return "" }}
}

// clickTarget returns the element that makes b look or act as if it could be clicked, or nil.
func (b *box) clickTarget() *box {
	// A larger element with a handler takes the clicks for all that it holds.
	const maxNodes = 20
	if b.listens && len(b.inside) <= maxNodes && b.tag != "LABEL" && b.tag != "BODY" && b.tag != "HTML" && b.parent != nil {
		return b
	}
	var outermost *box
	for ; b != nil && b.isPointer; b = b.parent {
		outermost = b
	}
	return outermost
}

func (b *box) isWithin(id NodeID) bool {
	for ; b != nil; b = b.parent {
		if b.id == id {
			return true
		}
	}
	return false
}
