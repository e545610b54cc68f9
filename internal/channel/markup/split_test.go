package markup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/channel/markup/markuptest"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func within(limit int) func(string) bool {
	return func(piece string) bool { return utf8.RuneCountInString(piece) <= limit }
}

func TestSplit(t *testing.T) {
	const family = "👨‍👩‍👧"
	for _, c := range []struct {
		name, text string
		limit      int
		want       []string
	}{
		{"blank", " \n\t\n", 10, nil},
		{"short", "\n\n  a\r\n\r\nb \n", 10, []string{"  a\n\nb"}},
		{"blocks before lines", "one two\n\nthree\nfour\nfive", 20, []string{"one two", "three\nfour\nfive"}},
		{"lines before sentences", "One. Two.\nThree. Four.", 18, []string{"One. Two.", "Three. Four."}},
		{"sentences before words", "It rains. We stay at home.", 20, []string{"It rains.", "We stay at home."}},
		{"sentences without spaces", "今日は雨です。家にいます。", 10, []string{"今日は雨です。", "家にいます。"}},
		{"an address stays whole", "see https://a.example/?Q=1 now", 24, []string{"see", "https://a.example/?Q=1", "now"}},
		{"graphemes", family + family + family, 12, []string{family + family, family}},
		{"a grapheme over the limit", "e\u0301\u0301\u0301", 2, []string{"e\u0301", "\u0301\u0301"}},
		{"nothing fits", "a b", 0, []string{"a", "b"}},
		{"a heading stays with its text", "some words here\n\n# Title\n\nmore words", 28, []string{"some words here", "# Title\n\nmore words"}},
		{"code that fits stays whole", "Run:\n```sh\nmake\n\nmake test\n```", 26, []string{"Run:", "```sh\nmake\n\nmake test\n```"}},
		{
			"code is reopened", "```go title\nfirst()\n  second()\nthird()\n```\nDone.", 27,
			[]string{"```go title\nfirst()\n```", "```go\n  second()\n```", "```go\nthird()\n```\nDone."},
		},
		{
			"a fence inside code", "````md\n```\naaaaaaaaa\n```\nbbbbbbbbb\n````", 29,
			[]string{"````md\n```\naaaaaaaaa\n```\n````", "````md\nbbbbbbbbb\n````"},
		},
		{"one long line of code", "~~~\nabcdefghij\n~~~", 13, []string{"~~~\nabcde\n~~~", "~~~\nfghij\n~~~"}},
		{
			"code in a list", "10. ```py\n    first(argument)\n      second(argument)\n    ```", 42,
			[]string{"10. ```py\n    first(argument)\n    ```", "```py\n  second(argument)\n```"},
		},
		{"code in a quote", "> ```\n> aaaaaa\n> bbbbbb\n> ```", 22, []string{"> ```\n> aaaaaa\n> ```", "> ```\n> bbbbbb\n> ```"}},
		{"a nested item is no code", "- first\n    - second\n    - third", 22, []string{"- first\n    - second", "- third"}},
		{
			"a table keeps its header", "a|b\n-|-\n111|222\n333|444\n555|666", 24,
			[]string{"a|b\n-|-\n111|222\n333|444", "a|b\n-|-\n555|666"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := markup.Split(c.text, within(c.limit)); !slices.Equal(got, c.want) {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}

// drawReply writes prose in the letters a to m and code in the digits, so that
// either can be told from the other, and from fences, after any cut.
func drawReply(t *rapid.T) string {
	prose := rapid.StringMatching(`(# |- |> )?[a-m]{1,9}([ \n][a-m😀語]{1,30}\.?){0,20}`)
	code := rapid.Custom(func(t *rapid.T) string {
		lines := rapid.StringMatching(`[0-9]{1,20}(\n{1,2} {0,6}[0-9][0-9 ]{0,90}){0,10}`).Draw(t, "code")
		block := "```zz\n" + lines + "\n```"
		if rapid.Bool().Draw(t, "listed") {
			return "- a\n  - b\n" + strings.ReplaceAll("\n"+block, "\n", "\n    ")
		}
		return block
	})
	return strings.Join(rapid.SliceOfN(rapid.OneOf(prose, code), 1, 8).Draw(t, "blocks"), "\n\n")
}

func without(text, dropped string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(dropped, r) }), "")
}

func TestSplitKeepsTextAndCodeApart(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		reply, limit, lines := drawReply(t), rapid.IntRange(45, 300).Draw(t, "limit"), rapid.IntRange(4, 40).Draw(t, "lines")
		fits := func(piece string) bool { return within(limit)(piece) && strings.Count(piece, "\n") < lines }
		pieces := markup.Split(reply, fits)
		if got, want := without(strings.Join(pieces, ""), " \n`z"), without(reply, " \n`z"); got != want {
			t.Fatalf("the pieces hold %q, want %q", got, want)
		}
		for _, piece := range pieces {
			if !fits(piece) || without(piece, " \n`z") == "" {
				t.Fatalf("piece %q is too long or empty", piece)
			}
			if code, prose := codeAndProse(piece); without(code, " \n0123456789") != "" || strings.ContainsAny(prose, "0123456789`z") {
				t.Fatalf("piece %q mixes code and prose", piece)
			}
		}
	})
}

// codeMarker is a syntax that puts each block of code in a tag that is named after its language.
type codeMarker struct{ markup.Plain }

func (codeMarker) CodeBlock(s, language string) string {
	return "<" + language + ">" + s + "</" + language + ">"
}

func codeAndProse(piece string) (code, prose string) {
	prose, rest, _ := strings.Cut(markup.Render(piece, codeMarker{}), "<zz>")
	for part := range strings.SplitSeq(rest, "<zz>") {
		inside, after, _ := strings.Cut(part, "</zz>")
		code, prose = code+inside, prose+after
	}
	return code, prose
}

func FuzzSplit(f *testing.F) {
	f.Add(markuptest.Reply, uint8(60))
	f.Add("> - ```\n>   \xff\x80\x80\x80\x80\n\n|\n|-\n", uint8(3))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		fits := within(int(limit) + 1)
		missing := []byte(strings.Join(strings.Fields(text), ""))
		for _, piece := range markup.Split(text, fits) {
			if !fits(piece) || strings.TrimSpace(piece) == "" || utf8.ValidString(text) && !utf8.ValidString(piece) {
				t.Fatalf("piece %q is too long, blank or cut inside a character", piece)
			}
			for _, b := range []byte(piece) {
				if len(missing) > 0 && missing[0] == b {
					missing = missing[1:]
				}
			}
		}
		if len(missing) > 0 {
			t.Fatalf("lost %q", missing)
		}
	})
}

// shapes are texts that make a careless splitter quadratic, as units to repeat.
var shapes = []struct{ name, start, unit string }{
	{"prose", "", "A **short** sentence. And one more.\n\n"},
	{"word", "", "x"},
	{"spaces", "a", " "},
	{"code", "```go\n", "call()\n"},
	{"blank code", "```\na", "\n"},
	{"fences", "", "```\n"},
	{"table", "a|b\n-|-\n", "1|2\n"},
	{"quotes", "", ">"},
	{"lists", "", "- "},
	{"accents", "e", "\u0301"},
}

func TestSplitMeasuresInProportionToTheText(t *testing.T) {
	for _, shape := range shapes {
		measured := func(size int) (bytes int) {
			text := shape.start + strings.Repeat(shape.unit, size/len(shape.unit)) + "."
			markup.Split(text, func(piece string) bool {
				bytes += len(piece)
				return len(piece) <= 500
			})
			return bytes
		}
		if small, large := measured(20_000), measured(200_000); large > 13*small {
			t.Errorf("%s: measured %d bytes, and %d for ten times the text", shape.name, small, large)
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	for _, shape := range shapes {
		for _, size := range []int{100_000, 1_000_000} {
			text := shape.start + strings.Repeat(shape.unit, size/len(shape.unit)) + "."
			b.Run(fmt.Sprintf("%s/%d", shape.name, size), func(b *testing.B) {
				for b.Loop() {
					markup.Split(text, within(4000))
				}
			})
		}
	}
}
