package install

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/setup/clawhub/clawhubtest"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

type member = clawhubtest.File

func unzip(data []byte) ([]file, error) {
	entries, err := listZip(data)
	if err != nil {
		return nil, err
	}
	return unpack(entries, "")
}

// claiming returns an archive whose one file holds four bytes, and claims a size.
func claiming(t *testing.T, size uint64) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	w, err := archive.CreateRaw(&zip.FileHeader{Name: skillFile, CompressedSize64: 4, UncompressedSize64: size})
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(w, "text")
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestArchives(t *testing.T) {
	with := func(more ...member) []byte { return clawhubtest.Zip(append(more, member{Name: skillFile})...) }
	many := make([]member, maxFiles)
	for i := range many {
		many[i].Name = fmt.Sprint(i)
	}
	var got strings.Builder
	for _, c := range []struct {
		name string
		data []byte
	}{
		{"modes", with(member{Name: "bin/"}, member{Name: "./bin/run", Mode: fs.ModeSetuid | 0o777})},
		{"records and clutter", with(member{Name: ".clawhub/Origin.json"}, member{Name: ".GIT/config"}, member{Name: ".env.example"})},
		{"wrapped", clawhubtest.Zip(member{Name: "a/skill.md"}, member{Name: "__MACOSX/a/SKILL.md"}, member{Name: "link", Mode: fs.ModeSymlink})},
		{"from PowerShell", clawhubtest.Zip(member{Name: `a\bin\`}, member{Name: `a\bin\run`}, member{Name: `a\SKILL.md`})},
		{"code page", with(member{Name: "caf\x82.md"})},
		{"several", clawhubtest.Zip(member{Name: "a/SKILL.md"}, member{Name: "b/SKILL.md"})},
		{"no skill", clawhubtest.Zip(member{Name: "README.md"})},
		{"parent", with(member{Name: "a/../../x"})},
		{"absolute", with(member{Name: "/x"})},
		{"backslash", with(member{Name: `..\x`})},
		{"drive", with(member{Name: "C:x"})},
		{"control", with(member{Name: "a\nb"})},
		{"link", with(member{Name: "out", Text: "..", Mode: fs.ModeSymlink})},
		{"device", with(member{Name: "disk", Mode: fs.ModeDevice})},
		{"twice", with(member{Name: skillFile})},
		{"case", with(member{Name: "skill.md"})},
		{"folders' case", with(member{Name: "Docs/a"}, member{Name: "docs/b"})},
		{"file as folder", with(member{Name: "a"}, member{Name: "a/b"})},
		{"many", with(many...)},
		{"bomb", claiming(t, 1<<40)},
		{"negative size", claiming(t, 1<<63)},
		{"understated size", claiming(t, 1)},
		{"cut short", with()[:40]},
	} {
		files, err := unzip(c.data)
		fmt.Fprintf(&got, "%s:", c.name)
		for _, f := range files {
			fmt.Fprintf(&got, " %s%s", f.name, map[bool]string{true: "*"}[f.executable])
		}
		if err != nil {
			fmt.Fprintf(&got, " refused: %v", err)
		}
		fmt.Fprintln(&got)
	}
	golden.Check(t, "archives.txt", got.String())
}

func FuzzNames(f *testing.F) {
	f.Add("a/b", "A/c")
	f.Add("./../x", "x/SKILL.md")
	f.Fuzz(func(t *testing.T, a, b string) {
		if len(a)+len(b) > 2000 {
			return
		}
		files, _ := unzip(clawhubtest.Zip(member{Name: skillFile}, member{Name: a}, member{Name: b}))
		seen := map[string]bool{}
		for _, f := range files {
			if !filepath.IsLocal(f.name) || filepath.ToSlash(filepath.Clean(f.name)) != f.name || seen[strings.ToLower(f.name)] {
				t.Errorf("%q was accepted", f.name)
			}
			seen[strings.ToLower(f.name)] = true
		}
	})
}
