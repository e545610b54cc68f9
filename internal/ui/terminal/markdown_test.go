package terminal_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

const terminalSample = "# Plan\n\nSome **bold** text, `code` and a [link](https://example.com), long enough to wrap.\n\n" +
	"1. First, with words enough to need another row\n   - inner\n2. Second\n\n> Quoted, and long enough to need another row\n\n" +
	"```go\nif x {\n\n\treturn\n}\n```\n\n---\n\n" +
	"| Model | Notes |\n|---|---|\n| `a\\|b` | quick, and good enough for most errands of the day |\n| 日本語 | slow |\n"

func TestMarkdown(t *testing.T) {
	var out strings.Builder
	for _, look := range []terminal.Look{{Width: 70, Color: true}, {Width: 40}, {Width: 24}} {
		fmt.Fprintf(&out, "== %+v\n%s\n", look, strings.Join(look.Markdown(terminalSample), "\n"))
	}
	golden.Check(t, "markdown.txt", strings.ReplaceAll(out.String(), "\x1b", "␛"))
}

func TestSettledBlocksAreDrawnAsInTheWhole(t *testing.T) {
	look, longest := terminal.Look{Width: 40}, 0
	whole := look.Markdown(terminalSample)
	for end := range terminalSample {
		longest = markup.Settled(terminalSample[:end])
		if rows := look.Markdown(terminalSample[:longest]); !slices.Equal(rows, whole[:len(rows)]) {
			t.Fatalf("%q is settled too soon", terminalSample[:longest])
		}
	}
	if want := strings.Index(terminalSample, "| Model"); longest != want {
		t.Errorf("%d bytes are settled, want %d", longest, want)
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, seed := range []string{terminalSample, "\x1b[2J\u009b2J\x9b\r&#27;[2J [a](\x1b]8;;x\a)", strings.Repeat("> - ", 40) + "deep", "||\n|-|\n|a|b|c|", "123456789. x"} {
		f.Add(seed, uint8(0))
	}
	ownStyles := regexp.MustCompile(`\x1b\[(0|1|2|3|4|9|36)m`)
	f.Fuzz(func(t *testing.T, markdown string, extra uint8) {
		look := terminal.Look{Width: 10 + int(extra), Color: true}
		for _, row := range look.Markdown(markdown) {
			if bare := ownStyles.ReplaceAllString(row, ""); terminal.Printable(bare) != bare || strings.ContainsAny(bare, "\n\t") {
				t.Fatalf("%q has a control character", row)
			}
			if terminal.Width(row) > look.Width {
				t.Fatalf("%q is over %d columns", row, look.Width)
			}
		}
	})
}
