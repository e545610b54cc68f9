package outline

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

const (
	// maxOptions is how many choices of a drop-down list are named. Any other can be selected too.
	maxOptions    = 12
	maxValueChars = 500
)

// markTarget gives a ref to what takes the clicks on a node that is no control, and returns the mark that goes before its text.
// It returns "" if there is no such element, or it has its ref.
func (w *walker) markTarget(n *Node, b *box) string {
	target, kind := b.clickTarget(), "clickable"
	if w.standsIn(b.label) {
		target, kind = b.label, b.label.control.inputKind()
	}
	if target == nil || w.marked[target.id] || n.Ignored || w.onlyWraps(target) {
		return ""
	}
	w.marked[target.id] = true
	name := ""
	if n.role() == "generic" {
		name = n.name()
	}
	if name == "" && target.shownText() == "" {
		name = target.hint()
	}
	return " [" + strings.TrimSuffix(w.doc.Ref(target.id)+" "+kind+": "+name, ": ") + "] "
}

// onlyWraps reports whether an element just handles the clicks on a control in it, as a calendar's cell does for its link.
func (w *walker) onlyWraps(target *box) bool {
	return !target.isPointer && slices.ContainsFunc(target.inside, func(inner box) bool {
		return w.names[inner.id] != "" && inner.shownText() != "" && inner.shownText() == target.shownText()
	})
}

func (w *walker) control(n *Node, b *box) {
	w.marked[n.DOM] = true
	kind := cmp.Or(n.kind(), n.role())
	if special := b.specialInput(); special != "" {
		kind = special
	}
	head := append([]string{w.doc.Ref(n.DOM), kind}, n.states()...)
	name := cmp.Or(n.name(), w.fallbackName(n, b))
	var text string
	if kind == "link" && len(head) == 2 && name != "" {
		text = head[0] + " " + name
	} else {
		text = strings.TrimSuffix(strings.Join(head, " ")+": "+name, ": ")
	}
	if b.isBlock || kind != "link" {
		w.add(" ")
	}
	w.add("[" + text + w.details(n, b, kind) + "]")
	if b.tag == "SELECT" && kind == "combobox" || b.tag == "INPUT" || b.tag == "TEXTAREA" {
		w.add(" ")
		return
	}
	outer := w.within
	w.within = n
	w.children(n) // A control may hold others.
	w.within = outer
}

// iconClass finds the name of a picture in the classes of the usual icon sets.
var iconClass = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^.*(?:icon|\bfa|\bbi|\bmdi|\blucide)[-_]+([a-z][\w-]*)`)
})

// hint returns what the markup tells of an element that has no name: its icon, or else its name, id or class there.
func (b *box) hint() string {
	const maxNodes = 5
	classes := []string{b.attribute("class")}
	for _, inner := range b.inside[:min(len(b.inside), maxNodes)] {
		classes = append(classes, inner.attribute("class"))
	}
	hint := cmp.Or(b.attribute("name"), b.attribute("id"))
	if own := strings.Fields(b.attribute("class")); hint == "" && len(own) == 1 { // Several are seldom more than styles.
		hint = own[0]
	}
	if found := iconClass().FindStringSubmatch(whitespace.Collapse(strings.Join(classes, " "))); found != nil {
		hint = found[1]
	}
	if hint == "" {
		return ""
	}
	return fmt.Sprintf("…%.30s", whitespace.Collapse(hint))
}

// fallbackName names a control that has no name: a link by the end of its address, and any other by its markup.
func (w *walker) fallbackName(n *Node, b *box) string {
	address := strings.TrimRight(n.property("url"), "/#")
	if n.kind() != "link" || w.options.URLs || address == "" {
		return b.hint()
	}
	return fmt.Sprintf("…%.40s", address[max(strings.LastIndexAny(address, "/#"), 0):])
}

// details returns what follows a control's name.
func (w *walker) details(n *Node, b *box, kind string) (text string) {
	switch value := strings.TrimSpace(string(n.Value.Text)); {
	case kind == "link" && w.options.URLs:
		return strings.TrimRight(fmt.Sprintf(" %.2000s", n.property("url")), " ")
	case value == "" || kind == "link":
	case kind == "password":
		text = " = (filled)"
	default:
		text = fmt.Sprintf(" = %.*q", maxValueChars, value)
		if utf8.RuneCountInString(value) > maxValueChars {
			text += "…"
		}
	}
	if b.tag != "SELECT" || kind != "combobox" {
		return text
	}
	options := w.optionsOf(n)
	if more := len(options) - maxOptions; more > 0 {
		options = append(options[:maxOptions], fmt.Sprintf("%d more", more))
	}
	return text + " of " + strings.Join(options, " | ")
}

func (w *walker) optionsOf(n *Node) (names []string) {
	for _, id := range n.Children {
		switch child := w.take(id); {
		case child == nil:
		case child.kind() == "option":
			names = append(names, child.name())
		default:
			names = append(names, w.optionsOf(child)...)
		}
	}
	return names
}
