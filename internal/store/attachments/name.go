package attachments

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	maxStemBytes      = 100
	maxExtensionBytes = 12
)

// SafeName turns any text into a file name that every system takes, and that needs no quotes in a shell.
// It keeps the letters and digits of all scripts, and the extension.
func SafeName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(".-_", r)
	})
	name = strings.Join(words, "_")
	extension := path.Ext(name)
	if len(extension) > maxExtensionBytes || extension == "." {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	stem = strings.ToValidUTF8(stem[:min(len(stem), maxStemBytes)], "")
	stem = cmp.Or(strings.Trim(stem, ".-_"), "file")
	if isDevice(stem) {
		stem = "file_" + stem
	}
	return stem + extension
}

// isDevice reports whether Windows takes a name for a device's, whatever its extension.
func isDevice(stem string) bool {
	stem, _, _ = strings.Cut(strings.ToUpper(stem), ".")
	isPort := len(stem) == 4 && (strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT")) && unicode.IsDigit(rune(stem[3]))
	return isPort || slices.Contains([]string{"CON", "PRN", "AUX", "NUL"}, stem)
}
