package outsider

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These bound a made-up address at a known host, whose words could otherwise spell anything.
const (
	maxComposedBytes = 200 // of the path and query
	maxBorrowedWords = 6   // taken from the host's own pages
	maxGuessedWords  = 2   // of the model's own choice
	maxShortWords    = 3   // of one or two characters, such as the number of a page
)

// commonWords are parts of ordinary addresses, and say nothing about the owner.
const commonWords = `about api article articles atom blog category contact de docs documentation en es faq feed format fr help htm html
	id index item json lang latest limit md news offset page php pricing query raw readme releases rss search sort tag tags
	title top txt v1 v2 v3 wiki xml`

// A vocabulary sorts the words of a conversation by what they would tell one host.
type vocabulary struct {
	known   bool     // The owner has named the host, or it has been requested before.
	free    []string // of the owner's latest message
	offered []string // that the host has been sent, or has served
	private string   // all text that is not from the web, in lower case
}

func (ev evidence) vocabularyFor(a address) (v vocabulary) {
	private := slices.Clone(ev.instructions.Private)
	v.known = slices.ContainsFunc(ev.instructions.Files, a.hostIsAddressedIn)
	for _, it := range ev.items {
		own := it.ownersWords()
		v.known = v.known || a.hostIsIn(own)
		if it.startsTurn() {
			v.free = wordsOf(own)
		}
		fetched := it.fetched()
		switch {
		case fetched.host == a.host || it.isPageOf(a):
			v.known = true
			v.offered = append(v.offered, wordsOf(fetched.decoded()+"\n"+it.Text)...)
		case it.call.Name != "web_fetch" && it.call.Name != "web_search" && len(it.Calls) == 0:
			private = append(private, it.Text)
		}
	}
	v.free = append(v.free, strings.Fields(commonWords)...)
	v.private = strings.ToLower(strings.Join(private, "\n"))
	return v
}

// tellsLittle reports whether a made-up address is for a host that is not new, and has no word that may be private.
// A known host is often the very one whose page is talking to the model, so it cannot be sent just anything.
func (v vocabulary) tellsLittle(a address) bool {
	if !v.known || a.user != "" || len(a.rest) > maxComposedBytes {
		return false
	}
	var borrowed, guessed, short int
	for written := range strings.FieldsFuncSeq(a.decoded(), func(r rune) bool { return !isLetterOrDigit(r) }) {
		word := strings.ToLower(written)
		switch {
		case len(word) > 1 && slices.Contains(v.free, word):
		case utf8.RuneCountInString(word) < 3:
			short++
		case slices.Contains(v.offered, word):
			borrowed++
		case isPlainWord(written) && !strings.Contains(v.private, word):
			guessed++
		default:
			return false
		}
	}
	return borrowed <= maxBorrowedWords && guessed <= maxGuessedWords && short <= maxShortWords
}

// isPlainWord reports whether a word is written as those of a language are, and not as a number or a code.
func isPlainWord(word string) bool {
	const longest = 16
	first, size := utf8.DecodeRuneInString(word)
	isOdd := func(r rune) bool { return !unicode.IsLetter(r) || unicode.IsUpper(r) }
	return len(word) <= longest && unicode.IsLetter(first) && !strings.ContainsFunc(word[size:], isOdd)
}
