package markup

import (
	"regexp"
	"strings"
	"sync"
)

// An Autolinker is the [Syntax] of a service that makes a link of anything that looks like a domain. A file's name such as
// README.md would lead to a stranger's site there, so [Render] sets it as code.
type Autolinker interface {
	Syntax
	LinksDomains()
}

// domainExtensions are the extensions of files that are also top-level domains, and in a reply more often mean a file.
const domainExtensions = "md|MD|py|sh|rs|pl|pm|ps|so|cc|mm|ml|mk|tf|sv|sc|gd|nf|cr|am|ac|java|zip|mov|cab|pub|map|work|target|properties"

// fileName matches a name or a path with such an extension. In scripts without spaces, a name ends where the script changes.
var fileName = sync.OnceValue(func() *regexp.Regexp {
	const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}`
	const spaced = `[^\PL` + unspaced + `]|[\d_./~+-]`
	return regexp.MustCompile(`(?:(?:` + spaced + `)+|[` + unspaced + `]+)\.(?:` + domainExtensions + `)\b`)
})

// prose renders a run of text as the parts of a paragraph.
func (r renderer) prose(text string) (parts []string) {
	if _, links := r.Syntax.(Autolinker); !links || r.inLink || !strings.Contains(text, ".") {
		return []string{r.Text(text, r.inLink)}
	}
	done, offset := 0, 0
	for word := range strings.FieldsSeq(text) {
		offset += strings.Index(text[offset:], word)
		for _, name := range fileNamesIn(word) {
			start, end := offset+name[0], offset+name[1]
			parts = append(parts, r.Text(text[done:start], false), r.Code(text[start:end]))
			done = end
		}
		offset += len(word)
	}
	return append(parts, r.Text(text[done:], false))
}

// fileNamesIn returns the start and end of each file's name in a word, which has none if it is a web or mail address.
func fileNamesIn(word string) (names [][]int) {
	inner := strings.TrimRight(word, ".")
	if !strings.Contains(inner, ".") || strings.Contains(word, "://") || strings.Contains(word, "www.") || strings.Contains(word, "@") {
		return nil
	}
	for _, span := range fileName().FindAllStringIndex(word, -1) {
		first, _, isPath := strings.Cut(word[span[0]:span[1]], "/")
		startsWithHost := isPath && strings.Contains(strings.TrimLeft(first, "."), ".")
		if !startsWithHost && !continuesAddress(word[span[1]:]) {
			names = append(names, span)
		}
	}
	return names
}

// continuesAddress reports whether the text after a name makes it the start of something longer, as in docs.rs/serde.
func continuesAddress(rest string) bool {
	return len(rest) > 1 && strings.ContainsAny(rest[:1], "/.-") && isASCIIWord(rune(rest[1]))
}
