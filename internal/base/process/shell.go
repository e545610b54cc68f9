package process

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Shell returns the arguments that run a script without the user's start-up files.
func Shell(script string) []string {
	if bash := findBash(runtime.GOOS, exec.LookPath); bash != "" {
		return []string{bash, "--noprofile", "--norc", "-c", script}
	}
	return []string{"sh", "-c", script}
}

// findBash returns "" if there is none. On Windows, the one on PATH may be WSL's launcher, which would run the script in
// another system, without this one's paths and variables. Git has a real one, but by default puts only git.exe on PATH.
func findBash(goos string, lookPath func(string) (string, error)) string {
	onPath, err := lookPath("bash")
	if err == nil && (goos != "windows" || !isWSLLauncher(onPath)) {
		return "bash"
	}
	if goos != "windows" {
		return ""
	}
	git, err := lookPath("git")
	if err != nil {
		return ""
	}
	for _, root := range []string{"..", "../.."} { // git.exe is in cmd or bin, or in mingw64/bin.
		if bash, err := lookPath(filepath.Join(filepath.Dir(git), root, "bin", "bash.exe")); err == nil {
			return bash
		}
	}
	return ""
}

func isWSLLauncher(path string) bool {
	folder := filepath.Base(filepath.Dir(path))
	return strings.EqualFold(folder, "System32") || strings.EqualFold(folder, "WindowsApps")
}
