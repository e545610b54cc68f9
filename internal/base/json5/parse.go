package json5

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxDepth = 200
	// An object with more members than this finds repeated keys through a map.
	maxScannedMembers = 16
)

// Parse reads one JSON5 document, nested at most 200 deep. Any error is a
// [*SyntaxError].
func Parse(text string) (*Value, error) { return (&parser{text: text, line: 1}).document() }

func (p *parser) document() (*Value, error) {
	if err := p.skipSpace(); err != nil {
		return nil, err
	}
	if p.atEnd() {
		return nil, p.errorAt(p.pos, "%w", ErrEmpty)
	}
	v, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if err := p.skipSpace(); err != nil {
		return nil, err
	}
	if !p.atEnd() {
		return nil, p.expected("nothing after the outermost value")
	}
	return v, nil
}

type parser struct {
	text string
	pos  int
	// line is the line of the offset counted, which trails pos.
	line, counted int
	// layouts, unless it is nil, gets the layout of every value.
	layouts map[*Value]*layout
}

// A layout is where a value stands in the text, by byte offsets.
type layout struct {
	start, end int
	elements   []element // with every repeat of a key
}

// An element is an item, or a member from its key on.
type element struct {
	Member
	start int
	comma int // zero if none follows
}

func (p *parser) atEnd() bool { return p.pos == len(p.text) }

// peek returns the next byte, or zero at the end.
func (p *parser) peek() byte {
	if p.atEnd() {
		return 0
	}
	return p.text[p.pos]
}

func (p *parser) peekRune() (r rune, size int) { return utf8.DecodeRuneInString(p.text[p.pos:]) }

// take steps over s if it comes next.
func (p *parser) take(s string) bool {
	found := strings.HasPrefix(p.text[p.pos:], s)
	if found {
		p.pos += len(s)
	}
	return found
}

func (p *parser) takeWhile(match func(byte) bool) string {
	start := p.pos
	for !p.atEnd() && match(p.text[p.pos]) {
		p.pos++
	}
	return p.text[start:p.pos]
}

func (p *parser) currentLine() int {
	p.line += strings.Count(p.text[p.counted:p.pos], "\n")
	p.counted = p.pos
	return p.line
}

// skipSpace steps over white space and comments.
func (p *parser) skipSpace() error {
	for {
		switch r, size := p.peekRune(); {
		case isSpace(r):
			p.pos += size
		case p.take("//"):
			length := strings.IndexFunc(p.text[p.pos:], isLineEnd)
			if length < 0 {
				length = len(p.text) - p.pos
			}
			p.pos += length
		case p.take("/*"):
			length := strings.Index(p.text[p.pos:], "*/")
			if length < 0 {
				return p.errorAt(p.pos-len("/*"), "this comment is never closed with */")
			}
			p.pos += length + len("*/")
		default:
			return nil
		}
	}
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

func isSpace(r rune) bool {
	if r < utf8.RuneSelf {
		return r == ' ' || '\t' <= r && r <= '\r'
	}
	return r == '\uFEFF' || isLineEnd(r) || unicode.Is(unicode.Zs, r)
}

func (p *parser) value(depth int) (v *Value, err error) {
	v = &Value{Line: p.currentLine()}
	start := p.pos
	var elements []element
	switch c := p.peek(); {
	case (c == '{' || c == '[') && depth == maxDepth:
		err = p.errorAt(p.pos, "nested more than %d levels deep", maxDepth)
	case c == '{':
		v.Kind = Object
		v.Members, elements, err = p.members(depth + 1)
	case c == '[':
		v.Kind = Array
		v.Items, elements, err = p.items(depth + 1)
	case isQuote(c):
		v.Kind = String
		v.Text, err = p.quoted()
	default:
		v.Kind, v.Text, err = p.literal()
	}
	if p.layouts != nil {
		p.layouts[v] = &layout{start, p.pos, elements}
	}
	return v, err
}

func (p *parser) items(depth int) (items []*Value, elements []element, err error) {
	elements, err = p.sequence("[", "]", func() (Member, error) {
		item, err := p.value(depth)
		items = append(items, item)
		return Member{Value: item}, err
	})
	return items, elements, err
}

func (p *parser) members(depth int) ([]Member, []element, error) {
	var set memberSet
	elements, err := p.sequence("{", "}", func() (Member, error) {
		member, err := p.member(depth)
		if err == nil {
			set.put(member)
		}
		return member, err
	})
	return set.members, elements, err
}

func (p *parser) member(depth int) (m Member, err error) {
	m.Line = p.currentLine()
	m.Key, err = p.key()
	if err != nil {
		return m, err
	}
	if err := p.skipSpace(); err != nil {
		return m, err
	}
	if strings.IndexByte("-./@", p.peek()) >= 0 {
		return m, p.errorAt(p.pos, "a key with %q in it needs quotes", p.peek())
	}
	if !p.take(":") {
		return m, p.expected("':' after the key")
	}
	if err := p.skipSpace(); err != nil {
		return m, err
	}
	m.Value, err = p.value(depth)
	return m, err
}

// sequence reads the comma-separated elements between a pair of brackets. It
// returns them only if layouts are wanted.
func (p *parser) sequence(opener, closer string, read func() (Member, error)) (elements []element, _ error) {
	start, startLine := p.pos, p.currentLine()
	p.take(opener)
	for separated, end := true, p.pos; ; {
		err := p.skipSpace()
		switch c := p.peek(); {
		case err != nil:
		case p.take(closer):
			return elements, nil
		case p.atEnd():
			err = p.errorAt(start, "this %s is never closed with %s", opener, closer)
		case c == '}' || c == ']':
			err = p.errorAt(p.pos, "found %c, but the %s of line %d needs %s", c, opener, startLine, closer)
		case separated:
			e := element{start: p.pos}
			e.Member, err = read()
			if p.layouts != nil {
				elements = append(elements, e)
			}
			separated, end = false, p.pos
		case p.take(","):
			separated = true
			if p.layouts != nil {
				elements[len(elements)-1].comma = p.pos - 1
			}
		case isQuote(c) || c == '{' || c == '[' || c < utf8.RuneSelf && isNameRune(rune(c), false):
			err = p.errorAt(end, "a comma is missing after this value")
		default:
			err = p.expected("',' or '" + closer + "'")
		}
		if err != nil {
			return nil, err
		}
	}
}

// memberSet collects an object's members, one for each key.
type memberSet struct {
	members []Member
	places  map[string]int
}

func (s *memberSet) put(m Member) {
	if place, repeated := s.find(m.Key); repeated {
		earlier := s.members[place]
		m.Overrides = earlier.Overrides
		if m.Overrides == 0 && !Equal(earlier.Value, m.Value) {
			m.Overrides = earlier.Line
		}
		s.members[place] = m
		return
	}
	s.members = append(s.members, m)
	if len(s.members) <= maxScannedMembers {
		return
	}
	if s.places == nil {
		s.places = map[string]int{}
	}
	for place := len(s.places); place < len(s.members); place++ {
		s.places[s.members[place].Key] = place
	}
}

func (s *memberSet) find(key string) (place int, found bool) {
	if s.places != nil {
		place, found = s.places[key]
		return place, found
	}
	place = slices.IndexFunc(s.members, func(m Member) bool { return m.Key == key })
	return place, place >= 0
}
