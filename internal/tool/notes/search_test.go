package notes

import (
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/tool/transcripts"
)

func TestMemoryResultsFitTheRoom(t *testing.T) {
	results := slices.Repeat([]memory.Result{{Path: "memory/a.md", StartLine: 1, EndLine: 2, Snippet: strings.Repeat("word ", 79) + "end"}}, 6)
	for maxTokens, ending := range map[int]string{40: "…\n[room for 1 of 6 results]", 150: "end\n[room for 1 of 6 results]", 2000: "end"} {
		if got := memoryResults(results, transcripts.Access{}, maxTokens); tokens.Estimate(got) > maxTokens || !strings.HasSuffix(got, ending) {
			t.Errorf("room for %d tokens: got %d in %q", maxTokens, tokens.Estimate(got), got)
		}
	}
}

func TestMemoryWarningsThatDoNotFitAreCounted(t *testing.T) {
	warnings := strings.Fields("a b c d e f g")
	for maxTokens, want := range map[int]string{
		0:   "[7 warnings not shown: the search is incomplete]\n",
		100: "[a]\n[b]\n[c]\n[d]\n[e]\n[2 warnings not shown: the search is incomplete]\n",
	} {
		if got := memoryWarnings(warnings, maxTokens); got != want {
			t.Errorf("room for %d tokens: got %q", maxTokens, got)
		}
	}
}
