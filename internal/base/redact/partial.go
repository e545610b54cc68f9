package redact

import "strings"

// shortestPartial is the least of a secret's start that is held back. Less is no help to a guesser, and ends many ordinary words.
const shortestPartial = 4

// CutPartial removes from the end of a text that is still growing what may turn out to be one of the secrets.
func CutPartial(text string, secrets []string) string {
	end := len(text)
	for _, secret := range secrets {
		for n := min(len(secret)-1, len(text)); n >= shortestPartial; n-- {
			if strings.HasSuffix(text, secret[:n]) {
				end = min(end, len(text)-n)
			}
		}
	}
	return text[:end]
}
