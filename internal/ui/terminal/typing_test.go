package terminal

import (
	"slices"
	"testing"
)

var typings = []struct {
	keys  string
	lines []string
	left  string
}{
	{"one\r\rtwo\nthr", []string{"one", "two"}, "thr"},
	{"cafè\x7fé au lait\x17\r", []string{"café au"}, ""},
	{"no\x15yes\x1b[D\x1bOA\x1b!\x1b\rmore\r", []string{"yes!\nmore"}, ""},
	{"\x1b[200~a\rb\x7f\x04\x1b[201~\r", []string{"a\nb"}, ""},
	{"a\x04\x7f\x7f\x04", []string{"/exit"}, ""},
}

func TestTyping(t *testing.T) {
	for _, c := range typings {
		var typing Typing
		if lines := typing.press([]byte(c.keys)); !slices.Equal(lines, c.lines) || typing.Text() != c.left {
			t.Errorf("%q gave %q, and left %q", c.keys, lines, typing.Text())
		}
	}
}

func FuzzTypingIsTheSameHoweverItIsSplit(f *testing.F) {
	for _, c := range typings {
		f.Add([]byte(c.keys))
	}
	f.Fuzz(func(t *testing.T, keys []byte) {
		var whole, split Typing
		var lines []string
		for key := range slices.Chunk(keys, 1) {
			lines = append(lines, split.press(key)...)
		}
		if want := whole.press(keys); !slices.Equal(lines, want) || split.Text() != whole.Text() {
			t.Errorf("key by key %q, at once %q", lines, want)
		}
	})
}
