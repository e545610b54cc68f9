package textfile_test

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/chela-agent/chela/internal/base/textfile"
)

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	const clean = "# Olá 😀\n\nText\n"
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		saved := strings.ReplaceAll(clean, "\n", lineEnd)
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(saved)
		for _, data := range []string{saved, "\uFEFF" + saved, little, big} {
			if got, err := textfile.Decode([]byte(data)); err != nil || got != (textfile.Text{Content: clean}) {
				t.Errorf("Decode(%q) = %+v, %v", data, got, err)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("ok\r\nM\xe1laga"))
	f.Add([]byte("\xff\xfea\x00\x00\xd8"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := textfile.Decode(data)
		if err != nil && !errors.Is(err, textfile.ErrNotText) {
			t.Fatal(err)
		}
		if !utf8.ValidString(text.Content) || strings.ContainsAny(text.Content, "\r\x00") {
			t.Fatalf("not clean: %q", text.Content)
		}
		if text.BadLine > 0 && !strings.Contains(strings.Split(text.Content, "\n")[text.BadLine-1], "\uFFFD") {
			t.Fatalf("line %d of %q lost nothing", text.BadLine, text.Content)
		}
	})
}
