package office

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/chela-agent/chela/internal/base/document/documenttest"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// samples returns the parts of each document in testdata, by its name.
func samples(t testing.TB) map[string]map[string]string {
	paths, _ := filepath.Glob("testdata/*.txtar")
	all := map[string]map[string]string{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		parts := map[string]string{}
		for _, file := range archive.Files {
			parts[file.Name] = string(file.Data)
		}
		all[strings.TrimSuffix(filepath.Base(path), ".txtar")] = parts
	}
	return all
}

// textFrom returns a document's text from one of its parts on.
func textFrom(parts map[string]string, first int) (string, error) {
	doc, err := Open(documenttest.Zip(parts))
	if err != nil || doc.Count < first {
		return "", err
	}
	var text strings.Builder
	if doc.Preamble != nil {
		preamble, err := doc.Preamble(first)
		if err != nil {
			return "", err
		}
		text.WriteString(preamble)
	}
	for number := first; number <= doc.Count; number++ {
		part, err := doc.Part(number)
		if err != nil {
			return "", err
		}
		text.WriteString(part.Text)
	}
	return text.String(), nil
}

func TestSamples(t *testing.T) {
	for name, parts := range samples(t) {
		text, err := textFrom(parts, 1)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		golden.Check(t, name+".md", text)
	}
}

func TestASheetsMiddleComesWithItsFirstRows(t *testing.T) {
	text, err := textFrom(samples(t)["xlsx"], 5)
	if err != nil || !strings.HasPrefix(text, "## Sheet \"Orders\", continued\n1 | Item | Day |") || strings.Contains(text, "\n3 |") {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAMissingSheetOrSlideIsNotTakenForAnEmptyOne(t *testing.T) {
	for name, part := range map[string]string{"xlsx": "xl/sheet2.xml", "pptx": "ppt/slide2.xml"} {
		parts := samples(t)[name]
		delete(parts, part)
		if text, err := textFrom(parts, 1); err == nil {
			t.Errorf("%s: got %q", name, text)
		}
	}
}

func TestRepeatsAreBounded(t *testing.T) {
	parts := samples(t)["ods"]
	parts["content.xml"] = strings.ReplaceAll(parts["content.xml"], `repeated="2"`, `repeated="1000000"`)
	if _, err := textFrom(parts, 1); err == nil || !strings.Contains(err.Error(), "expands") {
		t.Errorf("got %v", err)
	}
}

func TestNumberFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"General", "0.30000000000000004", "0.3"}, {"", "1.2345678901E10", "12345678901"}, {"0.00E+00", "1e-12", "1e-12"},
		{"0.0%", "0.075", "7.5%"}, {"00000", "1234", "01234"}, {`#,##0.00\ "€"`, "-1234.567", "-1234.567 €"},
		{`[$CHF-807]\ 0.00`, "5", "5 CHF"}, {`_("$"* #,##0_);[Red]\(0\)`, "5", "5 $"}, {`0 "days"`, "3", "3"}, {`[Red]0\h`, "3", "3"},
		{"d/m/yy", "46388", "2027-01-01"}, {"[$-409]mmm;@", "59", "1900-02-28"}, {"yyyy-mm-dd hh:mm", "46388.75", "2027-01-01 18:00"},
		{"h:mm AM/PM", "0.5", "12:00"}, {"mm:ss", "0.001", "00:01:26"}, {"[h]:mm", "1.5", "36:00"}, {"d", "-1", "-1"}, {"d", "n/a", "n/a"},
	} {
		if got := parseFormat(c[0]).apply(c[1], false); got != c[2] {
			t.Errorf("%s as %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
	if got := parseFormat("d").apply("1", true); got != "1904-01-02" {
		t.Errorf("got %q", got)
	}
}

// FuzzParts replaces one part of a sample. Any text or error will do, but no panic, and no error that quotes the file.
func FuzzParts(f *testing.F) {
	all := samples(f)
	for name, parts := range all {
		for part, data := range parts {
			f.Add(name, part, data)
		}
	}
	f.Fuzz(func(t *testing.T, name, part, data string) {
		parts := maps.Clone(all[name])
		if parts[part] == "" {
			return
		}
		parts[part] = data
		if _, err := textFrom(parts, 1); err != nil && strings.ContainsAny(err.Error(), `<>&"`) {
			t.Errorf("got %v", err)
		}
	})
}
