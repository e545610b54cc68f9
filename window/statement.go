package window

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestContext is how much of a sentence is copied on either side of a quotation, in bytes of its key. It bounds text that has no
// stops, such as pasted data or a long message in Thai.
const longestContext = 400

// authorPrefix comes before the name of a message's sender.
const authorPrefix = "from "

// A statement is a text that the user wrote, in sentences. A model's quotation is looked up in it, so that
// only the user's own words, in whole sentences, can become a standing instruction.
type statement struct {
	text      string
	author    string // as in `from "Ana"`, where several people write
	key       string // of the whole text
	sentences []sentence
}

// A sentence is a span of a statement's text, and of its key.
type sentence struct{ start, end, keyStart, keyEnd int }

func newStatement(text, author string) statement {
	s := statement{text: text, author: author}
	var key strings.Builder
	for start := 0; start < len(text); {
		end := start + sentenceLength(text[start:])
		if words := matchKey(text[start:end]); words != "" {
			s.sentences = append(s.sentences, sentence{start, end, key.Len(), key.Len() + len(words)})
			key.WriteString(words)
		}
		start = end
	}
	s.key = key.String()
	return s
}

func statementsOf(texts []string) (said []statement) {
	for _, text := range texts {
		said = append(said, newStatement(text, ""))
	}
	return said
}

// sentenceLength returns the length of the first sentence or line of text. An ASCII stop ends one only
// before a space, since the one in "3.5" does not.
func sentenceLength(text string) int {
	for i, r := range text {
		_, size := utf8.DecodeRuneInString(text[i:])
		next, _ := utf8.DecodeRuneInString(text[i+size:])
		if r == '\n' || unicode.Is(unicode.Sentence_Terminal, r) && (r >= utf8.RuneSelf || unicode.IsSpace(next)) {
			return i + size
		}
	}
	return len(text)
}

// matchKey drops what models change when they quote: case, spacing and punctuation.
func matchKey(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// find returns the sentences that hold a quotation, as the user wrote them: a part of one can mean the
// opposite of the whole. It also reports whether the quotation is all of them. Without a match, text is empty.
func (s statement) find(quotation string) (text string, whole bool) {
	key := matchKey(quotation)
	from := strings.Index(s.key, key)
	if key == "" || from < 0 {
		return "", false
	}
	var first, last sentence
	for _, each := range s.sentences {
		if each.keyStart <= from {
			first = each
		}
		if each.keyStart < from+len(key) {
			last = each
		}
	}
	start, end := s.offset(first, from-longestContext), s.offset(last, from+len(key)+longestContext)
	return s.excerpt(start, end), last.keyEnd-first.keyStart == len(key)
}

// closest returns the sentence that has the largest share of a key's runs of three letters, and that share. It passes
// over one that is more than twice as long, which could have them by chance.
func (s statement) closest(key string) (text string, likeness float64) {
	letters := []rune(key)
	for _, each := range s.sentences {
		words, shared := s.key[each.keyStart:each.keyEnd], 0
		if len(words) > 2*len(key) {
			continue
		}
		for i := range len(letters) - 2 {
			if strings.Contains(words, string(letters[i:i+3])) {
				shared++
			}
		}
		if share := float64(shared) / float64(max(len(letters)-2, 1)); share > likeness {
			text, likeness = s.excerpt(each.start, each.end), share
		}
	}
	return text, likeness
}

// offset returns the place in a sentence's text that corresponds to one in the key, or the nearer end of the sentence.
func (s statement) offset(in sentence, inKey int) int {
	passed := in.keyStart
	for i, r := range s.text[in.start:in.end] {
		if passed >= inKey {
			return in.start + i
		}
		passed += len(matchKey(string(r)))
	}
	return in.end
}

func (s statement) excerpt(start, end int) string {
	text := strings.TrimSpace(s.text[start:end])
	if s.author != "" {
		text += " (" + s.author + ")"
	}
	return text
}

// ownWords returns what the user wrote of an entry, or "".
func (d Draft) ownWords(e Entry) string {
	switch {
	case !e.byUser():
		return ""
	case d.OwnWords != nil:
		return d.OwnWords(e)
	case e.Outside != nil:
		return ""
	}
	return e.Text
}

// foreign reports whether an entry holds the words of someone other than the conversation's user.
func (d Draft) foreign(e Entry) bool {
	return (e.Outside != nil || e.byUser() && e.Text != "") && d.ownWords(e) == ""
}

// statements returns what the user wrote in some entries.
func (d Draft) statements(entries []Entry) (said []statement) {
	for _, e := range entries {
		text, author := d.ownWords(e), ""
		if text == "" {
			continue
		}
		if _, name, named := strings.Cut(e.Sender(), authorPrefix); named {
			author = authorPrefix + name
		}
		said = append(said, newStatement(text, author))
	}
	return said
}
