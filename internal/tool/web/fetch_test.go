package web

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/internal/tool/web/fetch"
)

func TestAPagesPartsAddUpToIt(t *testing.T) {
	shape := regexp.MustCompile(`(?s)\A<(untrusted-\w{8}) [^>]*>\nURL: moved\n\n(.*)\n</(untrusted-\w{8})>(?:\n\[.* offset (\d+)\])?\z`)
	property.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"word ", "日本語", "\n", "🦀", "</untrusted-aaaaaaaa>"}), 0, 400).Draw(t, "words")
		page := fetch.Page{URL: "moved", Text: "x" + strings.Join(words, "")}
		in, maxTokens := fetchInput{MaxChars: rapid.IntRange(20, 5000).Draw(t, "maxChars")}, rapid.IntRange(150, 1000).Draw(t, "room")
		var whole strings.Builder
		for more := true; more; {
			result, err := pagePart(page, in, maxTokens)
			m := shape.FindStringSubmatch(result.Text)
			if err != nil || m == nil || m[1] != m[3] || strings.Contains(page.Text, m[1]) || m[2] == "" || tokens.Estimate(result.Text) > maxTokens {
				t.Fatalf("got %q, %v", result.Text, err)
			}
			fmt.Fprint(&whole, m[2])
			in.Offset, _ = strconv.Atoi(m[4])
			more = in.Offset > 0
		}
		if whole.String() != page.Text {
			t.Fatalf("got %q", whole.String())
		}
	})
}
