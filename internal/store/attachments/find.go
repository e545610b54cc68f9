package attachments

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Ref returns the last two parts of a saved file's path, however a run sees it. They name the file within its folder.
func Ref(filePath string) string {
	dir, name := path.Split(strings.ReplaceAll(filePath, `\`, "/"))
	return path.Base(dir) + "/" + name
}

// IsRef reports whether a text has the form of a [Ref].
func IsRef(ref string) bool {
	entry, name, _ := strings.Cut(ref, "/")
	const entryLength = 9 // That is the origin's letter, and eight digits of the hash.
	isEntry := len(entry) == entryLength && strings.Trim(entry[1:], "0123456789abcdef") == ""
	return isEntry && fs.ValidPath(ref) && !strings.ContainsAny(name, `/\`) && name != ""
}

// Find returns the file that a [Ref] names.
func (f Folder) Find(ref string) (File, error) {
	if !IsRef(ref) {
		return File{}, fmt.Errorf("%.80q names no attachment", ref)
	}
	filePath := filepath.Join(f.Path(), filepath.FromSlash(ref))
	info, err := os.Lstat(filePath)
	if err != nil || !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is no longer kept; attachments go after %d days", path.Base(ref), KeptDays)
	}
	return File{filePath, info.Size()}, nil
}
