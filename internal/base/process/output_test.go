package process

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
)

var terminalText = map[string]string{
	"plain\ttext é\n": "plain\ttext é\n",
	"\x1b[1;31mred\x1b[0m \x1b[?25l\x1b(Bon\x1b7": "red on",
	"\x1b]0;title\atext":                          "text",
	"\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\":    "link",
	"\x1b]unclosed\nnext":                         "\nnext",
	"\x1b[1\nnext\x1bé":                           "\nnexté",
	"a\n 10%\r 50%\r\x1b[Kdone\r\nb\r\n100%\r":    "a\ndone\nb\n100%",
	"wait |\b/\bok\n\bN\bNAME":                    "wait ok\nNAME",
	"caf\xe9 \x00\a\u009b.\xe2\x82":               "caf\ufffd .\ufffd\ufffd",
}

func TestPlain(t *testing.T) {
	for raw, want := range terminalText {
		if got, _ := plain(raw, true); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func FuzzPlain(f *testing.F) {
	for raw := range terminalText {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		text, used := plain(raw, true)
		control := strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
		if used != len(raw) || !utf8.ValidString(text) || control || strings.Count(text, "\n") != strings.Count(raw, "\n") {
			t.Errorf("got %q from %d bytes", text, used)
		}
	})
}

func TestPollsAddUpWhereverOutputIsSplit(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "🦀", "\r\n", "\x1b[31m", "\x1b]0;t\x1b\\", "\xff"})
	property.Check(t, func(t *rapid.T) {
		var o output
		var polled strings.Builder
		for raw := strings.Join(rapid.SliceOf(pieces).Draw(t, "raw"), ""); raw != ""; {
			n := rapid.IntRange(1, len(raw)).Draw(t, "n")
			fmt.Fprint(&o, raw[:n])
			polled.WriteString(o.poll(false).String())
			raw = raw[n:]
		}
		if got, want := polled.String()+o.poll(true).String(), o.log(true).String(); got != want {
			t.Fatalf("polls gave %q, the log %q", got, want)
		}
	})
}

func TestLongOutputKeepsStartAndEnd(t *testing.T) {
	var o output
	for range 1000 {
		fmt.Fprint(&o, strings.Repeat("€", 1000))
	}
	fmt.Fprint(&o, "!")
	head, tail := strings.Repeat("€", headBytes/3), strings.Repeat("€", tailBytes/3-1)+"!"
	want := fmt.Sprintf("%s\n[%d bytes of output dropped]\n%s", head, 3_000_001-len(head)-len(tail), tail)
	if o.poll(false).String() != want || o.log(false).String() != want {
		t.Error("the text is not the start, the count and the end")
	}
	fmt.Fprint(&o, "12345", strings.Repeat("x", tailBytes))
	if got := strings.TrimRight(o.poll(true).String(), "x"); got != "[5 bytes of output dropped]\n" {
		t.Errorf("the next poll begins %q", got)
	}
	if held := cap(o.head) + cap(o.tail); held > 1<<20 {
		t.Errorf("%d bytes are held", held)
	}
}
