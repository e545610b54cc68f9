package fileaccess_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// tree pairs a path in a home folder with its content: "-> x" is a symbolic link, and "=> x" a hard one.
var tree = []string{
	"outside.txt", "outside",
	"dotfiles/soul.md", "soul",
	"dotfiles/other.md", "other",
	"vault/2027-01-01.md", "note",
	"state/chela.json", "key",
	"state/logs/today", "log",
	"state/chela.json.bak.1", "key",
	"state/skills/tool/.env", "token",
	"state/ws/MEMORY copy.md", "memory",
	"state/skills/tool/SKILL.md", "skill",
	"state/skills/tool/escape", "-> ../../../outside.txt",
	"state/ws/agents.md", "rules",
	"state/ws/SOUL.md", "-> ../../dotfiles/soul.md",
	"state/ws/TOOLS.md", "-> ../chela.json",
	"state/ws/USER.md", "user",
	"state/ws/USER.md.bak", "user",
	"state/ws/memory", "-> ../../vault",
	"state/ws/notes/plain.md", "plain",
	"state/ws/notes/soft", "-> ../USER.md",
	"state/ws/notes/hard", "=> vault/2027-01-01.md",
	"state/ws/notes/config", "=> state/chela.json",
	"state/ws/notes/up", "-> ../../..",
	"state/ws/notes/dangling", "-> ../../../new.txt",
	"state/ws/hooks/greet/handler.js", "code",
	"state/ws/code", "-> hooks",
	"state/ws/.git/config", "git",
}

func newHome(t *testing.T) string {
	home := t.TempDir()
	for i := 0; i < len(tree); i += 2 {
		path, content := filepath.Join(home, tree[i]), tree[i+1]
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch target := content[min(3, len(content)):]; {
		case err != nil:
		case strings.HasPrefix(content, "-> "):
			err = os.Symlink(target, path)
		case strings.HasPrefix(content, "=> "):
			err = os.Link(filepath.Join(home, target), path)
		default:
			err = os.WriteFile(path, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func newRules(home string) *fileaccess.Rules {
	return &fileaccess.Rules{
		Workspace: filepath.Join(home, "state/ws"),
		Home:      home,
		Injected:  []string{"agents.md", "SOUL.md", "TOOLS.md"},
		Readable:  []string{filepath.Join(home, "state/skills/tool")},
		Closed:    []string{filepath.Join(home, "state")},
		Secrets:   []string{filepath.Join(home, "state/chela.json")},
	}
}

func write(rules *fileaccess.Rules, path, content string) error {
	return rules.Update(path, func([]byte) ([]byte, error) { return []byte(content), nil })
}

// outcome gives the start of a refusal, or else success.
func outcome(path, success string, err error) string {
	if err == nil {
		return success
	}
	words := strings.Fields(strings.TrimPrefix(err.Error(), path+": "))
	return "NO: " + strings.TrimRight(strings.Join(words[:min(4, len(words))], " "), ";,")
}

func TestWhoReachesWhat(t *testing.T) {
	paths := []string{
		".", "AGENTS.md", "SOUL.md", "~/dotfiles/soul.md", "~/dotfiles/other.md", "TOOLS.md",
		"notes/plain.md", "notes/new/file.md", "notes", "USER.md", "user.MD", "USER.md.bak", "MEMORY.md", "memory/2027-01-01.md", "~/vault/2027-01-01.md",
		"notes/soft", "notes/hard", "notes/config", "notes/up/outside.txt", "notes/dangling", "../../outside.txt", "../chela.json", "../logs/today",
		"~/state/skills/tool/SKILL.md", "~/state/skills/tool/.env", "MEMORY copy.md", "../chela.json.bak.1", "~/state/skills/tool/escape", "hooks/greet/handler.js", "code/new.js", ".git/config",
	}
	var got strings.Builder
	for _, run := range []struct {
		name   string
		adjust func(*fileaccess.Rules)
	}{
		{"the owner, in private", func(*fileaccess.Rules) {}},
		{"the owner, in a group", func(r *fileaccess.Rules) { r.Shared = true }},
		{"someone else", func(r *fileaccess.Rules) { r.Shared, r.NonOwner = true, true }},
	} {
		fmt.Fprintf(&got, "== %s: path, read, write\n", run.name)
		for _, path := range paths {
			rules := newRules(newHome(t))
			run.adjust(rules)
			file, err := rules.Read(path)
			var data []byte
			if file.Content != nil {
				data, err = io.ReadAll(file.Content)
				file.Content.Close()
			}
			read := outcome(path, string(data)+strings.Join(file.Names, " "), err)
			fmt.Fprintf(&got, "%-30s %-34s %s\n", path, read, outcome(path, "written", write(rules, path, "new")))
		}
	}
	golden.Check(t, "access.txt", got.String())
}

func TestWorkspaceThatHoldsTheStateFolder(t *testing.T) {
	home := newHome(t)
	rules := newRules(home)
	rules.Workspace = home
	for path, want := range map[string]bool{"outside.txt": true, "state/skills/tool/SKILL.md": true, "state/logs/today": false, "state/chela.json": false} {
		if _, err := rules.Read(path); (err == nil) != want {
			t.Errorf("reading %s: %v", path, err)
		}
	}
	if err := write(rules, "state/skills/tool/SKILL.md", "new"); err == nil {
		t.Error("a managed skill was overwritten")
	}
}

func TestWorkspaceThatIsTheStateFolder(t *testing.T) {
	home := newHome(t)
	rules := newRules(home)
	rules.Workspace = filepath.Join(home, "state")
	for path, want := range map[string]bool{"logs/today": true, "chela.json": false, "chela.json.bak.1": false} {
		if _, err := rules.Read(path); (err == nil) != want {
			t.Errorf("reading %s: %v", path, err)
		}
	}
}

func TestUpdateKeepsLinksAndModes(t *testing.T) {
	home := newHome(t)
	rules, target := newRules(home), filepath.Join(home, "dotfiles/soul.md")
	if err := os.Chmod(target, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := write(rules, "soul.md", "new"); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	if _, err := os.Readlink(filepath.Join(rules.Workspace, "SOUL.md")); err != nil || string(data) != "new" || info.Mode().Perm() != 0o700 {
		t.Errorf("link: %v; target %q, mode %v", err, data, info.Mode())
	}

	if err := os.Chmod(target, 0o444); err != nil {
		t.Fatal(err)
	}
	if err := write(rules, "SOUL.md", "newer"); err == nil {
		t.Error("a read-only file was replaced")
	}
}

func TestShow(t *testing.T) {
	rules := fileaccess.Rules{Workspace: "/home/ana/ws", Home: "/home/ana"}
	for path, want := range map[string]string{"/home/ana/ws/a/b": "a/b", "/home/ana/wsx": "~/wsx", "/home/anabel": "/home/anabel"} {
		if got := rules.Show(path); got != want {
			t.Errorf("Show(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestTheBoundaryHoldsNoLinkOutAndNoSecret(t *testing.T) {
	rules := newRules(newHome(t))
	boundary := rules.Boundary()
	for name, want := range map[string]bool{
		"notes/plain.md": true, "notes/soft": true, "new.md": true,
		"SOUL.md": false, "TOOLS.md": false, "notes/config": false, "notes/up/outside.txt": false,
	} {
		if got := boundary.Holds(rules.HostPath(name)); got != want {
			t.Errorf("holds %s: %v", name, got)
		}
	}
}

func TestALinkDisguisesNoNoteOfASandboxsWorkspace(t *testing.T) {
	rules := newRules(t.TempDir())
	rules.DistrustLinks, rules.Shared = true, true
	note := rules.HostPath("memory/2027/01-01.md")
	if err := errors.Join(
		os.MkdirAll(filepath.Dir(note), 0o755), os.WriteFile(note, nil, 0o644),
		os.Link(note, rules.HostPath("hard.md")), os.WriteFile(rules.HostPath("plain.md"), nil, 0o644),
	); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{"plain.md": true, "hard.md": false} {
		if _, err := rules.Read(path); (err == nil) != want {
			t.Errorf("reading %s: %v", path, err)
		}
	}
}
