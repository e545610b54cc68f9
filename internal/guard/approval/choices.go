package approval

import (
	"slices"
	"strings"
	"unicode"
)

// Choices returns the answers that are to be offered for a request, the narrowest yes first and the no last.
func (r Request) Choices() []Answer {
	if r.CanLast() {
		return []Answer{AllowOnce, AllowConversation, AllowAlways, Refuse}
	}
	return []Answer{AllowOnce, Refuse}
}

// String returns the answer as /approve takes it.
func (a Answer) String() string {
	switch a {
	case AllowOnce:
		return "allow-once"
	case AllowConversation:
		return "allow-conversation"
	case AllowAlways:
		return "allow-always"
	default:
		return "deny"
	}
}

// The ways to write each answer, between commas, in the form that [normalize] gives. A word that means yes
// in one common language and no in another is left out of the yeses.
const (
	yesWords = "y,yes,yeah,yep,yup,ok,okay,sure,allow,allow it,approve,approved,go ahead,do it,yes go ahead,yes do it,ok go ahead," +
		"ja,oui,daccord,sí,si,sì,vale,claro,sim,zgoda,ano,evet,kyllä,igen,да,так,ναι,نعم,כן,हाँ,हां,haan," +
		"是,是的,好,好的,可以,允许,同意,はい,네,예,vâng,ใช่,iya,👍,👌,✅,+1,thumbsup,sticker 👍"
	onceWords         = "once,allow once,yes once,just once,only once,this once,this run,this run only"
	conversationWords = "conversation,this conversation,allow conversation,every run"
	alwaysWords       = "always,allow always,always allow,yes always,immer,toujours,siempre,sempre,altijd,alltid,zawsze," +
		"всегда,завжди,her zaman,دائما,תמיד,हमेशा,总是,始终,常に,항상,selalu"
	noWords = "n,no,nope,nah,deny,refuse,dont,do not,never,no thanks,no thank you,nein,non,não,nao,nee,nej,nei,nie,ne," +
		"hayır,ei,nem,нет,ні,όχι,لا,לא,नहीं,nahi,不,不要,不行,否,拒绝,いいえ,아니요,아니,không,ไม่,tidak,👎,❌,thumbsdown,sticker 👎"
)

// longestAnswer, in bytes, spares an ordinary message the search.
const longestAnswer = 64

// ParseAnswer reads a message that is an answer and nothing more. A bare yes is the answer that the caller gives for it.
func ParseAnswer(text string, yes Answer) (answer Answer, isAnswer bool) {
	if len(text) > longestAnswer || strings.ContainsAny(text, "?？¿؟/") {
		return Refuse, false
	}
	if strings.TrimSpace(text) == ":-1:" { // This thumbs-down would lose its sign below.
		return Refuse, true
	}
	text = normalize(text)
	for _, form := range []struct {
		words  string
		answer Answer
	}{{yesWords, yes}, {onceWords, AllowOnce}, {conversationWords, AllowConversation}, {alwaysWords, AllowAlways}, {noWords, Refuse}} {
		if slices.Contains(strings.Split(form.words, ","), text) {
			return form.answer, true
		}
	}
	return Refuse, false
}

// normalize returns a text in lower case, without punctuation, skin tones, "please" and repeats of a word.
func normalize(text string) string {
	text, _, _ = strings.Cut(strings.ToLower(text), "::skin-tone-")
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\'' || r == '’' || r == '\ufe0f' || r >= 0x1F3FB && r <= 0x1F3FF:
			return -1
		case unicode.IsPunct(r):
			return ' '
		}
		return r
	}, text)
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return word == "please" })
	if len(words) == 2 && words[1] == "👍" && words[0] != "sticker" {
		words = words[:1]
	}
	return strings.Join(slices.Compact(words), " ")
}
