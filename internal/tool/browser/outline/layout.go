package outline

import "strings"

// Styles returns the computed styles that a [Capture] must be taken with, in order.
func Styles() []string { return []string{"display", "cursor"} }

// A Capture is the result of DOMSnapshot.captureSnapshot. It has what the accessibility tree lacks: where lines break, and which
// elements take clicks without being controls. Its numbers are indexes of nodes or of Strings.
type Capture struct {
	Strings   []string `json:"strings"`
	Documents []struct {
		Nodes struct {
			Parent     []int    `json:"parentIndex"`
			Name       []int    `json:"nodeName"`
			ID         []NodeID `json:"backendNodeId"`
			Attributes [][]int  `json:"attributes"`
			Clickable  struct {
				Index []int `json:"index"`
			} `json:"isClickable"`
		} `json:"nodes"`
		Layout struct {
			Node   []int   `json:"nodeIndex"`
			Styles [][]int `json:"styles"`
		} `json:"layout"`
	} `json:"documents"`
}

// A Layout describes the DOM nodes of one process of the browser.
type Layout map[NodeID]*box

type box struct {
	id        NodeID
	parent    *box
	tag       string
	inputType string
	isBlock   bool
	isPointer bool // The cursor is a hand over it.
	listens   bool // It has a handler for clicks.
	size      int  // how many nodes it holds
}

// NewLayout indexes a capture.
func NewLayout(c Capture) Layout {
	layout := Layout{}
	for _, doc := range c.Documents {
		boxes := make([]box, len(doc.Nodes.ID))
		for i, id := range doc.Nodes.ID {
			boxes[i] = box{id: id, tag: c.text(doc.Nodes.Name[i]), inputType: c.attribute(doc.Nodes.Attributes[i], "type")}
			layout[id] = &boxes[i]
		}
		for i := len(boxes) - 1; i >= 0; i-- { // Parents come before their children.
			if parent := doc.Nodes.Parent[i]; parent >= 0 {
				boxes[i].parent = &boxes[parent]
				boxes[parent].size += boxes[i].size + 1
			}
		}
		for _, i := range doc.Nodes.Clickable.Index {
			boxes[i].listens = true
		}
		for row, i := range doc.Layout.Node {
			if styles := doc.Layout.Styles[row]; len(styles) == 2 {
				display := c.text(styles[0])
				boxes[i].isBlock = boxes[i].tag != "#text" && !strings.HasPrefix(display, "inline") && !strings.HasPrefix(display, "ruby")
				boxes[i].isPointer = c.text(styles[1]) == "pointer"
			}
		}
	}
	return layout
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
			return strings.ToLower(c.text(pairs[i+1]))
		}
	}
	return ""
}

func (l Layout) of(id NodeID) *box {
	if b := l[id]; b != nil {
		return b
	}
	return &box{}
}

// clickTarget returns the element that makes b look or act as if it could be clicked, or nil.
func (b *box) clickTarget() *box {
	// A larger element with a handler takes the clicks for all that it holds.
	const maxNodes = 20
	if b.listens && !b.isPointer && b.size <= maxNodes && b.tag != "LABEL" && b.tag != "BODY" && b.tag != "HTML" && b.parent != nil {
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
