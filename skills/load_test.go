package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/skills"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

// writeSkills puts a plain skill in each of the folders under dir.
func writeSkills(t testing.TB, dir string, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		write(t, dir, folder+"/SKILL.md", "---\ndescription: d\n---\n")
	}
}

// bareLinux is a host with nothing installed or set.
func bareLinux() skills.Options {
	return skills.Options{OS: "linux", Getenv: func(string) string { return "" }}
}

func loadDir(dir string, opts skills.Options) []skills.Skill {
	return skills.Load([]skills.Root{{Dir: dir, Source: skills.Workspace}}, opts)
}

func loadText(t testing.TB, text string, opts skills.Options) skills.Skill {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "folder/SKILL.md", text)
	list := loadDir(dir, opts)
	if len(list) != 1 {
		t.Fatalf("got %d skills from one file", len(list))
	}
	return list[0]
}

func verdict(s skills.Skill) string {
	switch {
	case s.Eligible:
		return "offered" + s.Reason
	case s.Broken:
		return "broken: " + s.Reason
	}
	return "withheld: " + s.Reason
}

// checkList compares a line for each skill, with paths relative to dir.
func checkList(t *testing.T, dir string, list []skills.Skill, want string) {
	t.Helper()
	got := "\n"
	for _, s := range list {
		got += fmt.Sprintf("%s %s %s %s%s\n", s.Name, s.Source, s.Path, verdict(s), s.Warning)
	}
	if got = filepath.ToSlash(strings.ReplaceAll(got, dir+string(filepath.Separator), "")); got != want {
		t.Errorf("got:%swant:%s", got, want)
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/files.txtar")
	must(t, err)
	var out strings.Builder
	for _, file := range archive.Files {
		dir := t.TempDir()
		write(t, dir, file.Name+"/SKILL.md", string(file.Data))
		s := loadDir(dir, bareLinux())[0]
		fmt.Fprintf(&out, "%s: %q\n\t%s\n", s.Name, s.Description, verdict(s))
		if s.Key != s.Name || s.Env != nil {
			fmt.Fprintf(&out, "\tkey %s, env %v, primary %s\n", s.Key, s.Env, s.PrimaryEnv)
		}
		if s.Warning != "" {
			fmt.Fprintf(&out, "\twarning: %s\n", s.Warning)
		}
	}
	golden.Check(t, "files.golden", out.String())
}

func TestHowAFileIsSavedMakesNoDifference(t *testing.T) {
	const clean = "---\nname: café\ndescription: >\n  Brew\n  it\nmetadata:\n  openclaw:\n    os: darwin\n---\nBody.\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for form, text := range map[string]string{
		"clean":           clean,
		"BOM":             "\uFEFF" + clean,
		"CRLF":            crlf,
		"UTF-16":          string(wide),
		"trailing spaces": strings.ReplaceAll(clean, "\n", "  \n"),
		"no last newline": strings.TrimSuffix(clean, "\nBody.\n"),
	} {
		got := loadText(t, text, bareLinux())
		want := skills.Skill{
			Name: "café", Key: "café", Description: "Brew it", Path: got.Path, Source: skills.Workspace,
			Reason: "needs the OS darwin, and this is linux",
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", form, got)
		}
	}
}

func TestLegacyEncodingIsOfferedWithAWarning(t *testing.T) {
	s := loadText(t, "---\ndescription: caf\xe9 hours\n---\n", bareLinux())
	if !s.Eligible || s.Description != "caf\uFFFD hours" || !strings.HasPrefix(s.Warning, "line 2 is not UTF-8") {
		t.Errorf("got %+v", s)
	}
}

func TestRunawayNameGivesWayToTheFolders(t *testing.T) {
	s := loadText(t, "---\ndescription: d\nname: "+strings.Repeat("n", 256), bareLinux())
	if s.Name != "folder" || !strings.Contains(s.Warning, "the name is over 255 bytes") {
		t.Errorf("got %+v", s)
	}
}

func TestPrecedence(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	writeSkills(t, dir,
		"w/skills/z", "w/skills/a", "w/.agents/skills/a", "w/.agents/skills/b", "h/.agents/skills/b", "h/.agents/skills/c",
		"s/skills/c", "s/skills/d", "g/workshop-skills/d", "g/workshop-skills/e", "b/e", "b/f", "x2/f", "x2/g", "x1/g",
		"b/gated", "b/unread")
	write(t, dir, "w/skills/old-z/SKILL.md", "---\nname: z\ndescription: d\n---\n")
	write(t, dir, "w/skills/gated/SKILL.md", "---\ndescription: d\nmetadata: {openclaw: {os: 'darwin'}}\n---\n")
	write(t, dir, "w/skills/unread/SKILL.md", strings.Repeat("x", 101))
	folders := skills.Folders{Workspace: "w", Home: "h", State: "s", Agent: "g", Bundled: "b", Extra: []string{"x1", "x2"}}
	opts := bareLinux()
	opts.MaxFileBytes = 100
	checkList(t, dir, skills.Load(folders.Roots(), opts), `
a workspace w/skills/a/SKILL.md offered
gated workspace w/skills/gated/SKILL.md withheld: needs the OS darwin, and this is linux
unread workspace w/skills/unread/SKILL.md broken: cannot read SKILL.md: too large: 101 bytes, over the limit of 100 bytes
z workspace w/skills/z/SKILL.md offered
z workspace w/skills/old-z/SKILL.md withheld: shadowed by the workspace skill at w/skills/z/SKILL.md
a project w/.agents/skills/a/SKILL.md withheld: shadowed by the workspace skill at w/skills/a/SKILL.md
b project w/.agents/skills/b/SKILL.md offered
b personal h/.agents/skills/b/SKILL.md withheld: shadowed by the project skill at w/.agents/skills/b/SKILL.md
c personal h/.agents/skills/c/SKILL.md offered
c managed s/skills/c/SKILL.md withheld: shadowed by the personal skill at h/.agents/skills/c/SKILL.md
d managed s/skills/d/SKILL.md offered
d workshop g/workshop-skills/d/SKILL.md withheld: shadowed by the managed skill at s/skills/d/SKILL.md
e workshop g/workshop-skills/e/SKILL.md offered
e bundled b/e/SKILL.md withheld: shadowed by the workshop skill at g/workshop-skills/e/SKILL.md
f bundled b/f/SKILL.md offered
gated bundled b/gated/SKILL.md withheld: shadowed by the workspace skill at w/skills/gated/SKILL.md
unread bundled b/unread/SKILL.md offered
f extra x2/f/SKILL.md withheld: shadowed by the bundled skill at b/f/SKILL.md
g extra x2/g/SKILL.md offered
g extra x1/g/SKILL.md withheld: shadowed by the extra skill at x2/g/SKILL.md
`)
}

func TestDiscovery(t *testing.T) {
	dir := t.TempDir()
	writeSkills(t, dir, "root", "root/outer", "root/outer/example", "root/.git/x", "root/node_modules/x",
		"root/1/2/3/4/5/six", "root/1/2/3/4/5/6/seven")
	write(t, dir, "root/lower/skill.md", "Text.")
	write(t, dir, "root/no-skill/README.md", "Text.")
	must(t, os.MkdirAll(filepath.Join(dir, "root/odd/SKILL.md"), 0o755))
	roots := []skills.Root{{filepath.Join(dir, "root"), skills.Workspace}, {filepath.Join(dir, "absent"), skills.Managed}}
	got := skills.Load(roots, bareLinux())
	got[0].Path = strings.ReplaceAll(got[0].Path, "SKILL.md", "skill.md") // where the file system ignores case
	checkList(t, dir, got, `
lower workspace root/lower/skill.md offered
odd workspace root/odd/SKILL.md broken: cannot read SKILL.md: a folder, not a regular file
outer workspace root/outer/SKILL.md offered
root workspace root/SKILL.md offered
seven workspace root/1/2/3/4/5/6/seven/SKILL.md broken: it lies more than 6 folders below its root
six workspace root/1/2/3/4/5/six/SKILL.md offered
`)
}

func TestVastTreeIsReportedAndNearSkillsKept(t *testing.T) {
	dir := t.TempDir()
	writeSkills(t, dir, "root/z")
	for i := range 10_001 {
		must(t, os.MkdirAll(filepath.Join(dir, "root/tree", fmt.Sprint(i)), 0o755))
	}
	checkList(t, dir, loadDir(filepath.Join(dir, "root"), bareLinux()), `
root workspace root broken: it holds over 10000 folders that are not skills, so the search stopped
z workspace root/z/SKILL.md offered
`)
}

// writeMany writes n skills of about 2.7 KB each.
func writeMany(t testing.TB, n int, metadata string) (dir string) {
	dir = t.TempDir()
	for i := range n {
		write(t, dir, fmt.Sprintf("skills/s%d/SKILL.md", i), fmt.Sprintf("---\nname: s%d\ndescription: %s\n%s---\n%s", i,
			strings.Repeat("Use it when asked. ", 10), metadata, strings.Repeat("Take the next step with care.\n", 83)))
	}
	return dir
}

func TestSkillsAreNotCapped(t *testing.T) {
	if got := len(skills.Catalog(loadDir(writeMany(t, 1000, ""), bareLinux()))); got != 1000 {
		t.Errorf("offered %d of 1000", got)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, form := range []struct{ name, metadata string }{
		{"plain", ""},
		{"json5", `metadata: {"openclaw": {"emoji": "x", "requires": {"bins": ["go"], "env": ["HOME"]}}}` + "\n"},
		{"yaml", "metadata:\n  openclaw:\n    emoji: x\n    requires:\n      bins: [go]\n      env: [HOME]\n"},
	} {
		for _, n := range []int{30, 1000} {
			b.Run(fmt.Sprintf("%s/%d", form.name, n), func(b *testing.B) {
				dir := writeMany(b, n, form.metadata)
				roots := skills.Folders{Workspace: dir, Home: b.TempDir(), State: b.TempDir(), Agent: b.TempDir()}.Roots()
				b.ReportAllocs()
				for b.Loop() {
					if got := len(skills.Load(roots, skills.Options{})); got != n {
						b.Fatalf("loaded %d of %d", got, n)
					}
				}
			})
		}
	}
}
