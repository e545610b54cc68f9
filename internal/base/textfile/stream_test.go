package textfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

var savedForms = []string{
	"", "a", "a\n", "a\r\nb\r\n", "a\rb", "\r\r\n\n\r", "\uFEFF", "\uFEFFa\r\n", "caf\xe9\n", "a\x00b",
	"\xff\xfe", "\xff\xfea\x00\r\x00\n\x00b\x00", "\xfe\xff\x00a\x00\n", strings.Repeat("ab\r\n", 3000) + "c",
}

func FuzzNewReaderAgreesWithDecode(f *testing.F) {
	for _, saved := range savedForms {
		f.Add([]byte(saved))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		want, wantErr := Decode(saved)
		for _, source := range []io.Reader{bytes.NewReader(saved), iotest.OneByteReader(bytes.NewReader(saved))} {
			got, err := io.ReadAll(NewReader(source))
			if !errors.Is(err, wantErr) {
				t.Fatalf("got the error %v, want %v", err, wantErr)
			}
			sound := func(text string) string { return strings.ReplaceAll(text, "\uFFFD", "") }
			if err == nil && (sound(string(got)) != sound(want.Content) || want.BadLine == 0 && string(got) != want.Content) {
				t.Fatalf("got %q, want %q", got, want.Content)
			}
		}
	})
}

func TestAddition(t *testing.T) {
	long := strings.Repeat("x", 3*sampleBytes)
	for saved, want := range map[string]string{
		"":                     "é\n",
		"\uFEFF":               "é\n",
		"a\n":                  "é\n",
		"a":                    "\né\n",
		"a\r\nb":               "\r\né\r\n",
		"a\r":                  "é\r",
		"caf\xe9\n":            "é\n",
		"\xff\xfea\x00":        "\n\x00\xe9\x00\n\x00",
		"\xfe\xff\x00\r\x00\n": "\x00\xe9\x00\r\x00\n",
		"a\r\n" + long:         "\r\né\r\n",
		long + "\r\n":          "é\r\n",
	} {
		data, added, err := Addition(strings.NewReader(saved), int64(len(saved)), "é\n")
		if string(data) != want || err != nil {
			t.Errorf("after %.20q: got %q, %v, want %q", saved, data, err, want)
		}
		before, _ := Decode([]byte(saved))
		if after, _ := Decode([]byte(saved + want)); after.Content != before.Content+added {
			t.Errorf("after %.20q: %q is not what the file gains", saved, added)
		}
	}
}
