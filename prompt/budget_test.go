package prompt_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/prompt"
)

func injectOne(content string, limit int) prompt.InjectedFile {
	return prompt.Build(prompt.Params{
		Tools:  []prompt.Tool{{Name: "read"}},
		Files:  []prompt.File{{Name: "SOUL.md", Content: content}},
		Limits: prompt.Limits{FileChars: limit},
	}).Files[0]
}

func TestCuts(t *testing.T) {
	fenced := document(3) + "```sh\n# not a heading\n\n" + strings.Repeat("echo line\n\n", 30) + "```\n\n" + document(3)
	var got strings.Builder
	for _, c := range []struct {
		name, content string
		limit         int
	}{
		{"between blocks, with lines counted as saved", "\n\n\n" + document(40), 700},
		{"before a fence rather than inside it", fenced, 600},
		{"between lines, where there are no blocks", strings.Repeat("a line of one long paragraph\n", 40), 300},
		{"between graphemes, where there are no lines", strings.Repeat("👩‍👩‍👧e\u0301", 100), 200},
		{"room for a short marker only", document(5), 40},
		{"room for one word", document(5), 12},
		{"no room", document(5), 5},
	} {
		f := injectOne(c.content, c.limit)
		fmt.Fprintf(&got, "== %s: %d of %d characters, lines %d-%d lost\n%s\n", c.name, f.Chars, f.RawChars, f.Cut.FirstLine,
			f.Cut.LastLine, f.Text)
	}
	golden.Check(t, "cuts.txt", got.String())
}

func TestCharactersAreCodePoints(t *testing.T) {
	if f := injectOne(strings.Repeat("😀", 100), 100); f.Cut != nil || f.RawChars != 100 || f.Chars != 100 {
		t.Errorf("100 emoji under a cap of 100: %+v", f)
	}
}

func TestMarkerOffersReadOnlyWithTheTool(t *testing.T) {
	built := prompt.Build(prompt.Params{Files: []prompt.File{{Name: "SOUL.md", Content: document(500)}}})
	if text := built.Files[0].Text; !strings.Contains(text, "[truncated") || strings.Contains(text, "read SOUL.md") {
		t.Errorf("without a read tool:\n%s", text)
	}
}

func TestTightTotalIsSharedOut(t *testing.T) {
	files := []prompt.File{
		{Name: "AGENTS.md", Content: document(200)},
		{Name: "USER.md", Content: "Lives in Málaga."},
		{Name: "MEMORY.md", Content: document(200)},
	}
	for cause, limits := range map[prompt.Cap]prompt.Limits{
		prompt.TotalCap:  {TotalChars: 4000, WindowChars: 9000},
		prompt.WindowCap: {WindowChars: 4000},
		prompt.FileCap:   {FileChars: 1990, TotalChars: 4000},
	} {
		got := prompt.Build(prompt.Params{Files: files, Limits: limits}).Files
		if got[1].Cut != nil || got[2].Chars < 1500 || got[2].Chars != got[0].Chars || got[2].Cut.Cap != cause {
			t.Errorf("%s: sizes %d, %d, %d; cut %+v", cause, got[0].Chars, got[1].Chars, got[2].Chars, got[2].Cut)
		}
	}
}

var markdown = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{
		"\n", "\n\n", "## Title\n", "- item ", "```\n", "word ", "Some longer sentence here. ", "日本語", "👩‍👩‍👧", "🇪🇸", "e\u0301",
		"<chela:file>", "    ",
	}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 400).Draw(t, "pieces"), "")
})

func TestFilesStayInsideBothCaps(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p := prompt.Params{
			Limits: prompt.Limits{FileChars: rapid.IntRange(1, 900).Draw(t, "each"), TotalChars: rapid.IntRange(1, 2000).Draw(t, "total")},
		}
		for _, content := range rapid.SliceOfN(markdown, 1, 5).Draw(t, "files") {
			p.Files = append(p.Files, prompt.File{Name: "F.md", Content: content, Missing: content == ""})
		}
		total := 0
		for _, f := range prompt.Build(p).Files {
			if total += f.Chars; f.Chars != utf8.RuneCountInString(f.Text) || f.Chars > p.Limits.FileChars || total > p.Limits.TotalChars {
				t.Fatalf("%d characters, %d in all: %q", f.Chars, total, f.Text)
			}
		}
	})
}

func TestCutLosesOnlyWhatItNames(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		checkCut(t, markdown.Draw(t, "content"), rapid.IntRange(1, 600).Draw(t, "limit"))
	})
}

func FuzzCut(f *testing.F) {
	f.Add(document(20), uint16(400))
	f.Add("~~~\n"+strings.Repeat("🇪🇸", 200), uint16(150))
	f.Fuzz(func(t *testing.T, content string, limit uint16) {
		if utf8.ValidString(content) && !strings.Contains(content, "[truncated") {
			checkCut(t, content, int(limit)+1)
		}
	})
}

func checkCut(t rapid.TB, content string, limit int) {
	f := injectOne(content, limit)
	if f.Chars > limit || strings.Contains(f.Text, "<chela:") {
		t.Fatalf("over %d characters, or holds a tag: %q", limit, f.Text)
	}
	content = prompt.Escape(content)
	for i, line := range strings.Split(content, "\n") {
		named := f.Cut != nil && f.Cut.FirstLine <= i+1 && i+1 <= f.Cut.LastLine
		if !named && !strings.Contains(f.Text, strings.TrimSpace(line)) {
			t.Fatalf("line %d is lost, but the cut is %+v: %q", i+1, f.Cut, f.Text)
		}
	}

	head, rest, _ := strings.Cut(f.Text, "\n\n[truncated")
	_, tail, found := strings.Cut(rest, "]\n\n")
	if !found {
		return
	}
	breaks := []int{0}
	for each := graphemes.FromString(content); each.Next(); {
		breaks = append(breaks, each.End())
	}
	headEnd, tailStart := strings.Index(content, head)+len(head), strings.LastIndex(content, tail)
	if !strings.HasSuffix(head, "\r") && strings.TrimSpace(head) != "" && !slices.Contains(breaks, headEnd) ||
		!slices.Contains(breaks, tailStart) {
		t.Fatalf("a grapheme was split: %q", f.Text)
	}
}

func TestCatalogShrinksBeforeItLeavesOut(t *testing.T) {
	skills := append([]prompt.Skill{{Name: "short", Description: "Stays whole", Location: "s"}}, manySkills(3)...)
	var got strings.Builder
	for _, limits := range []prompt.Limits{{}, {SkillChars: 700}, {SkillChars: 450}, {SkillChars: 10}, {Skills: 1}} {
		built := prompt.Build(prompt.Params{Skills: skills, SkillIndex: "all-skills", Limits: limits})
		fmt.Fprintf(&got, "== %d characters, %d skills\n%s\n", limits.SkillChars, limits.Skills, built.Sections[3].Text)
	}
	golden.Check(t, "catalog.txt", got.String())
}

func TestCatalogStaysInsideItsBudget(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p := prompt.Params{Limits: prompt.Limits{SkillChars: rapid.IntRange(1, 1500).Draw(t, "budget")}}
		for _, description := range rapid.SliceOfN(markdown, 1, 10).Draw(t, "descriptions") {
			p.Skills = append(p.Skills, prompt.Skill{Name: "a&b", Description: description, Location: "s"})
		}
		built := prompt.Build(p)
		used := 0
		for _, entry := range built.Catalog.Entries {
			used += utf8.RuneCountInString(entry.Text) + 1
			if text := entry.Text; strings.Count(text, "&") != strings.Count(text, ";") {
				t.Fatalf("half an entity: %s", text)
			}
		}
		listed := strings.Count(built.Text, "<skill>")
		if used > p.Limits.SkillChars || listed != len(built.Catalog.Entries) || listed+built.Catalog.Omitted != len(p.Skills) {
			t.Fatalf("%d characters, %d listed, %d omitted", used, listed, built.Catalog.Omitted)
		}
	})
}
