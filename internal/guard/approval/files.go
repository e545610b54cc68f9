package approval

import (
	"os"

	"github.com/chela-agent/chela/internal/base/subpath"
)

// Files say what a run's file tools may do, by absolute paths.
type Files interface {
	CanRead(path string) bool
	// CanReadAll is CanRead for a path and all that lies under it.
	CanReadAll(path string) bool
	CanWrite(path string) bool
}

// A fileChecker judges what a command does with the files that it is given. Its fields are those of [Options].
type fileChecker struct {
	files     Files
	contained bool
	writable  folders
}

// mayRead reports whether a program in dir may be given a file or, with all, a whole folder. In a contained run none may,
// since a command that is still running there could put a link in the file's place after this check.
func (f fileChecker) mayRead(dir, name string, all bool) bool {
	path := resolve(dir, name)
	switch {
	case f.files == nil, f.contained, path == "":
		return false
	case subpath.Within(withoutLinks(path), "/proc"), subpath.Within(withoutLinks(path), "/dev"):
		// These would show the command's own variables.
		return false
	case all:
		return f.files.CanReadAll(path)
	}
	return f.files.CanRead(path)
}

// mayWrite reports whether a granted command may send its output to a file. A contained run's may not, for the reason that
// [fileChecker.mayRead] gives. Neither may one write through a link whose target is yet to be made.
func (f fileChecker) mayWrite(path string) bool {
	if f.files == nil || f.contained || path == "" {
		return false
	}
	info, err := os.Lstat(path)
	return (err != nil || info.Mode().IsRegular()) && f.writable.lieOnPathTo(path) && f.files.CanWrite(path)
}
