package memory

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestWhichFilesAreNotes(t *testing.T) {
	notes := []string{"MEMORY.md", "memory/a.md", "memory/B.MD", "memory/c.markdown", "memory/trips/2026/d e.md"}
	others := []string{"USER.md", "docs/a.md", "memory-old/a.md", "memory/a.txt", "memory/.a.md", "memory/.trash/a.md"}
	r := newRig(t, nil)
	for _, name := range slices.Concat(notes, others) {
		r.write(name, "otter")
	}
	r.expect("otter", "MEMORY.md#L1", "memory/B.MD#L1", "memory/a.md#L1", "memory/c.markdown#L1", "memory/trips/2026/d e.md#L1")
	for _, name := range append(notes, "memory/A.md", "Memory.md") {
		if text, err := readNote(r.Notes, name); text != "otter" || err != nil {
			t.Errorf("Read(%q) = %q, %v", name, text, err)
		}
	}
	for _, name := range append(others, "memory/../USER.md", "../MEMORY.md", r.path("MEMORY.md"), "") {
		if _, err := readNote(r.Notes, name); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Read(%q): %v, want a refusal", name, err)
		}
	}
	if _, err := readNote(r.Notes, "memory/none.md"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent note: %v", err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# Trip\n\nLunch.\n\n## Evening\n\nCafé by the river.\n"
	want := []Result{{Path: "memory/a.md", StartLine: 5, EndLine: 7, Score: 1, Snippet: "## Evening\n\nCafé by the river."}}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, saved := range []string{clean, crlf, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r"), little, big} {
		if got := newRig(t, map[string]string{"memory/a.md": saved}).find("cafe"); !reflect.DeepEqual(got, Found{Results: want}) {
			t.Errorf("%q: got %+v", saved, got)
		}
	}
}

func TestBrokenNotesAreNamedByEverySearch(t *testing.T) {
	r := newRig(t, map[string]string{"memory/latin.md": "otter\ncaf\xe9", "memory/binary.md": "otter\x00", "memory/huge.md": ""})
	r.must(os.Truncate(r.path("memory/huge.md"), 65<<20))
	r.must(os.Symlink("gone.md", r.path("memory/link.md")))
	want := []string{
		"memory/binary.md: skipped: not text: it holds NUL bytes (binary, or UTF-16 without a byte-order mark); save it as UTF-8",
		"memory/huge.md: skipped: too large: 65 MiB, over the limit of 64 MiB",
		"memory/latin.md: line 2 is not UTF-8, so some characters are lost; save the file as UTF-8",
		"memory/link.md: skipped: a dangling link to gone.md",
	}
	for range 2 {
		found := r.find("otter")
		if !slices.Equal(citations(found), []string{"memory/latin.md#L1-L2"}) || !slices.Equal(found.Warnings, want) {
			t.Errorf("got %q, %q", citations(found), found.Warnings)
		}
	}
}

func TestANoteWhoseNameIsNotUTF8IsSkipped(t *testing.T) {
	r := newRig(t, map[string]string{"memory/river.md": "otter"})
	if err := os.WriteFile(r.path("memory/caf\xe9.md"), []byte("otter"), 0o600); err != nil || runtime.GOOS == "windows" {
		t.Skip("this file system has no such names")
	}
	found := r.find("otter")
	want := []string{"memory/caf\uFFFD.md: skipped: its name is not UTF-8; rename it"}
	if !slices.Equal(citations(found), []string{"memory/river.md#L1"}) || !slices.Equal(found.Warnings, want) {
		t.Errorf("got %q, %q", citations(found), found.Warnings)
	}
	if _, err := readNote(r.Notes, "memory/caf\uFFFD.md"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading it by the name in the warning: %v", err)
	}
}

func TestLinks(t *testing.T) {
	r := newRig(t, map[string]string{"MEMORY.md": "heron", "vault/a.md": "otter", "elsewhere.md": "badger"})
	r.must(os.Symlink("vault", r.path("memory")))
	r.must(os.Symlink(".", r.path("vault/loop")))
	r.must(os.Symlink("../elsewhere.md", r.path("vault/b.md")))
	if err := os.Symlink("MEMORY.md", r.path("memory.md")); !errors.Is(err, fs.ErrExist) { // it does, where case is ignored
		r.must(err)
	}
	r.expect("heron", "MEMORY.md#L1")
	r.expect("otter", "memory/a.md#L1")
	r.expect("badger", "memory/b.md#L1")
	r.write("elsewhere.md", "weasel")
	r.expect("weasel", "memory/b.md#L1")
}

func TestOnlyTheCutPartOfABootstrapFileIsSearched(t *testing.T) {
	const soul = "heron\notter\nbadger\nweasel\n"
	r := newRig(t, map[string]string{"MEMORY.md": "stoat\nvole"})
	r.Excerpts = []Excerpt{{"SOUL.md", soul, 2, 3}, {"MEMORY.md", "stoat\nvole", 2, 2}}
	r.expect("badger", "SOUL.md#L2-L3")
	r.expect("heron weasel")
	r.expect("vole", "MEMORY.md#L1-L2")
	if text, err := readNote(r.Notes, "soul.md"); text != soul || err != nil {
		t.Errorf("Read = %q, %v", text, err)
	}
	r.Excerpts[0].LastLine = 4
	r.expect("weasel", "SOUL.md#L2-L4")
	r.Excerpts = nil
	r.expect("badger")
}

func TestNear(t *testing.T) {
	r := newRig(t, map[string]string{
		"memory/2026-03-01.md": "", "memory/2026-03-05-trip.md": "", "memory/2026-03-06.md": "", "memory/2026-04-01.md": "",
		"memory/people.md": "",
	})
	got := r.Near("memory/2026-03-05.md")
	if !slices.Equal(got, []string{"memory/2026-03-05-trip.md", "memory/2026-03-06.md", "memory/2026-03-01.md"}) {
		t.Errorf("got %q", got)
	}
	if got := r.Near("memory/pets.md"); got != nil {
		t.Errorf("a name with no date is near %q", got)
	}
}

func readNote(notes Notes, name string) (string, error) {
	note, _, err := notes.Open(name)
	if err != nil {
		return "", err
	}
	defer note.Close()
	text, err := io.ReadAll(note)
	return string(text), err
}
