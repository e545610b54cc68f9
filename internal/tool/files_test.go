package tool

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/store/undo"
)

func TestSavingNotesAddsEachLineOnce(t *testing.T) {
	const note = "# Monday\n\n## Ann\n- paid\n- likes tea\n\n## Garden\n- sow beans\n"
	grown := strings.Replace(note, "tea\n", "tea\n- moved\n", 1)
	for name, c := range map[string]struct{ saved, sent, want string }{
		"only what is new":  {note, "- weed\n", note + "- weed\n"},
		"all of it again":   {note, note, note},
		"again, with more":  {note, note + "- weed\n", note + "- weed\n"},
		"more in a section": {note, grown, grown},
		"a line forgotten":  {note, strings.Replace(note, "- paid\n", "", 1) + "- weed\n", note + "- weed\n"},
		"reordered":         {"a\nb\nc", "c\nb\na\nd\n", "a\nb\nc\nd\n"},
		"one line repeated": {note, "- sow beans\n- weed\n", note + "- weed\n"},
		"a new section":     {note, "\n## Bob\n- paid\n", note + "\n## Bob\n- paid\n"},
		"another fence":     {"a\n```\nb\n```\n", "```\nc\n```\n", "a\n```\nb\n```\n```\nc\n```\n"},
		"as it was saved":   {"\uFEFFa\r\nb\r\n", "a\nx\nb\n", "\uFEFFa\r\nx\r\nb\r\n"},
		"an empty note":     {"", "a\n", "a\n"},
	} {
		for _, appends := range []bool{false, true} {
			files := filesIn(t.TempDir())
			path := filepath.Join(files.Workspace, "note.md")
			if err := os.WriteFile(path, []byte(c.saved), 0o600); err != nil {
				t.Fatal(err)
			}
			arguments := fmt.Sprintf(`{"path":"note.md","content":%q,"append":%v}`, c.sent, appends)
			result := call(t, NewBox(owner, SaveNotes(files)), "write", arguments)
			got, _ := os.ReadFile(path)
			if string(got) != c.want || strings.HasPrefix(result.Text, "Nothing changed") != (c.want == c.saved) {
				t.Errorf("%s: %q, leaving %q, want %q", name, result.Text, got, c.want)
			}
		}
	}
}

func TestAPageOfALargeTextReadsNoFurther(t *testing.T) {
	text := io.MultiReader(strings.NewReader(strings.Repeat("line\n", maxReadBytes)), iotest.ErrReader(errors.New("read too far")))
	p, err := readPage(text, 60<<20, readInput{Offset: 3, Limit: 2}, 1000)
	if want := "line\nline\n[lines 3-4 of a file of 60 MiB; the rest is from offset 5]"; p.String() != want || err != nil {
		t.Errorf("got %q, %v, want %q", p, err, want)
	}
}

func TestLinesLongerThanAPageAreCountedOnce(t *testing.T) {
	long := strings.Repeat("x", 3*maxReadBytes)
	p, err := pageOf(long+"\nb\n"+long, readInput{Offset: 2, Limit: 1}, 1000)
	if want := "b\n[lines 2-2 of 3; the rest is from offset 3]"; p.String() != want || err != nil {
		t.Errorf("got %q, %v, want %q", p, err, want)
	}
}

func TestALargeFileIsNotHeldInMemory(t *testing.T) {
	const line, lines = "a line of a log that is 32 bytes\n", 500_000
	files := filesIn(t.TempDir())
	store := undo.Store{Dir: t.TempDir(), Now: time.Now, Lock: func() (func(), error) { return func() {}, nil }}
	files.Journal = store.Journal(undo.Origin{})
	if err := os.WriteFile(filepath.Join(files.Workspace, "log"), []byte(strings.Repeat(line, lines)), 0o600); err != nil {
		t.Fatal(err)
	}
	box := NewBox(owner, Read(files, nil), Write(files))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call(t, box, "write", `{"path":"log","content":"the end\n","append":true}`)
	got := call(t, box, "read", fmt.Sprintf(`{"path":"log","offset":%d}`, lines)).Text
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; got != line+"the end\n" || allocated > 2<<20 {
		t.Errorf("got %q, with %d bytes allocated", got, allocated)
	}
}

func TestTheCountOfOutputLeftOutIsTrue(t *testing.T) {
	marker := regexp.MustCompile(`\n\[(?:truncated: )?(\d+) bytes of output (?:left out|dropped)\]\n`)
	long := strings.Repeat("12345 ", 20_000)
	for _, output := range []process.Output{
		{End: long},
		{Start: long, Dropped: 22_000_000, End: long},
		{Dropped: 5, End: long},
		{Start: "start", Dropped: 7, End: long},
		{Start: long, Dropped: 7, End: "end"},
		{Start: "start", Dropped: 7, End: "end"},
	} {
		text := outputEnds(output, 1000)
		found := marker.FindAllStringSubmatch(text, -1)
		if len(found) != 1 {
			t.Fatalf("%d markers in %q", len(found), text)
		}
		leftOut, _ := strconv.Atoi(found[0][1])
		if got, want := len(text)-len(found[0][0])+leftOut, len(output.Start)+int(output.Dropped)+len(output.End); got != want {
			t.Errorf("%d bytes are shown or counted, of %d", got, want)
		}
	}
}
