package oauth

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/base/redact"
)

// statePrefix starts the state of every sign-in. A server gives the state back as it is, so the address at which a sign-in
// ends can be told from any other text, whatever its redirect, and long after it has ended.
const statePrefix = "chela-sign-in-"

// UsualPort and UsualPath make the redirect for a server that takes any. They are OpenClaw's, which a client's document may list.
const (
	UsualPort = 8989
	UsualPath = "/oauth/callback"
	// usualEnd tells an address with that redirect even if it was cut off before its state, which often comes last.
	usualEnd = "127.0.0.1:8989" + UsualPath + "?"
)

// addressPattern matches an address with such a state or redirect, up to the spaces, quotes or brackets around it.
var addressPattern = sync.OnceValue(func() *regexp.Regexp {
	const part = "[^\\s<>()[\\]\"'`]*"
	return regexp.MustCompile(part + "(?:state=" + statePrefix + "|" + regexp.QuoteMeta(usualEnd) + ")" + part)
})

// FindAddress returns the address in a text at which a sign-in ended, or "". Of several it takes the longest, since a link's
// label may be a shortened copy. The link with which a sign-in begins has its state too, but is no answer.
func FindAddress(text string) (address string) {
	if !mayHaveAddress(text) {
		return ""
	}
	for _, found := range addressPattern().FindAllString(text, -1) {
		if len(found) > len(address) && endsSignIn(found) {
			address = found
		}
	}
	return strings.TrimRight(address, ".,;!")
}

// maskAddresses hides every address that [FindAddress] would find.
func maskAddresses(text string) string {
	if !mayHaveAddress(text) {
		return text
	}
	return addressPattern().ReplaceAllStringFunc(text, func(found string) string {
		if endsSignIn(found) {
			return redact.Mask
		}
		return found
	})
}

// mayHaveAddress spares most texts the pattern.
func mayHaveAddress(text string) bool {
	return strings.Contains(text, statePrefix) || strings.Contains(text, usualEnd)
}

// endsSignIn reports whether a match of the pattern is all or part of the address at which a sign-in ended.
func endsSignIn(found string) bool {
	return strings.Contains(found, usualEnd) || isAnswer(ParseAnswer(found))
}

func isAnswer(answer url.Values) bool { return answer.Get("code") != "" || answer.Get("error") != "" }

// ParseAnswer returns the parameters of a pasted address, as far as they can be read.
func ParseAnswer(address string) url.Values {
	// The address is not parsed whole, since a browser may show it without its scheme.
	_, query, _ := strings.Cut(strings.Trim(address, " \t\r\n\"'<>"), "?")
	query, _, _ = strings.Cut(query, "#")
	answer, _ := url.ParseQuery(query) // Pending.Match misses what cannot be read.
	return answer
}
