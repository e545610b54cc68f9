package textfile

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const byteOrderMark = "\uFEFF"

// Replace returns a file with a new text, which has LF line ends. The file keeps its encoding and any byte-order
// mark, and each line that stays keeps its own line end, also where the file mixes them.
func Replace(data []byte, text string) ([]byte, error) {
	return Revise(data, func(saved string, asSaved func(string) string) (string, error) {
		mark := ""
		if strings.HasPrefix(saved, byteOrderMark) {
			mark, saved = byteOrderMark, saved[len(byteOrderMark):]
		}
		patched := patchLines(saved, text, asSaved)
		if withLF(patched) != text { // A lone CR has come to stand before an LF, and the two would read as one line end.
			patched = asSaved(text)
		}
		return mark + patched, nil
	})
}

func withLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// patchLines changes only those lines of saved that differ from text in more than their ends.
func patchLines(saved, text string, asSaved func(string) string) string {
	var out strings.Builder
	done := 0 // This counts the bytes that have been taken from saved, with each line end as one.
	take := func(until int) string {
		n := 0
		for ; done < until; done++ {
			if strings.HasPrefix(saved[n:], "\r\n") {
				n++
			}
			n++
		}
		taken := saved[:n]
		saved = saved[n:]
		return taken
	}
	for _, edit := range udiff.Lines(withLF(saved), text) {
		out.WriteString(take(edit.Start) + asSaved(edit.New))
		take(edit.End)
	}
	return out.String() + saved
}
