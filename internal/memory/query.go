package memory

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// What lies past these limits of a query is ignored.
const (
	maxQueryBytes = 2000
	maxTerms      = 96
	maxMentions   = 64
)

// How much a kind of term counts.
const (
	whole = 1.0
	hint  = 0.3 // a word's start, two words side by side, or one character
)

// prefixLetters is the start of a word that finds its relatives, also in the languages that the stemmer does not know.
const prefixLetters = 5

// A term is one thing to look up. Its match is an FTS5 expression, which is safe
// because it quotes only words, and a word holds no ASCII but letters and digits.
type term struct {
	match  string
	weight float64
}

// A query is a question parsed into terms and times.
type query struct {
	terms []term
	when  []mention
}

// parseQuery reads a question. HasNotes reports whether any note dates from a period.
func parseQuery(text string, now time.Time, hasNotes func(period) bool) (q query) {
	all, p := slices.Collect(words(text)), phraseOf(text)
	var sought []word
	dated := false
	for i := 0; i < len(all); {
		found, length, relative := p[i:].mentions(now)
		length = max(length, 1)
		q.when = append(q.when, found[:min(len(found), maxMentions-len(q.when))]...)
		answered := slices.ContainsFunc(found, func(m mention) bool { return hasNotes(m.period) })
		if !relative || !answered {
			sought = append(sought, all[i:i+length]...)
		}
		i, dated = i+length, dated || answered
	}
	isFiller := func(w word) bool { return listed(stopWords, w.text) || dated && listed(diaryWords, w.text) }
	if !dated && !slices.ContainsFunc(sought, func(w word) bool { return !isFiller(w) }) {
		isFiller = func(word) bool { return false } // "The Who"
	}
	q.addWords(sought, isFiller)
	// If there are too many, hints go first.
	slices.SortStableFunc(q.terms, func(a, b term) int { return int(10 * (b.weight - a.weight)) })
	q.terms = q.terms[:min(len(q.terms), maxTerms)]
	return q
}

func (q *query) addWords(sought []word, isFiller func(word) bool) {
	previous := ""
	for _, w := range sought {
		switch {
		case w.unspaced:
			q.addUnspaced(characters(w.text))
			previous = ""
		case isFiller(w):
			previous = ""
		default:
			q.add(forms(w.text), whole)
			if letters := []rune(w.text); len(letters) >= prefixLetters && !strings.ContainsFunc(w.text, unicode.IsDigit) {
				q.add(quote(string(letters[:prefixLetters]))+"*", hint)
			}
			if previous != "" {
				q.add(quote(previous+" "+w.text), hint)
			}
			previous = w.text
		}
	}
}

// addUnspaced looks for each pair of characters, and for those that may be a word alone.
func (q *query) addUnspaced(chars []string) {
	if len(chars) == 1 {
		q.add(quote(chars[0]), whole)
		return
	}
	isHan := func(i int) bool { return i >= 0 && i < len(chars) && inScript(chars[i], unicode.Han) }
	for i, char := range chars {
		switch {
		case inScript(char, unicode.So), isHan(i) && !isHan(i-1) && !isHan(i+1),
			i == 0 && listed(koreanParticles, strings.Join(chars[1:], "")):
			q.add(quote(char), whole)
		case isHan(i) && len(chars) > 2:
			q.add(quote(char), hint)
		}
		switch {
		case i == 0:
		case inScript(char, unicode.Hiragana) || inScript(chars[i-1], unicode.Hiragana): // Hiragana is mostly grammar.
			q.add(quote(chars[i-1]+char), hint)
		default:
			q.add(quote(chars[i-1]+char), whole)
		}
	}
}

func (q *query) add(match string, weight float64) {
	if !slices.ContainsFunc(q.terms, func(t term) bool { return t.match == match }) {
		q.terms = append(q.terms, term{match, weight})
	}
}

func quote(words string) string { return `"` + words + `"` }

// forms matches a word in the forms that stemming cannot bring together.
func forms(text string) string {
	for family := range strings.FieldsSeq(irregular) {
		if strings.Contains(family, text) && slices.Contains(strings.Split(family, "/"), text) {
			return quote(strings.ReplaceAll(family, "/", `" OR "`))
		}
	}
	return quote(text)
}

func listed(list, text string) bool { return strings.Contains(list, " "+text+" ") }

const (
	// stopWords make a sentence a question, and do not say what it is about.
	stopWords = " a about after all also am an and any anything are as at be because been before being both but by can could d did do" +
		" does doing during for from had has have having he her hers him his how i if in into is it its ll m me my of on or our" +
		" ours re s she should so some such t than that the their them then there these they this those to too us ve was we were" +
		" what when where which while who whom whose why will with would you your "
	// diaryWords ask for whatever a day holds.
	diaryWords = " discuss discussed happen happened note notes talk talked "

	koreanParticles = " 은 는 이 가 을 를 에 의 도 로 와 과 에서 에게 으로 부터 까지 "

	irregular = "become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught " +
		"child/children choose/chose/chosen come/came draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten " +
		"fall/fell/fallen feel/felt find/found fly/flew/flown foot/feet forget/forgot/forgotten get/got/gotten give/gave/given " +
		"go/went/gone/goes grow/grew/grown hear/heard hold/held keep/kept know/knew/known leave/left lend/lent lose/lost " +
		"make/made man/men meet/met pay/paid person/people ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent " +
		"sing/sang/sung sleep/slept speak/spoke/spoken spend/spent steal/stole/stolen swim/swam take/took/taken teach/taught " +
		"tell/told think/thought throw/threw/thrown tooth/teeth wake/woke/woken wear/wore/worn win/won woman/women write/wrote/written"
)
