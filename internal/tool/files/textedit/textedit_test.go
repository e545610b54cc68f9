package textedit

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
)

func edit(text, old, wanted string) (string, error) {
	withNewlines := func(s string) string {
		if strings.Contains(text, "\r\n") {
			return strings.ReplaceAll(s, "\n", "\r\n")
		}
		return s
	}
	changes, err := Edit{Old: old, New: wanted}.Locate(text, withNewlines)
	if err != nil {
		return "", err
	}
	return Apply(text, changes)
}

func TestInexactEdits(t *testing.T) {
	for _, c := range []struct{ name, text, old, wanted, want string }{
		{"trailing spaces stay", "a  \nb \nc\n", "a\nb\nc", "a\nx\nB\nc", "a  \nx \nB\nc\n"},
		{"trailing spaces of a kept line", "a  \nb\n", "a\nb", "a\nx\nb", "a  \nx\nb\n"},
		{"trailing spaces that are meant to go", "a   \nb\n", "a \nb", "a\nb", "a\nb\n"},
		{"spaces for a tab", "if a {\n\tb()\n}\n", "    b()", "    if c {\n        d()\n    }", "if a {\n\tif c {\n\t\td()\n\t}\n}\n"},
		{"two spaces for a tab", "a:\n\tb\n\t\tc\n", "  b\n    c", "  b\n    c\n      d", "a:\n\tb\n\t\tc\n\t\t\td\n"},
		{"a tab for spaces", "a:\n    b\n", "a:\n\tb", "a:\n\tb\n\t\tc", "a:\n    b\n        c\n"},
		{"all dedented", "    if x:\n        y\n", "if x:\n    y\n", "w\nif x:\n    y\nz\n", "    w\n    if x:\n        y\n    z\n"},
		{"a line moves in", "\ta\n\tb\n", "    a\n    b", "    a\n        b", "\ta\n\t\tb\n"},
		{"a tab within a line", "x\ta\t1\n", "a 1", "a 2", "x\ta\t2\n"},
		{"typography stays", "It’s “one” — or so… ok\u00a0then\n", `It's "one" - or so... ok then`, `It's "two" - or so... ok now`,
			"It’s “two” — or so… ok\u00a0now\n"},
		{"typography is meant", "“a” ‘b’\n", `"a" 'b'`, `«a» 'b'`, "«a» ‘b’\n"},
		{"line ends", "a \r\nb\r\nc\n", "a\nb\nc\n", "a\nx\nb\nc\n", "a \r\nx\r\nb\r\nc\n"},
		{"no last line end", "a\nb", "b\n", "c\n", "a\nc"},
		{"a blank line with blanks", "a\n  \nb\n", "a\n\nb", "a\n\nc", "a\n  \nc\n"},
		{"lines go", "a\n\tb \nc\n", "  b\n", "", "a\nc\n"},
		{"exact comes first", "a  b\na b\n", "a b", "c", "a  b\nc\n"},
		{"two places", "a \nb\na  \nb\n", "a\nb", "c", "error: several places"},
		{"other words", "a b\n", "a  c", "d", "error: not found"},
		{"part of a word", "cab  d\n", "ab d", "x", "error: not found"},
		{"a space is missing", "a b\n", "ab", "x", "error: not found"},
		{"only blanks", "a\n", "\t", "x", "error: not found"},
		{"unclear depth", "a\n\tb\n\t\tc\n", "a\n  b\n  c", "a\n  b\n  c\n  d", "error: with that indentation"},
	} {
		got, err := edit(c.text, c.old, c.wanted)
		cause, fails := strings.CutPrefix(c.want, "error: ")
		if fails != (err != nil) || fails && !strings.Contains(err.Error(), cause) || !fails && got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

// However the model flattens what it copies, changing one word changes only that word.
func TestNothingElseChanges(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", "b", " ", "  ", "\t", "\n", "\n", "’", "“", "—", "\u00a0", "字"})
	flatten := strings.NewReplacer("\t", "    ", " \n", "\n", "’", "'", "“", `"`, "—", "-", "\u00a0", " ").Replace
	property.Check(t, func(t *rapid.T) {
		some := func() string { return strings.Join(rapid.SliceOfN(parts, 0, 10).Draw(t, "parts"), "") }
		before, after := some()+"(", ")"+some()
		text := "start\n" + before + "old" + after + "\nend\n"
		got, err := edit(text, flatten(before+"old"+after), flatten(before+"new"+after))
		if want := strings.Replace(text, "old", "new", 1); err != nil || got != want {
			t.Fatalf("%q gave %q and %v", text, got, err)
		}
	})
}

func TestNearest(t *testing.T) {
	const text = "# Plants\n\n- fern: weekly\n- cactus: monthly\n- basil: daily\n\n# Pets\n"
	if first, lines := Nearest(text, "- cactus: yearly\n- basil: daily"); first != 3 || lines != "- fern: weekly\n- cactus: monthly\n- basil: daily" {
		t.Errorf("got line %d: %q", first, lines)
	}
	if _, lines := Nearest(text, "something else"); lines != "" {
		t.Errorf("got %q for text that is like nothing", lines)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add("a \r\n\tb’\n", "a\n  b'", "c\n  d")
	f.Fuzz(func(t *testing.T, text, old, wanted string) {
		if old == "" || strings.Contains(old, "\r") {
			return
		}
		_, _ = edit(text, old, wanted)
		Nearest(text, old)
		if got, err := edit(text, old, old); err == nil && got != text && !strings.Contains(text, "\r") {
			t.Fatalf("replacing %q by itself made %q of %q", old, got, text)
		}
	})
}
