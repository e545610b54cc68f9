package window

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/tokens"
)

func quote(e Entry) string {
	return strings.TrimSpace("[" + e.Stamp + "] " + e.Text + " " + e.Stub)
}

func (d Draft) userQuotes(entries []Entry) (quotes []string) {
	for _, e := range entries {
		if e.byUser() && !d.foreign(e) {
			e.Text = d.ownWords(e)
			quotes = append(quotes, quote(e))
		}
	}
	return quotes
}

// chooseQuotes returns those that fit in room, in their order. Ones that read
// like a rule, or like the end of one, go in first, and then the newest.
func chooseQuotes(quotes []string, room int) []string {
	order, rank := make([]int, len(quotes)), make([]int, len(quotes))
	for i, text := range quotes {
		order[i], rank[i] = i, ruleStrength(text)*len(quotes)+i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(rank[b], rank[a]) })

	longest, kept := max(room/2, 50), make([]string, len(quotes))
	for _, i := range order {
		text := excerpt(quotes[i], longest)
		if size := tokens.Estimate(text) + 1; size <= room {
			kept[i], room = text, room-size
		}
	}
	return slices.DeleteFunc(kept, func(text string) bool { return text == "" })
}

// How much a text reads like a rule.
const (
	noRule = iota
	weakRule
	strongRule // It has a phrase that seldom means anything else.
)

// These phrases only back up the model, which finds the rules in any language. A space matches the edge of a word.
const (
	weakPhrases   = " remember | prefer | don t | do not | stop | forget "
	strongPhrases = " always | never | from now on | in future | every time | whenever | rule | call me | no longer | any more | anymore |" +
		" ab jetzt | ab sofort | von nun an | immer | niemals | nicht mehr |" +
		" désormais | dorénavant | à partir de maintenant | toujours | jamais |" +
		" a partir de ahora | de ahora en adelante | siempre | nunca | a partir de agora | sempre | d ora in poi | mai più |" +
		" vanaf nu | voortaan | altijd | nooit | od teraz | zawsze | nigdy | bundan sonra | her zaman | asla |" +
		" отныне | с этого момента | всегда | никогда | завжди | ніколи | mulai sekarang | selalu | từ giờ | luôn luôn |" +
		"من الآن|دائما|हमेशा|अब से|以后|以後|今后|今後|从现在|從現在|总是|永远|これからは|いつも|必ず|앞으로|항상|절대"
)

func ruleStrength(text string) int {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark) })
	text = " " + strings.Join(words, " ") + " "
	switch {
	case hasPhrase(text, strongPhrases):
		return strongRule
	case hasPhrase(text, weakPhrases):
		return weakRule
	}
	return noRule
}

func hasPhrase(text, phrases string) bool {
	for phrase := range strings.SplitSeq(phrases, "|") {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

func excerpt(text string, limit int) string {
	if start := tokens.Prefix(text, limit); start != text {
		return start + " […]"
	}
	return text
}
