package terminal_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hinshun/vt10x"
	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

var color = terminal.Look{Color: true}

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		text string
		want []string
	}{
		{"one two three", []string{"one two", "three"}},
		{"use --session-id", []string{"use --se", "ssion-id"}},
		{"a\n\n\tb", []string{"a", "", "    b"}},
		{"日本語のテキスト", []string{"日本語の", "テキスト"}},
		{"family: 👨‍👩‍👧", []string{"family:", "👨‍👩‍👧"}},
		{color.Paint(terminal.Bold, "long "+color.Paint(terminal.Red, "red")+" x"), []string{"\x1b[1mlong \x1b[31mred\x1b[0m\x1b[1m\x1b[0m", "\x1b[1mx\x1b[0m"}},
	} {
		if got := terminal.Wrap(c.text, 8); !slices.Equal(got, c.want) {
			t.Errorf("Wrap(%q) = %q, want %q", c.text, got, c.want)
		}
	}
}

func TestWrapFitsAndLosesNothing(t *testing.T) {
	unseen := regexp.MustCompile(`\s|\x1b\[\d+m`)
	property.Check(t, func(t *rapid.T) {
		pieces := []string{"a", "word", " ", "  ", "\n", "\t", "語", "e\u0301", "😀", color.Paint(terminal.Cyan, "x y")}
		text, width := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), ""), rapid.IntRange(2, 20).Draw(t, "width")
		rows := terminal.Wrap(text, width)
		for _, row := range rows {
			if terminal.Width(row) > width {
				t.Fatalf("%q is over %d columns", row, width)
			}
		}
		if got, want := unseen.ReplaceAllString(strings.Join(rows, ""), ""), unseen.ReplaceAllString(text, ""); got != want {
			t.Fatalf("the rows hold %q, want %q", got, want)
		}
	})
}

func TestClip(t *testing.T) {
	for text, want := range map[string]string{"a\n b": "a b", "12345": "12345", "123456": "1234…", "日本語": "日本…"} {
		if got := terminal.Clip(text, 5); got != want {
			t.Errorf("Clip(%q) = %q, want %q", text, got, want)
		}
	}
}

// However rows changed on the way, and however tall they grew, the screen ends as if only the kept ones had been printed.
func TestLiveLeavesOnlyWhatIsKept(t *testing.T) {
	const height = 5
	property.Check(t, func(t *rapid.T) {
		got, want := vt10x.New(vt10x.WithSize(10, 100)), vt10x.New(vt10x.WithSize(10, 100))
		for _, screen := range []vt10x.Terminal{got, want} {
			_, _ = screen.Write([]byte("\x1b[20h")) // a line feed returns the carriage too, as the kernel arranges
		}
		live, rows := terminal.Live{Out: got}, rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "bb"}), 0, 2*height)
		for range 4 {
			top := got.Cursor().Y
			for _, shown := range rapid.SliceOfN(rows, 0, 3).Draw(t, "shown") {
				if live.Show(shown, height); got.Cursor().Y-top >= height {
					t.Fatalf("%q would scroll out of reach", shown)
				}
			}
			kept := rows.Draw(t, "kept")
			live.Keep(kept)
			for _, row := range kept {
				_, _ = want.Write([]byte(row + "\n"))
			}
		}
		if got.String() != want.String() {
			t.Fatalf("the screen is\n%s\nwant\n%s", strings.TrimSpace(got.String()), strings.TrimSpace(want.String()))
		}
	})
}
