package skills

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func parsed(text string) candidate {
	c := candidate{Skill: Skill{Name: "folder"}}
	c.parse(textfile.Text{Content: text})
	return c
}

func TestDescriptionComesOutWhole(t *testing.T) {
	word := rapid.StringMatching(`[a-zé日:#\[\]{}"'\\&*|>,-]{1,6}`)
	property.Check(t, func(t *rapid.T) {
		words := append([]string{"Use"}, rapid.SliceOf(word).Draw(t, "words")...)
		want := strings.Join(words, " ")
		encoded, err := yaml.MarshalWithOptions(want, yaml.JSON())
		if err != nil {
			t.Fatal(err)
		}
		for _, written := range []string{
			want,
			string(encoded),
			"'" + strings.ReplaceAll(want, "'", "''") + "'",
			">-\n  " + strings.Join(words, "\n  "),
		} {
			if got := parsed("---\ndescription: " + written + "\nversion: 1\n---\n").Description; got != want {
				t.Fatalf("%s gave %q", written, got)
			}
		}
	})
}

func TestASlipInPunctuationNeverOpensAGateInSilence(t *testing.T) {
	for _, metadata := range []string{
		` {"openclaw":{"emoji":"x","requires":{"bins":["cup"]}}}`,
		` {"openclaw": {"emoji": "x", "requires": {"bins": ["cup"]}}}`,
		"\n  {\n  openclaw: {\n  // why\n  emoji: 'x',\n  requires: {bins: ['cup']},\n  },\n  }",
		` {openclaw: {emoji: x, requires: {bins: [cup]}}}`,
		"\n  openclaw:\n    emoji: x\n    requires:\n      bins: [cup]",
	} {
		for i, r := range metadata {
			if !unicode.IsPunct(r) {
				continue
			}
			slipped := metadata[:i] + metadata[i+1:]
			c := parsed("---\ndescription: d\nmetadata:" + slipped + "\n---\n")
			if len(c.needs.Bins) == 0 && c.fault == nil && c.Warning == "" {
				t.Errorf("the gate was lost in%s", slipped)
			}
		}
	}
}

func TestHostileMetadataStaysCheap(t *testing.T) {
	laughs := "\n  a0: &a0 [x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("  a%d: &a%d [*a%d, *a%[3]d, *a%[3]d]\n", i+1, i+1, i)
	}
	for name, metadata := range map[string]string{
		"aliases of aliases": laughs + "  openclaw: {os: *a40}",
		"one long alias":     "\n  a: &a " + strings.Repeat("x,", 5000) + "\n  openclaw: {os: [" + strings.Repeat("*a, ", 600) + "]}",
		"deep objects":       strings.Repeat("{os: ", 50_000),
		"deep lists":         "\n  os: " + strings.Repeat("[", 16_000),
		"just in bounds":     "\n  openclaw:\n    os: " + strings.Repeat("[", 990) + strings.Repeat("]", 990),
		"deep block":         "\n  os:\n  " + strings.Repeat("- ", 8000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		c := parsed("---\ndescription: d\nmetadata: " + metadata + "\n---\n")
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 || c.fault == nil && c.Warning == "" {
			t.Errorf("%s: allocated %d bytes; fault %v, warning %q", name, used, c.fault, c.Warning)
		}
	}
}

func FuzzParse(f *testing.F) {
	archive, err := txtar.ParseFile("testdata/files.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range archive.Files {
		f.Add(file.Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := textfile.Decode(data)
		if err != nil {
			return
		}
		c := parsed(text.Content)
		if c.Name == "" || c.Key == "" || c.Description == "" && c.fault == nil {
			t.Errorf("a usable skill lacks something: %+v", c)
		}
		for _, s := range []string{c.Name, c.Description, c.Key, c.Warning} {
			if !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) || s != strings.TrimSpace(s) {
				t.Errorf("not one clean line: %q", s)
			}
		}
	})
}
