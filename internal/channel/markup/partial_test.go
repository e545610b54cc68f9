package markup_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/channel/markup/markuptest"
)

func TestHalfWrittenMarkdownIsCompleted(t *testing.T) {
	for partial, want := range map[string]string{
		"It is **very":                 "It is **very**",
		"It is **very ":                "It is **very**",
		"It is **very*":                "It is **very**",
		"It is **":                     "It is",
		"**a** and *b ~~c":             "**a** and *b ~~c~~*",
		"**天气：":                        "**天气：**",
		"Run `go te":                   "Run `go te`",
		"**Run `a*b":                   "**Run `a*b`**",
		"Run `":                        "Run",
		"See [the docs](https://e.exa": "See the docs",
		"See **[the docs](":            "See **the docs**",
		"a[0] and [b":                  "a[0] and [b",
		"Code:\n```go\nx := a * *b":    "Code:\n```go\nx := a * *b\n```",
		"Code:\n```go\nx\n``":          "Code:\n```go\nx\n```",
		"Code:\n```g":                  "Code:",
		"- a\n  ```\n  x":              "- a\n  ```\n  x\n  ```",
		"```\n**x\n```":                "```\n**x\n```",
		"```\nx\n```\nThen *so":        "```\nx\n```\nThen *so*",
		"*old\n\n- 2 * 3\n- **new":     "*old\n\n- 2 * 3\n- **new**",
		"snake_case, 2*3 and *.go":     "snake_case, 2*3 and *.go",
		"Title\n-":                     "Title",
		"Text\n\n##":                   "Text",
		"Sizes:\n\n| a | b |\n|--":     "Sizes:",
		"| a | b |\n|-|-|\n| 1":        "| a | b |\n|-|-|\n| 1",
		"caf\xc3":                      "caf",
	} {
		if got := markup.Complete(partial); got != want {
			t.Errorf("%q became %q, want %q", partial, got, want)
		}
	}
}

func FuzzComplete(f *testing.F) {
	for end := range len(markuptest.Reply) {
		if end%40 == 0 {
			f.Add(markuptest.Reply[:end])
		}
	}
	f.Add(markuptest.Tricky)
	f.Fuzz(func(t *testing.T, markdown string) {
		if got := markup.Complete(markdown); !utf8.ValidString(got) {
			t.Errorf("%q became %q", markdown, got)
		}
		if got := markup.FenceTables(markdown); got != markdown && !strings.Contains(got, "```") {
			t.Errorf("%q has no table, and became %q", markdown, got)
		}
	})
}
