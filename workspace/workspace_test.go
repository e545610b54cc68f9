package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chela-agent/chela/workspace"
)

// summary gives a line for each file that is not missing, and each problem.
func summary(w workspace.Workspace) string {
	var out strings.Builder
	for _, f := range w.Files {
		if !f.Missing {
			fmt.Fprintf(&out, "%s=%s %q\n", f.Name, f.Path, f.Content)
		}
	}
	for _, p := range w.Problems {
		fmt.Fprintln(&out, p)
	}
	return out.String()
}

func inMemory(files map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

// onDisk makes a workspace. A content of "-> x" is a symbolic link, and "=> x" a hard one.
func onDisk(t testing.TB, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path, content := filepath.Join(dir, files[i]), files[i+1]
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, ok := strings.CutPrefix(content, "-> "); ok && err == nil {
			err = os.Symlink(target, path)
		} else if target, ok := strings.CutPrefix(content, "=> "); ok && err == nil {
			err = os.Link(filepath.Join(dir, target), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func expect(t *testing.T, got workspace.Workspace, want string) {
	t.Helper()
	if summary(got) != want {
		t.Errorf("got:\n%swant:\n%s", summary(got), want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	expect(t, workspace.Load(inMemory(map[string]string{
		"agents.md":    "lower case",
		"SOUL.md":      "\xff\xfeo\x00l\x00\xe1\x00\r\x00\n\x00",
		"TOOLS.md":     "\xef\xbb\xbfone\rtwo",
		"IDENTITY.md":  "n\x00o\x00",
		"USER.md":      "# User\r\n\r\nIn M\xe1laga.",
		"HEARTBEAT.md": "exact",
		"Heartbeat.md": "other",
		"memory.md":    "second",
		"MEMORY.md":    "first",
		"memory/a.md":  "never injected",
	}), workspace.Options{}), `AGENTS.md=agents.md "lower case"
SOUL.md=SOUL.md "olá\n"
TOOLS.md=TOOLS.md "one\ntwo"
USER.md=USER.md "# User\n\nIn M�laga."
HEARTBEAT.md=HEARTBEAT.md "exact"
MEMORY.md=MEMORY.md "first"
memory.md=memory.md "second"
IDENTITY.md: skipped: not text: it holds NUL bytes (binary, or UTF-16 without a byte-order mark); save it as UTF-8
USER.md: line 3 is not UTF-8, so some characters are lost; save the file as UTF-8
Heartbeat.md: skipped: HEARTBEAT.md differs only in letter case, and is read instead
`)
}

func TestOnlyTheFirstSixCanBeMissing(t *testing.T) {
	got := workspace.Load(os.DirFS(filepath.Join(t.TempDir(), "absent")), workspace.Options{})
	var names []string
	for _, f := range got.Files {
		names = append(names, f.Name)
	}
	if want := "AGENTS.md SOUL.md TOOLS.md IDENTITY.md USER.md HEARTBEAT.md"; strings.Join(names, " ") != want || summary(got) != "" {
		t.Errorf("missing %v, with %q; want %s", names, summary(got), want)
	}
}

func TestLinksAndOddFiles(t *testing.T) {
	dir := onDisk(t,
		"elsewhere/soul", "kept elsewhere",
		"ws/AGENTS.md", "rules",
		"ws/SOUL.md", "-> ../elsewhere/soul",
		"ws/TOOLS.md", "-> AGENTS.md",
		"ws/IDENTITY.md", "-> gone",
		"ws/USER.md/inside", "",
		"ws/HEARTBEAT.md", "",
	)
	if err := os.Truncate(filepath.Join(dir, "ws/HEARTBEAT.md"), 5<<30); err != nil {
		t.Fatal(err)
	}
	expect(t, workspace.Load(os.DirFS(filepath.Join(dir, "ws")), workspace.Options{}), `AGENTS.md=AGENTS.md "rules"
SOUL.md=SOUL.md "kept elsewhere"
IDENTITY.md: skipped: a dangling link to gone
USER.md: skipped: a folder, not a regular file
HEARTBEAT.md: skipped: too large: 5120 MiB, over the limit of 64 MiB
`)
}

func TestSharedRunGetsNothingPrivateUnderAnyName(t *testing.T) {
	dir := onDisk(t,
		"user.md", "secret",
		"MEMORY.md", "secret",
		"vault/2027-01-01.md", "secret",
		"vault/loop", "-> .",
		"memory", "-> vault",
		"AGENTS.md", "rules",
		"SOUL.md", "-> MEMORY.md",
		"TOOLS.md", "=> user.md",
		"IDENTITY.md", "-> vault/2027-01-01.md",
	)
	expect(t, workspace.Load(os.DirFS(dir), workspace.Options{Shared: true}), `AGENTS.md=AGENTS.md "rules"
SOUL.md: skipped: it is a link to a private file, and this run is shared
TOOLS.md: skipped: it is a link to a private file, and this run is shared
IDENTITY.md: skipped: it is a link to a private file, and this run is shared
`)
}

func TestOnlyAHeartbeatGetsItsListInASharedRun(t *testing.T) {
	files := inMemory(map[string]string{"HEARTBEAT.md": "tasks", "USER.md": "secret"})
	names := []string{workspace.Heartbeat, workspace.User}
	expect(t, workspace.Load(files, workspace.Options{Shared: true, Names: names[:1]}), "")
	expect(t, workspace.Load(files, workspace.Options{Shared: true, Only: names}), `HEARTBEAT.md=HEARTBEAT.md "tasks"`+"\n")

	linked := os.DirFS(onDisk(t, "MEMORY.md", "secret", "HEARTBEAT.md", "-> MEMORY.md"))
	expect(t, workspace.Load(linked, workspace.Options{Shared: true, Only: names}),
		"HEARTBEAT.md: skipped: it is a link to a private file, and this run is shared\n")
}

func TestBootstrapIsReadOnlyWhileTheWorkspaceIsNew(t *testing.T) {
	for _, c := range []struct {
		name, content string
		isNew         bool
	}{
		{"memory/.gitkeep", "", true},
		{".openclaw/workspace-state.json", `{"bootstrapSeededAt": "2027-01-01"}`, true},
		{".openclaw/workspace-state.json", `{"onboardingCompletedAt": "2027-01-01"}`, false},
		{"memory.md", "a fact", false},
		{"memory/2027-01-01.md", "a note", false},
	} {
		got := workspace.Load(inMemory(map[string]string{"BOOTSTRAP.md": "hello", c.name: c.content}),
			workspace.Options{Names: []string{workspace.Bootstrap}})
		if (len(got.Files) == 1) != c.isNew {
			t.Errorf("with %s %s: got %+v", c.name, c.content, got.Files)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, chars := range []int{18_000, 150_000, 1_500_000} {
		b.Run(fmt.Sprint("chars=", chars), func(b *testing.B) {
			var files []string
			for _, name := range workspace.All() {
				files = append(files, name, strings.Repeat("- Keep the answer short, please.\n", chars/7/33))
			}
			fsys := os.DirFS(onDisk(b, files...))
			b.ReportAllocs()
			for b.Loop() {
				workspace.Load(fsys, workspace.Options{})
			}
		})
	}
}

func TestCopiesOfPrivateFilesArePrivate(t *testing.T) {
	for name, want := range map[string]bool{
		"USER.md.bak": true, ".user.md.swp": true, "user (1).md": true, "Copy of MEMORY.md": true, "memory-2026.md": true,
		"memory.bak/a.md": true, "memory-old/a.md": true,
		"HEARTBEAT.md": true, "heartbeat.md~": true, "backup/MEMORY.md": true, ".trash/USER 2.md": true, "a/b/#user.md#": true,
		"old/USER.sync-conflict-20270101-ABC.md": true, "old/USER (Ann's conflicted copy).md": true, "old/Copy of MEMORY.md.gz": true,
		"backup/memory/people/ann.md": true, "backup/memory-2026/2026-01-01.md": true,
		"docs/USER_GUIDE.md": false, "docs/memory-leaks.md": false, "src/memory/alloc.go": false, "src/user.go": false,
		"meetings/2027-01-01.md": false, "heartbeat.py": false, "skills/board/HEARTBEAT.md": false,
		"user_guide.md": false, "memory-game.py": false, "users.md": false, "skills/memory/SKILL.md": false,
	} {
		if workspace.IsPrivatePath(name) != want {
			t.Errorf("IsPrivatePath(%q) is %v", name, !want)
		}
	}
}
