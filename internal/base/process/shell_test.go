package process

import (
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestWindowsGetsGitsBashAndNeverWSLs(t *testing.T) {
	const wsl, gits = "/Windows/system32/bash.exe ", " /Git/bin/bash.exe"
	for _, c := range []struct{ goos, onPath, elsewhere, want string }{
		{"windows", wsl + "/Git/cmd/git.exe", gits, "/Git/bin/bash.exe"},
		{"windows", "/Microsoft/WindowsApps/bash.exe /Git/mingw64/bin/git.exe", gits, "/Git/bin/bash.exe"},
		{"windows", "/msys64/usr/bin/bash.exe /Git/cmd/git.exe", gits, "bash"},
		{"windows", wsl + "/MinGit/cmd/git.exe", "", ""},
		{"windows", wsl, "", ""},
		{"linux", wsl, "", "bash"},
		{"linux", "/Git/cmd/git.exe", gits, ""},
	} {
		lookPath := func(name string) (string, error) {
			for file := range strings.FieldsSeq(c.onPath + c.elsewhere) {
				if file == filepath.ToSlash(name) || path.Base(file) == name+".exe" && strings.Contains(c.onPath, file) {
					return file, nil
				}
			}
			return "", exec.ErrNotFound
		}
		if got := findBash(c.goos, lookPath); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
