// Package markuptest holds the Markdown on which each service's syntax is tested.
package markuptest

import (
	_ "embed"
	"strings"

	"pgregory.net/rapid"
)

// Reply is a sample reply that has each kind of markup.
//
//go:embed reply.md
var Reply string

// Tricky is a seed for fuzz tests, with nested links, a mention and invalid UTF-8.
const Tricky = "[![a](http://b)](http://c) [x](<tg://user?id=1>) **@a**\xff\n>\t| a\n>\t|-\n"

// Word stands for the words in what [Draw] returns. No syntax may lose one.
const Word = "語"

// Draw returns random Markdown that is dense with marks.
func Draw(t *rapid.T) string {
	parts := rapid.SampledFrom([]string{
		Word, Word, " ", " ", "\n", "\n\n", "*", "**", "_", "~~", "`", "\n```\n", "\n> ", "\n- ", "\n1. ", "\n# ", "    ",
		"[", "](https://e.example)", "](x)", "![", "<", ">", "&", "|", "\n-|-\n", "\\", "@", "ann", "<!here>", `"`,
	})
	return strings.Join(rapid.SliceOfN(parts, 1, 40).Draw(t, "parts"), "")
}

// WantNotBlank checks that Markdown which is not blank did not become so. Services refuse a blank message.
func WantNotBlank(t rapid.TB, markdown, rendered string) {
	t.Helper()
	if strings.TrimSpace(rendered) == "" && strings.TrimSpace(markdown) != "" {
		t.Fatalf("%q became blank", markdown)
	}
}

// WantEveryWord checks that a rendering has each [Word] of its Markdown.
func WantEveryWord(t rapid.TB, markdown, rendered string) {
	t.Helper()
	if strings.Count(rendered, Word) != strings.Count(markdown, Word) {
		t.Fatalf("%q became %q", markdown, rendered)
	}
}
