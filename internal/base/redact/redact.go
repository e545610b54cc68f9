// Package redact masks secrets in text that is shown, stored or sent to a model.
package redact

import (
	"strings"
	"sync"
)

// Mask stands in for a secret.
const Mask = "[secret masked]"

// New returns a function that masks each of the secrets, which are looked up on
// its first use: most turns never need them. Longer secrets must come first.
func New(secrets func() []string) func(string) string {
	replacer := sync.OnceValue(func() *strings.Replacer {
		var pairs []string
		for _, secret := range secrets() {
			pairs = append(pairs, secret, Mask)
		}
		return strings.NewReplacer(pairs...)
	})
	return func(text string) string { return replacer().Replace(text) }
}
