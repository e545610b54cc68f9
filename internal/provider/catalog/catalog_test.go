package catalog

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func allEntries(t testing.TB) (entries []Entry) {
	t.Helper()
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		e, err := parseRow(line)
		if err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		entries = append(entries, e)
	}
	return entries
}

func TestTheTableIsAsTheGeneratorWritesIt(t *testing.T) {
	if Format(Source(), allEntries(t)) != table {
		t.Error("models.txt is out of order or out of date; run scripts/catalog")
	}
	if !regexp.MustCompile(`^LiteLLM [\d.]+ of \d{4}-\d\d-\d\d$`).MatchString(Source()) {
		t.Errorf("the source is %q", Source())
	}
}

func TestEveryEntryIsFoundAndPlausible(t *testing.T) {
	for _, e := range allEntries(t) {
		if found, _ := Find(e.Provider, strings.ToUpper(e.ID)); !reflect.DeepEqual(found, e) {
			t.Errorf("%+v is found as %+v", e, found)
		}
		if e.Window < 2048 || e.Output >= e.Window || e.Price.CacheRead > e.Price.Input || e.Price.Input > 200 ||
			e.Step.Above > 0 && e.Step.Price.Input < e.Price.Input {
			t.Errorf("implausible: %+v", e)
		}
		if _, found := Find(e.Provider, e.Successor); e.Successor != "" && !found {
			t.Errorf("%s/%s has the unknown successor %s", e.Provider, e.ID, e.Successor)
		}
	}
}

func TestName(t *testing.T) {
	for id, want := range map[string]string{
		"anthropic/claude-haiku-4.5:nitro":            "claude-haiku-4-5",
		"claude-haiku-4-5-20251001":                   "claude-haiku-4-5",
		"us.anthropic.claude-haiku-4-5-20251001-v1:0": "claude-haiku-4-5",
		"us-gov.anthropic.claude-opus-4-6-v1":         "claude-opus-4-6",
		"global.openai.gpt-6.1-terra":                 "gpt-6-1-terra",
		"us.deepseek.r1-v1:0":                         "deepseek-r1",
		"gpt-5.4-mini-2026-03-17":                     "gpt-5-4-mini",
		"hf:moonshotai/Kimi-K2.6":                     "kimi-k2-6",
		"moonshot-v1":                                 "moonshot-v1",
		"":                                            "",
	} {
		if got := Name(id); got != want {
			t.Errorf("%q is named %q", id, got)
		}
	}
}

func TestAnotherSpellingHasNoRetirement(t *testing.T) {
	for _, e := range allEntries(t) {
		other, found := Find(e.Provider, e.ID+":other")
		if !found || other.Retires != "" || other.Successor != "" {
			t.Errorf("another spelling of %s/%s gives %+v", e.Provider, e.ID, other)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, id := range []string{"", "#", "# Source:", "~", "gpt-5.4", "a b\nc", "us.anthropic.claude-opus-5-5"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		_, _ = parseRow(id)
		if e, found := FindAtMaker(id); found && Name(e.ID) != Name(id) {
			t.Errorf("%q is taken for %s", id, e.ID)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for b.Loop() {
		Find("anthropic", "claude-sonnet-5-5")
	}
}
