package memory

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
)

func noteText() *rapid.Generator[string] {
	pieces := []string{
		"otter ", "heron. ", "café ", "東京", "\n", "\n\n", "## ", "# ", "- ", "```\n", strings.Repeat("long ", 50), strings.Repeat("語", 90),
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 25), func(all []string) string { return strings.Join(all, "") })
}

func TestAnUpdatedIndexEqualsANewOne(t *testing.T) {
	names := rapid.SampledFrom([]string{"MEMORY.md", "memory/2027-01-10.md", "memory/otter.md", "memory/a/b.md"})
	r := newRig(t, nil) // each case goes on from the last
	fresh := *r
	fresh.Index += ".fresh"
	property.Check(t, func(t *rapid.T) {
		for range rapid.IntRange(1, 2).Draw(t, "changes") {
			name := names.Draw(t, "name")
			// Removing or renaming an absent file changes nothing, which is a case too.
			switch rapid.IntRange(0, 3).Draw(t, "change") {
			case 0:
				_ = os.Remove(r.path(name))
			case 1:
				_ = os.Rename(r.path(name), r.path(names.Draw(t, "to")))
			default:
				r.write(name, noteText().Draw(t, "text"))
			}
		}
		r.must(os.RemoveAll(fresh.Index))
		const question = "otter heron cafe 東京 yesterday"
		if got, want := r.find(question), fresh.find(question); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestADamagedIndexHeals(t *testing.T) {
	r := newRig(t, map[string]string{"MEMORY.md": "An otter swam by.", "memory/trip.md": "Two otters."})
	want := r.find("otter")
	sound, err := os.ReadFile(r.Index)
	r.must(err)
	text := string(sound)
	damaged := map[string]string{
		"empty":           "",
		"not a database":  strings.Repeat("junk", 2000),
		"a changed path":  strings.ReplaceAll(text, "memory/trip.md", "memory/trap.md"),
		"a changed text":  strings.ReplaceAll(text, "swam", "swum"),
		"a changed table": strings.ReplaceAll(text, "first_line", "first_lime"),
	}
	const page = 4096
	for at := page; at < len(text); at += page {
		damaged[fmt.Sprint("cut at ", at)] = text[:at]
		damaged[fmt.Sprint("zeros at ", at)] = text[:at] + strings.Repeat("\x00", page) + text[at+page:]
	}
	for name, content := range damaged {
		r.must(os.WriteFile(r.Index, []byte(content), 0o600))
		if got := r.find("otter"); content == text || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

// checkPassages requires that no text is lost, and that each passage is where it says.
func checkPassages(t interface{ Fatalf(string, ...any) }, text string) {
	lines, all := strings.Split(text, "\n"), ""
	for _, p := range split(text, 1) {
		cited := strings.Join(lines[p.firstLine-1:p.lastLine], "\n")
		if !strings.Contains(cited, p.text) || strings.Count(p.text, "\n") != p.lastLine-p.firstLine || len(p.text) > passageBytes ||
			!utf8.ValidString(p.text) {
			t.Fatalf("%+v is no passage of %q", p, cited)
		}
		all += p.text
	}
	if strings.Join(strings.Fields(all), "") != strings.Join(strings.Fields(text), "") {
		t.Fatalf("the passages hold %q", all)
	}
}

func TestPassagesCoverTheText(t *testing.T) {
	property.Check(t, func(t *rapid.T) { checkPassages(t, noteText().Draw(t, "text")) })
}

func FuzzSplit(f *testing.F) {
	f.Add("# a\n\n## b\n```\n# c\n```\n" + strings.Repeat("語。", 100))
	f.Fuzz(func(t *testing.T, text string) { checkPassages(t, strings.ToValidUTF8(text, "?")) })
}

// No query is syntax, and a note is found by its own text.
func FuzzSearch(f *testing.F) {
	for _, seed := range []string{
		`"`, `a" OR "b`, "NEAR(a b, 2)", "text:a*", "-a ^b +c", "'; DROP TABLE words; --", "%_\\", "\u0301", "\u0e31", "a\u200db", "𝐀℃㈱",
		"on", "last", "in 2026", "0 days ago", "999 years ago", "99999999999999999999 May", "2026-13-45T", "13月", strings.Repeat("ab", 300),
	} {
		f.Add(seed)
	}
	r := newRig(f, nil)
	f.Fuzz(func(t *testing.T, text string) {
		r.t = t
		r.find("otter " + text)
		text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", " "), " ")
		if len(phraseOf(text)) == 0 || len(text) > passageBytes {
			return
		}
		r.write("MEMORY.md", text)
		if len(r.find(text).Results) == 0 {
			t.Errorf("%q does not find itself", text)
		}
	})
}

func FuzzPeriodInName(f *testing.F) {
	f.Add("memory/2026/02/30-3 May 2026年.md")
	f.Fuzz(func(t *testing.T, name string) {
		if p := periodInName(name); p.last < p.first || p.last-p.first > 30 {
			t.Errorf("%v is neither a day nor a month", p)
		}
	})
}

func FuzzCatalog(f *testing.F) {
	f.Add(catalog{{file{"a.md", 7}, 8, period{-3, 4}, "odd", 1, 2}}.encode()[:16])
	f.Add([]byte{1, 2, 3, 4, 5, 6, 1, 1, 'a', 'b'})
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := decodeEntries(data)
		if err != nil {
			return
		}
		if again, err := decodeCatalog(c.encode()); err != nil || !slices.Equal(again, c) {
			t.Errorf("%v came back as %v, %v", c, again, err)
		}
	})
}

func FuzzDecodeVectors(f *testing.F) {
	f.Add([]byte(`{"data":[{"index":1,"embedding":[1e308,-1]},{"embedding":[0,0]}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if v, err := decodeVectors(body, 2); err == nil {
			if s := v[0].similarity(v[1]); !(s >= -1 && s <= 1) {
				t.Errorf("similarity %v", s)
			}
		}
	})
}
