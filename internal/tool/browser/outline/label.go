package outline

import (
	"slices"
	"strings"
)

// linkLabels finds each box's label, and each label's control, in one document.
func linkLabels(boxes []box) {
	byID := map[string]*box{}
	for i := range boxes {
		b := &boxes[i]
		if b.tag == "LABEL" {
			b.label = b
		} else if b.parent != nil {
			b.label = b.parent.label
		}
		if b.tag != "INPUT" && b.tag != "SELECT" && b.tag != "TEXTAREA" {
			continue
		}
		if id := b.attribute("id"); id != "" && byID[id] == nil {
			byID[id] = b
		}
		if b.label != nil && b.label.control == nil && !strings.EqualFold(b.attribute("type"), "hidden") {
			b.label.control = b
		}
	}
	for i := range boxes {
		if b := &boxes[i]; b.tag == "LABEL" && b.attribute("for") != "" {
			b.control = byID[b.attribute("for")]
		}
	}
}

// standsIn reports whether a label, which may be nil, is the only way to its control. Pages hide these three to draw their own.
func (w *walker) standsIn(label *box) bool {
	return label != nil && label.control != nil && !label.control.isVisible &&
		slices.Contains([]string{"checkbox", "radio", "file"}, strings.ToLower(label.control.attribute("type")))
}

// inputKind returns an input element's type, and says if it is checked.
func (b *box) inputKind() string {
	kind := strings.ToLower(b.attribute("type"))
	if b.isChecked {
		kind += " checked"
	}
	return kind
}

// repeatsName reports whether a run of text is a label's that its control shows as its name.
func (w *walker) repeatsName(text *Node, b *box) bool {
	return b.label != nil && b.label.control != nil && b.clickTarget() == nil && w.isInName(text, b.label.control.id)
}

// isInName reports whether a run of text is part of a control's name.
func (w *walker) isInName(text *Node, control NodeID) bool {
	name, isControl := w.names[control]
	return isControl && strings.Contains(name, strings.ToLower(text.name()))
}
