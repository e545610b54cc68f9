package textfile_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestReplaceKeepsTheFilesForm(t *testing.T) {
	for name, c := range map[string]struct{ saved, text, want string }{
		"CRLF":         {"a\r\nb\r\n", "a\nnew\nb\n", "a\r\nnew\r\nb\r\n"},
		"CR":           {"a\rb\r", "a\nB\n", "a\rB\r"},
		"mixed":        {"a\r\nb\nc\nd\r\n", "A\nb\nc\nd\n", "A\r\nb\nc\nd\r\n"},
		"a mark":       {"\uFEFFa\n", "b\n", "\uFEFFb\n"},
		"UTF-16":       {"\xff\xfea\x00\r\x00\n\x00", "é\n", "\xff\xfe\xe9\x00\r\x00\n\x00"},
		"UTF-16, big":  {"\xfe\xff\x00a", "b", "\xfe\xff\x00b"},
		"no last end":  {"a\r\nb", "a\nb\nc", "a\r\nb\r\nc"},
		"Latin-1":      {"caf\xe9\r\nb\r\n", "caf\uFFFD\nB\n", "caf\xe9\r\nB\r\n"},
		"typed again":  {"caf\xe9\nna\xefve\n", "café\nna\uFFFDve\n", "café\nna\xefve\n"},
		"CR before LF": {"a\rb\n", "a\n\nb\n", "a\n\nb\n"},
	} {
		if got, err := textfile.Replace([]byte(c.saved), c.text); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, want %q: %v", name, got, c.want, err)
		}
	}
}

func TestReplaceRefusesWhatWouldLoseText(t *testing.T) {
	for name, c := range map[string]struct{ saved, text, want string }{
		"a NUL":                 {"a\n", "a\x00\n", "NUL"},
		"a line of Latin-1":     {"caf\xe9\n", "The caf\uFFFD\n", "Type that character again"},
		"the same after a mark": {"\uFEFFcaf\xe9\n", "The caf\uFFFD\n", "Type that character again"},
	} {
		if got, err := textfile.Replace([]byte(c.saved), c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q: %v", name, got, err)
		}
	}
}

func TestAReplacedFileReadsAsTheText(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		draw := func(pieces ...string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(r, "pieces"), "")
		}
		saved, text := []byte(draw("a", "é", "\xe9", "\n", "\r", "\r\n")), draw("a", "é", "\n")
		data, err := textfile.Replace(saved, text)
		if got, _ := textfile.Decode(data); err != nil || got.Content != text {
			r.Fatalf("the file is %q: %v", data, err)
		}
		before, _ := textfile.Decode(saved)
		if same, _ := textfile.Replace(saved, before.Content); string(same) != string(saved) {
			r.Fatalf("with no change, the file became %q", same)
		}
	})
}
