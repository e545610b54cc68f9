package prompt_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/prompt"
)

func words(text string) int { return len(strings.Fields(text)) }

func TestTokenLimitsHoldForAnyCounter(t *testing.T) {
	counters := []func(string) int{
		words,
		func(text string) int { return len(text) },
		func(text string) int { return 7 + len(text)/4 },             // A request's framing makes it more than the sum of its parts.
		func(text string) int { return len(text)/3 + len(text)%7*3 }, // A shorter text can count for more.
	}
	property.Check(t, func(t *rapid.T) {
		limit := func(name string) int { return rapid.OneOf(rapid.Just(0), rapid.IntRange(1, 3000)).Draw(t, name) }
		count := rapid.SampledFrom(counters).Draw(t, "counter")
		p := prompt.Params{
			Skills: manySkills(rapid.IntRange(0, 20).Draw(t, "skills")),
			Tokens: prompt.TokenLimits{
				Count: count, File: limit("file"), Files: limit("files"), Skills: limit("catalog"), Total: limit("total"),
			},
		}
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 40), 0, 4).Draw(t, "sizes") {
			p.Files = append(p.Files, prompt.File{Name: fmt.Sprint(i, ".md"), Content: document(size), Missing: size == 0})
		}
		checkTokenLimits(t, p, prompt.Build(p))
	})
}

func checkTokenLimits(t *rapid.T, p prompt.Params, built prompt.Prompt) {
	over := func(size, limit int) bool { return limit > 0 && size > limit }
	count := func(text string) int { return min(len(text), 1) * p.Tokens.Count(text) }
	files, catalog := 0, ""
	for i, f := range built.Files {
		files += count(f.Text)
		whole := f.Missing || f.Text == strings.TrimSpace(p.Files[i].Content)
		if over(count(f.Text), p.Tokens.File) || whole != (f.Cut == nil) || !strings.Contains(built.Text, f.Text) {
			t.Fatalf("%s has %d tokens, and the cut %+v", f.Name, count(f.Text), f.Cut)
		}
	}
	for _, entry := range built.Catalog.Entries {
		catalog += entry.Text + "\n"
	}
	if over(files, p.Tokens.Files) || over(count(catalog), p.Tokens.Skills) ||
		len(built.Catalog.Entries)+built.Catalog.Omitted != len(p.Skills) {
		t.Fatalf("the files have %d tokens, and the catalog %d: %+v", files, count(catalog), built.Catalog)
	}
	if tooLarge := over(count(built.Text), p.Tokens.Total); tooLarge != (built.Err != nil) || tooLarge && files+len(catalog) > 0 {
		t.Fatalf("the prompt has %d tokens, and the error is %v", count(built.Text), built.Err)
	}
}

func TestATokenCutNamesItsLimitAndUsesTheRoom(t *testing.T) {
	for want, limits := range map[prompt.Cap]prompt.TokenLimits{
		prompt.FileTokenCap:  {Count: words, File: 2000, Files: 9000},
		prompt.FilesTokenCap: {Count: words, File: 9000, Files: 2000},
		prompt.TotalTokenCap: {Count: words, File: 9000, Total: 2100},
	} {
		files := []prompt.File{{Name: "SOUL.md", Content: "Be brief."}, {Name: "MEMORY.md", Content: document(400)}}
		built := prompt.Build(prompt.Params{Files: files, Tokens: limits})
		short, long := built.Files[0], built.Files[1]
		if short.Cut != nil || long.Cut.Cap != want || !strings.Contains(long.Text, "[truncated by "+string(want)) ||
			words(long.Text) < 1850 {
			t.Errorf("want a cut by %s to nearly 2,000 words; got %d words and %+v", want, words(long.Text), long.Cut)
		}
	}
}

func TestATokenLimitLiftsOnlyTheDefaultInCharacters(t *testing.T) {
	p := prompt.Params{
		Files:  []prompt.File{{Name: "MEMORY.md", Content: document(2500)}},
		Skills: manySkills(200),
		Tokens: prompt.TokenLimits{File: 100_000, Files: 100_000, Skills: 100_000},
	}
	if built := prompt.Build(p); built.Files[0].Cut != nil || built.Catalog.Entries[0].Shortened {
		t.Errorf("a default cut the file (%+v) or the catalog", built.Files[0].Cut)
	}
	p.Limits.FileChars = 1000
	if cut := prompt.Build(p).Files[0].Cut; cut == nil || cut.Cap != prompt.FileCap {
		t.Errorf("under a limit of 1,000 characters, the cut is %+v", cut)
	}
}

func TestSkillsKeepAThirdOfATightTotal(t *testing.T) {
	calls := 0
	count := func(text string) int { calls++; return len(text) / 4 }
	built := prompt.Build(prompt.Params{
		Files:  []prompt.File{{Name: "MEMORY.md", Content: document(200)}},
		Skills: manySkills(100),
		Tokens: prompt.TokenLimits{Count: count, Total: 3200},
	})
	catalog := len(built.Catalog.Entries) * len(built.Catalog.Entries[0].Text) / 4
	if file := len(built.Files[0].Text) / 4; catalog < 900 || file < 1800 || calls > 60 {
		t.Errorf("the catalog has %d tokens and the file %d, after %d counts", catalog, file, calls)
	}
}
