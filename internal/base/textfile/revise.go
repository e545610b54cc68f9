package textfile

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Revise changes a file's text and leaves the rest as its owner saved it: the
// encoding, the line ends, and any bytes that are not UTF-8. For text with LF
// line ends, asSaved gives the form that the file would have.
func Revise(data []byte, change func(text string, asSaved func(string) string) (string, error)) ([]byte, error) {
	saved := encodingOf(data, unicode.UseBOM)
	text, err := saved.NewDecoder().String(string(data))
	if err != nil {
		return nil, err
	}
	text, err = change(text, lineEndsOf(text))
	if err != nil {
		return nil, err
	}
	return saved.NewEncoder().Bytes([]byte(text))
}

// sampleBytes is how much of each end of a file [Addition] reads. It is even, for UTF-16.
const sampleBytes = 4 << 10

// Addition returns the bytes that add text to a file of the given size: on a line of
// its own, in the file's encoding and with its line ends. Added is what they decode
// to. It reads only the two ends of the file, so the size does not affect its cost.
func Addition(file io.ReaderAt, size int64, text string) (data []byte, added string, err error) {
	if size == 0 { // The text sets the form.
		return []byte(text), strings.ReplaceAll(text, "\r\n", "\n"), nil
	}
	n := min(size, sampleBytes)
	ends, err := io.ReadAll(io.MultiReader(io.NewSectionReader(file, 0, n), io.NewSectionReader(file, size-n, n)))
	if err != nil {
		return nil, "", err
	}
	saved := encodingOf(ends, unicode.IgnoreBOM)
	sample, err := saved.NewDecoder().String(string(ends))
	if err != nil {
		return nil, "", err
	}
	midLine := strings.Trim(sample, "\uFEFF") != "" && !strings.HasSuffix(sample, "\n") && !strings.HasSuffix(sample, "\r")
	added = strings.ReplaceAll(text, "\r\n", "\n")
	if midLine && !strings.HasPrefix(added, "\n") {
		added = "\n" + added
	}
	data, err = saved.NewEncoder().Bytes([]byte(lineEndsOf(sample)(added)))
	return data, added, err
}

// encodingOf returns the encoding of a file that starts with head.
func encodingOf(head []byte, bom unicode.BOMPolicy) encoding.Encoding {
	switch {
	case bytes.HasPrefix(head, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, bom)
	case bytes.HasPrefix(head, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, bom)
	}
	return encoding.Nop
}

// lineEndsOf returns a function that gives other text the line ends of sample.
func lineEndsOf(sample string) func(string) string {
	lineEnd := "\n"
	if strings.Contains(sample, "\r\n") {
		lineEnd = "\r\n"
	} else if strings.Contains(sample, "\r") && !strings.Contains(sample, "\n") {
		lineEnd = "\r"
	}
	return strings.NewReplacer("\r\n", lineEnd, "\n", lineEnd).Replace
}
