package attach

import (
	"slices"
	"strings"
	"testing"
)

const withFiles = `Look at [these].
[file: /a/d0123abcd/one (1).png (2 KB)]
[That picture cannot be shown: it is damaged]
[voice note: C:\a\o0123abcd\two.ogg (3 s, 9 KB)]
[Machine transcript:] Buy [more] milk
[file: /a/d4567abcd/three.txt (0 bytes)]
[Attachments are read-only, and go after 30 days.]`

func TestSplitKeepsWhatWasSaidOfAFileOutOfTheWords(t *testing.T) {
	text, files := Split(withFiles)
	want := []Described{
		{Ref: "d0123abcd/one (1).png", Note: "That picture cannot be shown: it is damaged"},
		{Ref: "o0123abcd/two.ogg", Note: "“Buy [more] milk”"},
		{Ref: "d4567abcd/three.txt"},
	}
	if text != "Look at [these]." || !slices.Equal(files, want) {
		t.Errorf("it is split into %q and %q", text, files)
	}
}

func FuzzSplit(f *testing.F) {
	for _, message := range []string{withFiles, "[a]\n[Attachments are read-only", "[file: ../x (1)]", "[file: d0123abcd/.. (1)]", ""} {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		text, files := Split(message)
		if len(files) == 0 && text != message {
			t.Errorf("%q has no file, and becomes %q", message, text)
		}
		for _, file := range files {
			if parts := strings.Split(file.Ref, "/"); len(parts) != 2 || slices.Contains(parts, "..") {
				t.Errorf("%q names the file %q", message, file.Ref)
			}
		}
	})
}
