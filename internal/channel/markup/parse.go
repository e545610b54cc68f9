package markup

import (
	"bytes"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// chatParser reads CommonMark with tables and strikethrough. HTML, entities and
// link definitions stay text, which a chat would otherwise lose. goldmark's own
// extensions are not used: importing them slows every start of the program.
var chatParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(),
			parser.NewListItemParser(), parser.NewCodeBlockParser(), parser.NewATXHeadingParser(),
			parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(), styleParser{},
		)...),
		parser.WithParagraphTransformers(inOrder(tableFinder{})...),
	)
})

func inOrder(parsers ...any) (ordered []util.PrioritizedValue) {
	for i, p := range parsers {
		ordered = append(ordered, util.Prioritized(p, i))
	}
	return ordered
}

type styled struct {
	ast.Emphasis
	style Style
}

// styleParser reads emphasis as CommonMark does, except in what is more likely
// arithmetic, a file pattern or a name: a*b*c, src/*/*.go, __init__, ~5 to ~7.
// Unlike CommonMark, it needs no space after emphasis that ends in punctuation, as in **天气：**晴 or **Note:**text.
type styleParser struct{}

func (styleParser) Trigger() []byte { return []byte("*_~") }

func (styleParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	if n := dunderName(line); n > 0 {
		block.Advance(n)
		return ast.NewTextSegment(segment.WithStop(segment.Start + n))
	}
	d := parser.ScanDelimiter(line, before, 1, delimiter(line[0]))
	after, _ := utf8.DecodeRune(line[d.Length:])
	inWord := isASCIIWord(before) && (isASCIIWord(after) || after == '(')
	switch {
	case d.Char == '~' && d.Length != 2, inWord && d.Length == 1:
		d.CanOpen, d.CanClose = false, false
	case inWord, before == '/' && (after == '/' || after == '.'):
		d.CanOpen = false
	case d.Char != '_' && (isCJK(before) || isCJK(after)):
		d.CanOpen, d.CanClose = len(line) > d.Length && !unicode.IsSpace(after), !unicode.IsSpace(before)
	case d.Length == 2 && before == ':':
		d.CanClose = true
	}
	d.Segment = segment.WithStop(segment.Start + d.Length)
	block.Advance(d.Length)
	pc.PushDelimiter(d)
	return d
}

// dunderName returns the length of a name such as __init__ at the start of line, or 0.
func dunderName(line []byte) int {
	name, opened := bytes.CutPrefix(line, []byte("__"))
	rest := bytes.TrimLeftFunc(name, unicode.IsLower)
	if !opened || len(rest) == len(name) || !bytes.HasPrefix(rest, []byte("__")) {
		return 0
	}
	return len(line) - len(rest) + len("__")
}

// isASCIIWord reports whether r is part of a word. It is limited to ASCII, since in scripts without spaces all emphasis is inside a word.
func isASCIIWord(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// isCJK reports whether r is a letter or a full-width sign of Chinese, Japanese or Korean, which put no space around emphasis.
func isCJK(r rune) bool {
	isSign := r >= 0x3001 && r <= 0x30ff || r >= 0xff01 && r <= 0xffef
	return isSign || unicode.In(r, unicode.Han, unicode.Hangul)
}

// A delimiter is the character on both sides of styled text.
type delimiter byte

func (d delimiter) IsDelimiter(b byte) bool { return b == byte(d) }

func (delimiter) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (d delimiter) OnMatch(length int) ast.Node {
	switch {
	case d == '~':
		return &styled{style: Struck}
	case length == 2:
		return &styled{style: Bold}
	}
	return &styled{style: Italic}
}
