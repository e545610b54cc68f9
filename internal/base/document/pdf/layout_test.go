package pdf

import (
	"strings"
	"testing"
)

// FuzzLayOut places a numbered word for each five bytes, and checks that the layout loses none.
func FuzzLayOut(f *testing.F) {
	f.Add([]byte("\x00\x00\x09\x09\x00\x40\x00\x09\x09\x00\x00\x0c\x09\x09\x00\x60\x0c\x09\x09\x00" +
		"\x00\x18\x09\x09\x00\x60\x18\x09\x09\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var words []word
		for ; len(data) >= 5 && len(words) < 200; data = data[5:] {
			left := float64(data[0])
			words = append(words, word{
				text: string(rune(0x100 + len(words))), left: left, right: left + float64(data[2]),
				baseline: float64(data[1]), size: 1 + float64(data[3]%32), turns: int(data[4] % 4),
			})
		}
		text := layOut(words)
		for _, w := range words {
			if strings.Count(text, w.text) != 1 {
				t.Fatalf("%v is not there once in %q", w, text)
			}
		}
	})
}
