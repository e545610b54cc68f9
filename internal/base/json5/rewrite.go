package json5

import (
	"cmp"
	"errors"
	"strings"
)

// Rewrite returns text, changed as little as it can be to parse as want.
// Comments, order, spelling and spacing stay, and new text follows the
// document's style. A removed element takes along the comments inside it and,
// if it had its line to itself, the one at the end of that line.
func Rewrite(text string, want *Value) (string, error) {
	p := &parser{text: text, line: 1, layouts: map[*Value]*layout{}}
	old, err := p.document()
	r := &rewriter{text: text, layouts: p.layouts, style: usualStyle}
	if i := strings.IndexAny(text, "\r\n"); i >= 0 && text[i] == '\r' {
		r.lineEnd = text[i : i+1+strings.Count(text[i+1:min(i+2, len(text))], "\n")]
	}
	if errors.Is(err, ErrEmpty) {
		if strings.TrimFunc(lastLine(text), isSpace) != "" {
			text += r.lineEnd
		}
		return text + r.block(want, "") + r.lineEnd, nil
	} else if err != nil {
		return "", err
	}
	at := r.layouts[old]
	if len(at.elements) > 0 {
		first := at.elements[0].start
		r.strict = text[first] == '"'
		r.indent = cmp.Or(marginAfter(text[at.start:first], ""), r.indent)
	}
	r.out.WriteString(text[:at.start])
	r.value(old, want, "", false)
	r.out.WriteString(text[at.end:])
	return r.out.String(), nil
}

type rewriter struct {
	style
	text    string
	layouts map[*Value]*layout
	out     strings.Builder
}

// value writes want in old's place, on a line that starts with margin.
func (r *rewriter) value(old, want *Value, margin string, inline bool) {
	at := r.layouts[old]
	source := r.text[at.start:at.end]
	switch {
	case old.Kind == want.Kind && old.Kind >= Array && strings.TrimFunc(source[1:len(source)-1], isSpace) != "":
		r.container(old, want, margin)
	case Equal(old, want):
		r.out.WriteString(source)
	default:
		r.fresh(want, margin, inline)
	}
}

func (r *rewriter) fresh(v *Value, margin string, inline bool) {
	if inline {
		r.out.WriteString(r.inline(v))
	} else {
		r.out.WriteString(r.block(v, margin))
	}
}

// A step is what becomes of one element. An added one has no old, and a removed one no want.
type step struct {
	old  *element
	key  string
	want *Value
}

func (r *rewriter) steps(old, want *Value) (steps []step) {
	elements := r.layouts[old].elements
	if old.Kind == Array {
		for _, pair := range Align(old.Items, want.Items) {
			var s step
			if pair.Old >= 0 {
				s.old = &elements[pair.Old]
			}
			if pair.New >= 0 {
				s.want = want.Items[pair.New]
			}
			steps = append(steps, s)
		}
		return steps
	}
	had, wanted := old.ByKey(), want.ByKey()
	for i, e := range elements {
		s := step{old: &elements[i], want: wanted[e.Key]}
		if s.want != nil && had[e.Key] != e.Value {
			s.want = e.Value // A later repeat of the key overrides this member.
		}
		steps = append(steps, s)
	}
	for _, m := range want.Members {
		if had[m.Key] == nil {
			steps = append(steps, step{key: m.Key, want: m.Value})
		}
	}
	return steps
}

// container rewrites an object or a list that has elements or comments.
func (r *rewriter) container(old, want *Value, margin string) {
	at, steps := r.layouts[old], r.steps(old, want)
	l := listing{rewriter: r, kind: old.Kind, margin: margin, inner: margin + r.indent, trailingComma: !r.strict}
	l.oneLine = !strings.ContainsFunc(r.text[at.start:at.end], isLineEnd)
	if n := len(at.elements); n > 0 {
		l.inner = marginAfter(r.text[at.start:at.elements[0].start], l.inner)
		l.trailingComma = at.elements[n-1].comma > 0
	}
	l.left = len(want.Items)
	for _, s := range steps {
		if s.want != nil && old.Kind == Object {
			l.left++
		}
	}
	l.pos = at.start
	l.copyTo(r.endOfLine(at.start + 1))
	for _, s := range steps {
		switch {
		case s.old == nil:
			l.add(s)
		case s.want == nil:
			l.remove(s.old)
		default:
			l.keep(s)
		}
	}
	l.copyTo(at.end)
}

// A listing writes the elements of one container.
type listing struct {
	*rewriter
	kind          Kind
	pos           int // the text before it is dealt with
	left, written int // elements
	margin, inner string
	oneLine       bool
	trailingComma bool
}

func (l *listing) copyTo(end int) {
	l.out.WriteString(l.text[l.pos:end])
	l.pos = end
}

// separate ends an element, with a comma if it needs one.
func (l *listing) separate() {
	l.left, l.written = l.left-1, l.written+1
	if l.left > 0 || l.trailingComma {
		l.out.WriteByte(',')
	}
}

func (l *listing) keep(s step) {
	at := l.layouts[s.old.Value]
	lead := l.text[l.pos:s.old.start]
	l.margin, l.inner = marginAfter(lead, l.margin), marginAfter(lead, l.inner)
	l.copyTo(at.start)
	l.value(s.old.Value, s.want, l.margin, l.oneLine)
	l.pos = at.end
	if s.old.comma > 0 {
		l.copyTo(s.old.comma)
		l.pos++
	}
	l.separate()
	l.copyTo(l.endOfLine(l.pos))
}

func (l *listing) add(s step) {
	if !l.oneLine {
		l.out.WriteString(l.lineEnd + l.inner)
	} else if l.written > 0 || l.kind == Object {
		l.out.WriteByte(' ')
	}
	l.out.WriteString(l.label(l.kind, s.key))
	l.fresh(s.want, l.inner, l.oneLine)
	l.separate()
}

func (l *listing) remove(e *element) {
	lead := l.text[l.pos:e.start]
	after := max(l.layouts[e.Value].end, e.comma+1)
	l.pos = l.endOfLine(after)
	above := strings.TrimRight(lead, " \t")
	switch startsLine, endsLine := above != "" && lastLine(above) == "", startsWithLineEnd(l.text[l.pos:]); {
	case startsLine && endsLine:
		l.out.WriteString(strings.TrimSuffix(strings.TrimSuffix(above, "\n"), "\r"))
	case startsLine || lead == "" && !endsLine:
		l.out.WriteString(lead)
		l.pos += len(l.text[l.pos:]) - len(strings.TrimLeft(l.text[l.pos:], " "))
	default:
		l.out.WriteString(above + l.text[after:l.pos])
	}
}

// endOfLine returns where the line of pos ends if only space and comments are left on it, and else pos.
func (r *rewriter) endOfLine(pos int) int {
	p := parser{text: r.text, pos: pos}
	for {
		p.takeWhile(func(c byte) bool { return c == ' ' || c == '\t' })
		switch rest := p.text[p.pos:]; {
		case startsWithLineEnd(rest):
			return p.pos
		case p.take("//"):
			return p.pos + strings.IndexFunc(rest[2:], isLineEnd) // A line end must follow, since the closing bracket does.
		case p.take("/*"):
			p.pos += strings.Index(rest[2:], "*/") + len("*/")
		default:
			return pos
		}
	}
}

func startsWithLineEnd(text string) bool {
	r, _ := (&parser{text: text}).peekRune()
	return isLineEnd(r)
}

func lastLine(text string) string {
	return text[len(strings.TrimRightFunc(text, func(r rune) bool { return !isLineEnd(r) })):]
}

// marginAfter returns the indentation of the last line that starts in text, or else fallback.
func marginAfter(text, fallback string) string {
	line := lastLine(text)
	if len(line) == len(text) {
		return fallback
	}
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
