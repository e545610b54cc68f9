package fileaccess_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
)

const (
	note     = "# Monday\n\n- Saw the doctor about the knee.\n- Owes Ola 400 for the rent.\n"
	knownKey = "sk-known-0123456789"
)

// sharedRules lays out a workspace for an owner's turn in a group. "-> x" is a symbolic link, and "=> x" a hard one.
func sharedRules(t testing.TB, files ...string) *fileaccess.Rules {
	t.Helper()
	dir := fileaccess.RealPath(t.TempDir())
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, ok := strings.CutPrefix(pair[1], "-> "); ok {
			err = errors.Join(err, os.Symlink(target, path))
		} else if target, ok := strings.CutPrefix(pair[1], "=> "); ok {
			err = errors.Join(err, os.Link(filepath.Join(dir, target), path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(pair[1]), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return &fileaccess.Rules{Workspace: dir, Shared: true, Mask: redact.New(func() []string { return []string{knownKey} })}
}

func zipOf(t *testing.T, name, content string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	member, err := archive.Create(name)
	if err == nil {
		_, err = member.Write([]byte(content))
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func tarOf(t *testing.T, name, content string) string {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	_, writeErr := archive.Write([]byte(content))
	if err := errors.Join(err, writeErr, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func gzipOf(t *testing.T, content string) string {
	var data bytes.Buffer
	packer := gzip.NewWriter(&data)
	_, err := packer.Write([]byte(content))
	if err := errors.Join(err, packer.Close()); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestASharedRunGetsNoCopyAndNoKey(t *testing.T) {
	private := []string{
		"memory/2027-01-04.md", note, "HEARTBEAT.md", "tasks",
		"backup/MEMORY.md", "old", ".trash/ann.md", "old", "notes/.trash/ann.md", "old", "notes/.chela-ABC", "half",
		"backup/2027-01-04.md", note, "notes/renamed.txt", strings.ReplaceAll(note, "\n", "\r\n") + "- And a line.\n",
		".env", "A=1", "app/.env.local", "A=1", "app/prod.env", "A=1", "app/secrets.yaml", "a: 1", "skills/x/.env", "A=1",
		"app/id", "-----BEGIN OPENSSH PRIVATE KEY-----\nabc", "app/run.sh", "curl -u " + knownKey, ".obsidian/workspace.json", "{}",
		"out/a.zip", zipOf(t, "ws/USER.md", "old"), "out/b.zip", zipOf(t, "x.txt", note), "out/c.tar", tarOf(t, "./.env", "A=1"),
		"out/d.tgz", gzipOf(t, tarOf(t, "ws/memory/a.md", "old")), "out/e.gz", gzipOf(t, note), "out/f.7z", "7z\xbc\xaf\x27\x1c",
		"out/main.md", "# agent:main:main\n\nSession a, private, 2 messages.\n", "out/main.json", `{"session":{"key":"agent:main:main"`,
	}
	open := []string{
		"rota.md", "Tuesday: Ola does the dishes and the floors.\nWednesday: Ann cooks.\n- Owes Ola 400 for the rent.\n",
		"meetings/2027-01-04.md", "# Monday\n\nAgreed on the trip.\n", "backup/rota.md", "Tuesday: Ola.", "empty.md", "",
		".gitignore", "*.o", "app/.eslintrc", "{}", "app/.env.example", "A=",
		"app/secrets.go", "package app", "app/memory/alloc.go", "package memory",
		"out/photos.zip", zipOf(t, "a.jpg", "pixels"), "out/site.tgz", gzipOf(t, tarOf(t, "index.html", "<p>Hello</p>")),
	}
	rules := sharedRules(t, slices.Concat(private, open)...)
	hidden := rules.FindPrivateIn(rules.Workspace)
	for files, want := range map[*[]string]bool{&private: false, &open: true} {
		for pair := range slices.Chunk(*files, 2) {
			name := pair[0]
			_, err := rules.Read(name)
			folder, _ := rules.Read(filepath.Dir(name))
			listed := slices.Contains(folder.Names, filepath.Base(name))
			mounted := !slices.ContainsFunc(hidden, func(path string) bool { return strings.HasPrefix(rules.HostPath(name)+"/", path+"/") })
			attachErr := rules.CheckAttach(name)
			if (err == nil) != want || (attachErr == nil) != want || listed != want || mounted != want {
				t.Errorf("%s: read: %v; attach: %v; listed: %v; in a sandbox: %v", name, err, attachErr, listed, mounted)
			}
		}
	}

	rules.Shared = false
	for pair := range slices.Chunk(private, 2) {
		if _, err := rules.Read(pair[0]); err != nil {
			t.Errorf("in private: %v", err)
		}
	}
}

func TestAnInjectedFileWithAKeyIsNotAttached(t *testing.T) {
	rules := sharedRules(t, "TOOLS.md", "The key is "+knownKey)
	rules.Injected = []string{"TOOLS.md"}
	if _, err := rules.Read("TOOLS.md"); err != nil {
		t.Errorf("it cannot be read, though a result is masked: %v", err)
	}
	if rules.CheckAttach("TOOLS.md") == nil || len(rules.FindPrivateIn(rules.Workspace)) != 1 {
		t.Error("it can be had unmasked")
	}
}

func TestASharedRunWritesNothingThatAPrivateOneObeys(t *testing.T) {
	rules := sharedRules(t,
		"persona/soul.txt", "calm", "soul.md", "-> persona/soul.txt", "IDENTITY.md", "-> persona/later/name.txt",
		"AGENTS.md", "rules", "notes/hard", "=> AGENTS.md", "notes/soft", "-> ../AGENTS.md",
		"vault/a.md", "note", "memory", "-> vault",
		"lib/trains/run.sh", "run", "skills/trains", "-> ../lib/trains", "skills/trains-home", "-> ..",
		"team/rules.txt", "rules",
	)
	rules.Instructions = func() ([]string, error) {
		return []string{rules.HostPath("team/RULES.txt"), rules.HostPath("more")}, nil
	}
	for _, name := range []string{
		"AGENTS.md", "Tools.MD", "TOOLS.md/x", "BOOTSTRAP.md", "boot.md", "HEARTBEAT.md", "app/AGENTS.md", "app/SKILL.md",
		"persona/soul.txt", "persona/later/name.txt", "notes/hard", "notes/soft", "vault/new/deep/a.txt",
		"skills/new/run.sh", ".agents/skills/new/run.sh", "lib/trains/run.sh", "team/rules.txt", "more/new/run.sh",
	} {
		err := fileaccess.Editor{Rules: rules}.Remove(name)
		if err == nil || !strings.Contains(err.Error(), "the owner can ask in a private chat") {
			t.Errorf("changing %s: %v", name, err)
		}
	}
	for _, name := range []string{"rota.md", "persona/other.txt", "notes/new/list.md", "lib/other.sh", "team/minutes.md"} {
		if err := write(rules, name, "text"); err != nil {
			t.Error(err)
		}
	}

	rules = sharedRules(t)
	rules.Instructions = func() ([]string, error) { return nil, errors.New("a hook failed") }
	if err := write(rules, "rota.md", "more"); err == nil {
		t.Error("a file was written, though a hook may inject it")
	}
}

// BenchmarkSharedSearch is a run's first look at 2,000 files, beside ten years of notes.
func BenchmarkSharedSearch(b *testing.B) {
	var files []string
	for i := range 3650 {
		files = append(files, fmt.Sprintf("memory/%d.md", i), strings.Repeat(fmt.Sprintf("- A private fact, number %d.\n", i), 40))
	}
	for i := range 2000 {
		files = append(files, fmt.Sprintf("work/%d.md", i), strings.Repeat(fmt.Sprintf("- An open fact, number %d.\n", i), 100))
	}
	fresh := *sharedRules(b, files...)
	for name, look := range map[string]func(*fileaccess.Rules){
		"read":    func(r *fileaccess.Rules) { _, _ = r.Read("work/1.md") },
		"list":    func(r *fileaccess.Rules) { _, _ = r.Read("work") },
		"sandbox": func(r *fileaccess.Rules) { r.FindPrivateIn(r.Workspace) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				look(new(fresh))
			}
		})
	}
}
