package files

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/internal/tool"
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
			files := newFiles(t)
			path := filepath.Join(files.Workspace, "note.md")
			if err := os.WriteFile(path, []byte(c.saved), 0o600); err != nil {
				t.Fatal(err)
			}
			arguments := fmt.Sprintf(`{"path":"note.md","content":%q,"append":%v}`, c.sent, appends)
			result := call(t, tool.NewSet(owner, addOnlyWriteTool(files)), "write", arguments)
			got, _ := os.ReadFile(path)
			if string(got) != c.want || strings.HasPrefix(result.Text, "Nothing changed") != (c.want == c.saved) {
				t.Errorf("%s: %q, leaving %q, want %q", name, result.Text, got, c.want)
			}
		}
	}
}

func TestALargeFileIsNotHeldInMemory(t *testing.T) {
	const line, lines = "a line of a log that is 32 bytes\n", 500_000
	files := newFiles(t)
	store := undo.Store{Dir: t.TempDir(), Now: time.Now, Lock: func() (func(), error) { return func() {}, nil }}
	files.Journal = store.Journal(undo.Origin{})
	if err := os.WriteFile(filepath.Join(files.Workspace, "log"), []byte(strings.Repeat(line, lines)), 0o600); err != nil {
		t.Fatal(err)
	}
	tools := tool.NewSet(owner, readTool(files), writeTool(files))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call(t, tools, "write", `{"path":"log","content":"the end\n","append":true}`)
	got := call(t, tools, "read", fmt.Sprintf(`{"path":"log","offset":%d}`, lines)).Text
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; got != line+"the end\n" || allocated > 2<<20 {
		t.Errorf("got %q, with %d bytes allocated", got, allocated)
	}
}
