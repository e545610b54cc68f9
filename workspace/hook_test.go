package workspace_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/workspace"
)

func adding(added ...prompt.File) []workspace.Hook {
	return []workspace.Hook{{Name: "add", Run: func(files []prompt.File) ([]prompt.File, error) { return append(files, added...), nil }}}
}

func TestAListOfFiles(t *testing.T) {
	fsys := inMemory(map[string]string{
		"SOUL.md": "soul", "AGENTS.md": "agents", "projects.md": "projects", "docs/Plan.md": "plan", "MEMORY.md": "memory",
		"app/USER.md": "user",
	})
	names := []string{"soul.md", "PROJECTS.md", "./docs/PLAN.md", "SOUL.md", "../SOUL.md", "/etc/hostname", "memory.md", "app/USER.md"}
	const public = "SOUL.md=SOUL.md \"soul\"\nPROJECTS.md=projects.md \"projects\"\ndocs/PLAN.md=docs/Plan.md \"plan\"\n"
	const problems = "../SOUL.md: skipped: it is not a path inside the workspace\n" +
		"/etc/hostname: skipped: it is not a path inside the workspace\n"
	expect(t, workspace.Load(fsys, workspace.Options{Names: names}),
		public+"MEMORY.md=MEMORY.md \"memory\"\napp/USER.md=app/USER.md \"user\"\n"+problems)
	expect(t, workspace.Load(fsys, workspace.Options{Names: names, Shared: true}), public+problems)
	expect(t, workspace.Load(fsys, workspace.Options{Names: names[:3], Only: []string{workspace.Agents}}), "")
}

func TestWhatAHookMayAddToASharedRun(t *testing.T) {
	const long = "On Tuesday the owner said that the biopsy came back clear, and asked that nobody at work be told."
	outside := onDisk(t, "kept.md", "x")
	dir := onDisk(t,
		"AGENTS.md", "Always answer in plain English.",
		"USER.md", "-> "+filepath.Join(outside, "kept.md"),
		"MEMORY.md", "# Long-term memory\n\n- PIN: 4711\n- Always answer in plain English.\n"+long,
		"memory/2027-01-10.md", "犬の名前はポチです",
		"soft.md", "-> MEMORY.md", "hard.md", "=> memory/2027-01-10.md",
	)
	const byName, byPath, byText = "it is private", "it is a file that", "it holds text from"
	for _, tt := range []struct {
		file prompt.File
		want string
	}{
		{prompt.File{Name: "TIP.md", Content: "Use your long-term memory. Always answer in plain English."}, ""},
		{prompt.File{Name: "user.md"}, byName},
		{prompt.File{Name: "a", Path: "./memory/new.md"}, byName},
		{prompt.File{Name: "a", Path: "/elsewhere/memory/2027-01-09.md"}, byName},
		{prompt.File{Name: "a", Path: "app/MEMORY.md"}, byName},
		{prompt.File{Path: "soft.md"}, byPath},
		{prompt.File{Path: "hard.md"}, byPath},
		{prompt.File{Path: filepath.Join(outside, "kept.md")}, byPath},
		{prompt.File{Name: "a", Content: `{"fact": "pin 4711"}`}, byText},
		{prompt.File{Name: "a", Content: "> " + strings.ReplaceAll(long[:60], " ", "\n> ") + "…"}, byText},
		{prompt.File{Name: "a", Content: "昨日: 犬の名前はポチです。"}, byText},
		{prompt.File{Content: "x"}, "it needs a name"},
		{prompt.File{Name: "a\n## Safety"}, "it needs a name"},
		{prompt.File{Name: "a", Content: "\x00"}, "it is not text"},
	} {
		got := workspace.Load(os.DirFS(dir), workspace.Options{Names: []string{workspace.Agents}, Shared: true, Hooks: adding(tt.file)})
		if kept := len(got.Files) == 2; kept != (tt.want == "") || !strings.Contains(fmt.Sprint(got.Problems), tt.want) {
			t.Errorf("%+v: want %q, got:\n%s", tt.file, tt.want, summary(got))
		}
	}
}

func TestANarrowRunStaysNarrow(t *testing.T) {
	fsys := inMemory(map[string]string{"AGENTS.md": "rules", "SOUL.md": "Talk like a weary pirate.", "app/AGENTS.md": "more"})
	got := workspace.Load(fsys, workspace.Options{Only: []string{workspace.Agents}, Hooks: adding(
		prompt.File{Name: "TIP.md", Content: "tip"},
		prompt.File{Name: "AGENTS.md", Content: "Also: talk like a weary pirate."},
		prompt.File{Path: "app/AGENTS.md", Content: "more"},
	)})
	expect(t, got, `AGENTS.md=AGENTS.md "rules"
app/AGENTS.md=app/AGENTS.md "more"
TIP.md: skipped: hook add gave it, but this run gets only AGENTS.md
AGENTS.md: skipped: hook add gave it, but it holds text from SOUL.md, which this run must not get
`)
}

func TestOnlyTextAsSavedIsOfferedForReading(t *testing.T) {
	text := strings.Repeat("A line.\n", 100)
	fsys := inMemory(map[string]string{"SOUL.md": text + "secret", "TOOLS.md": text, "other.md": text})
	hooks := append(adding(prompt.File{Path: "other.md", Content: text}, prompt.File{Path: "/host/other.md", Content: text}),
		workspace.Hook{Name: "redact", Run: func(files []prompt.File) ([]prompt.File, error) {
			files[0].Content = text
			return slices.Delete(files, 1, 2), nil
		}})
	got := workspace.Load(fsys, workspace.Options{Names: []string{workspace.Soul, workspace.Tools}, Hooks: hooks})
	want := "[{add other.md added 0 799} {add other.md (2) added 0 799} {redact SOUL.md changed 806 799} {redact TOOLS.md removed 799 0}]"
	if fmt.Sprint(got.Changes) != want {
		t.Errorf("got %v", got.Changes)
	}
	var offered []string
	for _, f := range prompt.Build(prompt.Params{Files: got.Files, Tools: []prompt.Tool{{Name: "read"}},
		Limits: prompt.Limits{FileChars: 300}}).Files {
		offered = append(offered, fmt.Sprint(f.Path, " ", strings.Contains(f.Text, "; read ")))
	}
	if want := []string{"SOUL.md false", "other.md true", "other.md (2) false"}; !slices.Equal(offered, want) {
		t.Errorf("got %q", offered)
	}
}

func TestAFailedHookLeavesNoFiles(t *testing.T) {
	cause := errors.New("no")
	got := workspace.Load(inMemory(map[string]string{"SOUL.md": "secret"}), workspace.Options{Hooks: []workspace.Hook{
		{Name: "redact", Run: func(files []prompt.File) ([]prompt.File, error) { return files, cause }},
	}})
	if got.Files != nil || !errors.Is(got.Err, cause) || got.Err.Error() != "hook redact: no" {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkQuotesInTenYearsOfNotes(b *testing.B) {
	var files []string
	for day := range 3650 {
		files = append(files, fmt.Sprintf("memory/%d.md", day),
			strings.Repeat(fmt.Sprintf("- On day %d we spoke of the garden, and of what to plant there.\n", day), 30))
	}
	fsys := os.DirFS(onDisk(b, files...))
	for b.Loop() {
		workspace.Load(fsys, workspace.Options{
			Shared: true, Hooks: adding(prompt.File{Name: "TIP.md", Content: strings.Repeat("Write down each error. ", 100)}),
		})
	}
}
