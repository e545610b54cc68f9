package redact_test

import (
	"testing"

	"github.com/chela-agent/chela/internal/base/redact"
)

func TestTheStartOfASecretIsHeldBack(t *testing.T) {
	secrets := []string{"sk-0123456789", "abab-abab-1"}
	for text, want := range map[string]string{
		"Key: sk-012345678": "Key: ",
		"Key: sk-0":         "Key: ",
		"Key: abab-abab":    "Key: ",
		"Thanks":            "Thanks",
		"sk-01 is no key":   "sk-01 is no key",
	} {
		if got := redact.CutPartial(text, secrets); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
