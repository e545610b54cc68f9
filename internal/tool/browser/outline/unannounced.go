package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// unannounced writes the controls within root that are displayed, but that aria-hidden keeps out of the accessibility tree.
// Many pages leave that attribute on a menu or a banner that they have opened.
func (w *walker) unannounced(root *box) {
	w.endLine()
	outer, hiddenUntil := w.prefix, -1
	w.prefix += "(more controls) "
	for i := range root.inside {
		b := &root.inside[i]
		if b.attribute("aria-hidden") == "true" {
			hiddenUntil = max(hiddenUntil, i+len(b.inside))
		}
		if i > hiddenUntil || !b.isVisible || w.marked[b.id] {
			continue
		}
		if kind, name := b.kind(), b.name(); kind == "link" && name != "" {
			w.add(" [" + w.doc.Ref(b.id) + " " + name + "]")
		} else if kind != "" {
			w.add(" [" + strings.TrimSuffix(w.doc.Ref(b.id)+" "+kind+": "+name, ": ") + "]")
		}
	}
	w.endLine()
	if w.prefix != "" {
		w.prefix = outer
	}
}

// kind is [Node.kind] for an element that has no such node.
func (b *box) kind() string {
	switch {
	case b.tag == "A" && b.attribute("href") != "":
		return "link"
	case b.tag == "BUTTON" || b.tag == "SUMMARY" || b.attribute("role") == "button":
		return "button"
	case b.tag == "INPUT":
		return fmt.Sprintf("%.20s", cmp.Or(strings.ToLower(b.attribute("type")), "textbox"))
	case b.tag == "TEXTAREA":
		return "textbox"
	case b.tag == "SELECT":
		return "combobox"
	case b.isPointer && b.parent != nil && !b.parent.isPointer && b.tag != "#text":
		return "clickable"
	}
	return ""
}

// name is [Node.name] for an element that has no such node.
func (b *box) name() string {
	name := cmp.Or(b.attribute("aria-label"), b.shownText(), b.attribute("placeholder"), b.attribute("title"))
	return fmt.Sprintf("%.100s", whitespace.Collapse(name))
}

// shownText returns the start of the text that an element displays.
func (b *box) shownText() string {
	const maxNodes = 200
	var text strings.Builder
	for _, inner := range b.inside[:min(len(b.inside), maxNodes)] {
		text.WriteString(inner.text + " ")
	}
	return whitespace.Collapse(text.String())
}

// specialInput returns the type of an input element whose role does not tell what it takes, or "".
func (b *box) specialInput() string {
	types := []string{"password", "file", "date", "time", "month", "week", "color", "datetime-local"}
	if kind := strings.ToLower(b.attribute("type")); b.tag == "INPUT" && slices.Contains(types, kind) {
		return kind
	}
	return ""
}
