package readable

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/testutil/golden"
)

var address = &url.URL{Scheme: "https", Host: "rail.example", Path: "/news/today"}

func article(t testing.TB) string {
	page, err := os.ReadFile("testdata/article.html")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestArticle(t *testing.T) {
	golden.Check(t, "article.md", Markdown(article(t), address)+"\n")
	golden.Check(t, "article.txt", Text(article(t))+"\n")
}

func TestNoContentIsLostToAWrongMark(t *testing.T) {
	for page, want := range map[string]string{
		`<nav>all there is</nav>`:                                 "all there is",
		`<main></main><div>the story</div>`:                       "the story",
		`<article>ad</article><p>the long story`:                  "ad\n\nthe long story",
		`<article>one</article><article>two</article>`:            "one\n\ntwo",
		`<title>Site</title><h1>Story</h1>`:                       "Story",
		`<body style="display:none">soon shown`:                   "soon shown",
		strings.Repeat("<font>", 5000) + "deep<p>down":            "deep\n\ndown",
		`<p hidden>secret<p>shown<ul><li hidden>secret<li>a</ul>`: "shown\n\n- a",
		`<div id=app></div><noscript><p>a <b>post</b></noscript>`: "a post",
		`<main>A long wait</main><div hidden id="S:0">£9</div>`:   "A long wait\n\n£9",
		`10<sup>6</sup> for <s>$20</s> $15`:                       "10^6 for ~~$20~~ $15",
		`<table><tr><td>a|b<td>c<tr><td>1<td>2</table>`:           "| a\\|b | c |\n| 1 | 2 |",
	} {
		if got := Text(page); got != want {
			t.Errorf("%.60s gives %q, want %q", page, got, want)
		}
	}
}

// costly returns pages of about size bytes that make other converters explode.
func costly(size int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	var unclosed strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", i)
	}
	return map[string]string{
		"plain":    fill("<p>some <b>words</b> and <a href=/x>a link</a></p>"),
		"spans":    "<table>" + fill("<tr><td colspan=30000 rowspan=30000>x"),
		"quotes":   strings.Repeat("<blockquote>", 400) + fill("<p>x"),
		"lists":    strings.Repeat("<ol><li>", 400) + fill("<p>x"),
		"unclosed": "<p>" + unclosed.String() + fill("<p>x"),
		"base":     `<base href="/` + strings.Repeat("a", 5000) + `/">` + fill("<a href=x>x"),
		"tables":   strings.Repeat("<table><tr><td>", 60) + fill("<tr>"),
		"strays":   strings.Repeat("<span>", 400) + fill("</x>"),
		"fences":   "<pre>" + fill("`"),
	}
}

func TestOutputStaysInProportion(t *testing.T) {
	for name, page := range costly(20_000) {
		if got := Markdown(page, address); len(got) > 10*len(page) {
			t.Errorf("%s: %d bytes became %d", name, len(page), len(got))
		}
	}
}

func BenchmarkMegabyte(b *testing.B) {
	for name, page := range costly(1 << 20) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Markdown(page, address)
			}
		})
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add(article(f))
	f.Add("</><table><tr><td><ol start=-1><li><blockquote><pre>x</table>")
	f.Fuzz(func(t *testing.T, page string) {
		if got := Markdown(page, address) + Text(page); utf8.ValidString(page) && !utf8.ValidString(got) {
			t.Errorf("the output is not UTF-8: %q", got)
		}
		if NeedsScripts(page, "") && !strings.Contains(strings.ToLower(page), "<script") {
			t.Error("a page without a script needs one")
		}
	})
}
