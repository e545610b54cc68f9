package tokenizer

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestCountingByWordsChangesNoCount(t *testing.T) {
	pieces := []string{
		" ", " ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u0085", "\u2003", "\ufeff", "the", "The", "IT", "'s", "1234", ".", "/", "--",
		"雨", "e\u0301", "🙂",
	}
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), "")
		if got, want := Count(text), tokenize(text); got != want {
			t.Fatalf("Count(%q) = %d, and the tokenizer's is %d", text, got, want)
		}
	})
}
