package memory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var monday = time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC)

// A rig is a memory on a scratch workspace.
type rig struct {
	Memory
	t   testing.TB
	dir string
}

func newRig(t testing.TB, notes map[string]string) *rig {
	t.Helper()
	dir := t.TempDir()
	r := &rig{Memory{Notes: Notes{Workspace: os.DirFS(dir)}, Index: IndexPath(t.TempDir(), dir)}, t, dir}
	for name, text := range notes {
		r.write(name, text)
	}
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name, text string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	r.must(os.WriteFile(r.path(name), []byte(text), 0o600))
}

func (r *rig) find(question string) Found {
	r.t.Helper()
	found, err := r.Search(r.t.Context(), Query{Text: question, Now: monday})
	r.must(err)
	return found
}

func citations(found Found) (all []string) {
	for _, result := range found.Results {
		all = append(all, result.Citation())
	}
	return all
}

// expect requires exactly these citations, in order, and no warning.
func (r *rig) expect(question string, want ...string) {
	r.t.Helper()
	if found := r.find(question); !slices.Equal(citations(found), want) || found.Warnings != nil {
		r.t.Errorf("%q found %q with warnings %q, want %q", question, citations(found), found.Warnings, want)
	}
}

func TestFindsAWordInItsOtherForms(t *testing.T) {
	for _, c := range []struct{ name, note, question string }{
		{"stem", "She paints on Sundays.", "painting"},
		{"irregular verb", "We bought a kayak.", "what did we buy?"},
		{"any word", "The boiler is fixed.", "boiler zeppelin"},
		{"accent in the note", "Met Zoë at the café.", "cafe"},
		{"accent in the question", "Met Zoe.", "ZOË"},
		{"combining accent", "Cre\u0300me", "crème"},
		{"letters that do not decompose", "Łódź, Hauptstraße", "lodz"},
		{"sharp s", "Hauptstraße", "hauptstrasse"},
		{"full width", "ＷｉＦｉ", "wifi"},
		{"ligature", "the ﬁnal oﬀer", "offer"},
		{"before a sign", "Bought a Kindle™ today", "kindle"},
		{"German ending", "Zwei Wohnungen besichtigt", "Wohnung"},
		{"Russian ending", "Купил велосипеды", "велосипед"},
		{"Greek", "Ο καφές", "ΚΑΦΕΣ"},
		{"Arabic vowels", "كَتَبَ", "كتب"},
		{"Hindi", "मुझे किताब पसंद है", "किताब"},
		{"Chinese", "我明天去北京开会", "什么时候去北京？"},
		{"one Chinese character", "我的猫很可爱", "猫"},
		{"Japanese", "昨日は東京で寿司を食べた", "寿司はどこ"},
		{"Latin inside Japanese", "新しいiPhoneを買った", "iphone"},
		{"katakana", "ホットコーヒーが好き", "ｺｰﾋｰ"},
		{"Korean particle", "서울에서 친구를 만났다", "친구"},
		{"Thai", "ฉันชอบกินข้าวผัด", "ข้าวผัด"},
		{"emoji", "Got a 🐕!", "🐕"},
		{"only stop words", "Saw The Who.", "the who"},
		{"identifier", "Set retry_limit in app.yaml", "retry_limit"},
		{"operators", "Not near and or", `NOT NEAR( "AND* ^or: {x}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			newRig(t, map[string]string{"memory/a.md": c.note, "memory/b.md": "Unrelated 別件."}).expect(c.question, "memory/a.md#L1")
		})
	}
}

func TestRanking(t *testing.T) {
	filler := "\n" + strings.Repeat("filler ", 57) + "\n"
	for name, c := range map[string]struct{ better, worse, question string }{
		"a rare word":        {"the plumber", "a visit", "plumber visit"},
		"words side by side": {"red wine, white door", "white wine, red door", "red wine"},
		"the rest of a note": {"plumber" + filler + "leak", "plumber" + filler + "tea", "plumber leak"},
		"a note's name":      {"plumber", "plumber", "plumber zebra"},
	} {
		t.Run(name, func(t *testing.T) {
			// The better note would lose a tie.
			r := newRig(t, map[string]string{"memory/zebra.md": c.better, "memory/a.md": c.worse, "memory/b.md": "visit, leak"})
			got := citations(r.find(c.question))
			if better := slices.Index(got, "memory/zebra.md#L1"); better < 0 || better > slices.Index(got, "memory/a.md#L1") {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestAHeadingCountsForItsWholeSection(t *testing.T) {
	r := newRig(t, map[string]string{
		"MEMORY.md": "## Allergies\n" + strings.Repeat("word ", 75) + "\n- peanuts and shellfish\n## Likes\n- tea\n",
	})
	r.expect("allergy", "MEMORY.md#L1-L2", "MEMORY.md#L3")
}

func TestLimits(t *testing.T) {
	notes := map[string]string{"MEMORY.md": "green tea"}
	for i := range 120 {
		notes[fmt.Sprintf("memory/%d.md", i)] = "tea"
	}
	r := newRig(t, notes)
	for _, c := range []struct {
		q    Query
		want int
	}{{Query{}, 6}, {Query{MaxResults: -1}, 6}, {Query{MaxResults: 2}, 2}, {Query{MaxResults: 1000}, 100}, {Query{MinScore: 0.5}, 1},
		{Query{MinScore: 7}, 1}} {
		c.q.Text = "green tea"
		if found, err := r.Search(t.Context(), c.q); err != nil || len(found.Results) != c.want || found.Results[0].Score != 1 {
			t.Errorf("%+v: got %v, %v; want %d results", c.q, found, err, c.want)
		}
	}
	found := r.find("green " + strings.Repeat("é", 1<<20))
	if len(found.Results) != 1 || !slices.Equal(found.Warnings, []string{"only the query's first 2000 bytes were used"}) {
		t.Errorf("a long query: %v", found)
	}
}

func TestSeesChangesAtOnce(t *testing.T) {
	r := newRig(t, nil)
	r.expect("otter")
	for i := range 20 { // of one size, and often within one tick of the file system's clock
		r.write("memory/a.md", fmt.Sprintf("otter %d", 100+i))
		r.expect(fmt.Sprint(100+i), "memory/a.md#L1")
		r.expect(fmt.Sprint(99 + i))
	}
	r.write("memory/a.md", "\n\notter")
	r.expect("otter", "memory/a.md#L3")
	r.must(os.Rename(r.path("memory/a.md"), r.path("memory/b.md")))
	r.expect("otter", "memory/b.md#L3")
	r.must(os.Remove(r.path("memory/b.md")))
	r.expect("otter")
}

func TestStamp(t *testing.T) {
	precise, whole := monday.Add(time.Nanosecond), monday
	if newStamp(precise.Add(time.Millisecond), precise) != unsettled || newStamp(whole.Add(2*time.Second), whole) != unsettled {
		t.Error("a file that may change again within its clock's tick is taken as settled")
	}
	later := monday.Add(time.Minute)
	s := newStamp(later, precise, 1, 2)
	if s == unsettled || s != newStamp(later.Add(time.Hour), precise, 1, 2) || s == newStamp(later, precise, 2, 1) ||
		s == newStamp(later, whole, 1, 2) {
		t.Error("a stamp must follow the file's facts, and nothing else")
	}
}

func TestAFailureIsNotNoMatch(t *testing.T) {
	r := newRig(t, map[string]string{"MEMORY.md": "otter"})
	if found := r.find("zeppelin"); found.Results == nil || len(found.Results) > 0 {
		t.Errorf("no match gave %#v", found.Results)
	}
	if _, err := r.Search(t.Context(), Query{Text: " \n"}); err == nil {
		t.Error("an empty query passed")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Search(ctx, Query{Text: "otter"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search: %v", err)
	}
	r.Index = r.path("MEMORY.md/index.db")
	_, err := r.Search(t.Context(), Query{Text: "otter"})
	if err == nil || !strings.Contains(err.Error(), "the notes may still hold an answer") {
		t.Errorf("an index that cannot be made: %v", err)
	}
}

// Each search opens the lock and the database anew, as another process would.
func TestSearchesAtOnce(t *testing.T) {
	r := newRig(t, map[string]string{"memory/start.md": "start"})
	var searchers sync.WaitGroup
	for i := range 8 {
		searchers.Go(func() {
			for round := range 3 {
				name, word := fmt.Sprintf("memory/n%d.md", i), fmt.Sprintf("w%dx%d", i, round)
				err := os.WriteFile(r.path(name), []byte(word), 0o600)
				found, searchErr := r.Search(t.Context(), Query{Text: word})
				if err := errors.Join(err, searchErr); err != nil || !slices.Equal(citations(found), []string{name + "#L1"}) {
					t.Errorf("%s: %v, %v", word, found, err)
				}
			}
		})
	}
	searchers.Wait()
}
