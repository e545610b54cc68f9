package install

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	skillFile = "SKILL.md"

	maxBytes     = 100 << 20
	maxFiles     = 5_000
	maxNameBytes = 500
	// maxEntries bounds a whole source, of which the skill may be a small part.
	maxEntries = 100_000
)

// A file is part of a skill, held in memory so that all is checked before any is written.
type file struct {
	name       string // with slashes
	data       []byte
	executable bool
}

// An entry is anything but a folder in an archive or under a folder, not yet read.
type entry struct {
	name string
	info fs.FileInfo
	open func() (io.ReadCloser, error)
}

func listZip(data []byte) (entries []entry, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // An insecure path is refused below, with its name.
		return nil, fmt.Errorf("the archive cannot be read: %w", err)
	}
	if len(archive.File) > maxEntries {
		return nil, fmt.Errorf("the archive has over %d entries", maxEntries)
	}
	for _, f := range archive.File {
		name := strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "./") // Windows PowerShell writes backslashes.
		if !utf8.ValidString(name) {
			return nil, fmt.Errorf("the name %.200q is not UTF-8; unpack the archive, and install its folder", f.Name)
		}
		if name != "" && (!fs.ValidPath(strings.TrimSuffix(name, "/")) || name == ".") {
			return nil, fmt.Errorf("%.200q is not a path inside the skill's folder", f.Name)
		}
		if !f.Mode().IsDir() && !strings.HasSuffix(name, "/") && !isExcluded(name) {
			entries = append(entries, entry{name, f.FileInfo(), f.Open})
		}
	}
	return entries, nil
}

// listFolder lists what is below dir, except the paths that skip accepts. It follows no link.
func listFolder(dir string, skip func(name string) bool) (entries []entry, err error) {
	folder, seen := os.DirFS(dir), 0
	err = fs.WalkDir(folder, ".", func(name string, d fs.DirEntry, err error) error {
		seen++
		switch {
		case err != nil:
			return err
		case seen > maxEntries:
			return fmt.Errorf("%s has over %d entries", dir, maxEntries)
		case d.IsDir() && skip(name):
			return fs.SkipDir
		case d.IsDir() || skip(name):
			return nil
		}
		info, err := d.Info()
		entries = append(entries, entry{name, info, func() (io.ReadCloser, error) { return folder.Open(name) }})
		return err
	})
	return entries, err
}

// isJunk reports whether a path is one that systems and interpreters leave behind, and that nobody would miss.
func isJunk(name string) bool {
	return hasPart(name, ".ds_store", "thumbs.db", "__macosx", "__pycache__")
}

// isExcluded reports whether a path is never installed. A .git folder can make git run commands.
func isExcluded(name string) bool { return isJunk(name) || hasPart(name, ".git") }

func hasPart(name string, parts ...string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool { return slices.Contains(parts, part) })
}

// unpack reads the skill in the folder dir or, if that has none, the only one below it.
func unpack(entries []entry, dir string) ([]file, error) {
	dir, err := skillFolder(entries, strings.Trim(path.Clean("/"+filepath.ToSlash(dir)), "/"))
	if err != nil {
		return nil, err
	}
	// A source must not bring its own record, which would say where updates come from.
	entries = slices.DeleteFunc(under(entries, dir), func(e entry) bool { return isRecord(e.name) })
	if err := check(entries); err != nil {
		return nil, err
	}
	files := make([]file, len(entries))
	for i, e := range entries {
		var data bytes.Buffer
		if err := e.copyTo(&data); err != nil {
			return nil, err
		}
		files[i] = file{e.name, data.Bytes(), e.info.Mode()&0o100 != 0}
	}
	return files, nil
}

// under returns the entries below dir, named from there.
func under(entries []entry, dir string) (inside []entry) {
	for _, e := range entries {
		if name, found := strings.CutPrefix(e.name, dir+"/"); found || dir == "" {
			inside = append(inside, entry{name, e.info, e.open})
		}
	}
	return inside
}

func skillFolder(entries []entry, dir string) (string, error) {
	var found []string
	for _, e := range under(entries, dir) {
		if strings.EqualFold(e.name, skillFile) {
			return dir, nil
		}
		if strings.EqualFold(path.Base(e.name), skillFile) {
			found = append(found, path.Join(dir, path.Dir(e.name)))
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("it has no %s", path.Join(dir, skillFile))
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("it holds %d skills, so choose one with --path: %.1000s", len(found), strings.Join(found, ", "))
}

// check refuses a skill that would not be the same plain files on every system, or is too large.
func check(entries []entry) error {
	if len(entries) > maxFiles {
		return fmt.Errorf("it has over %d files", maxFiles)
	}
	left, taken := int64(maxBytes), names{}
	for _, e := range entries {
		switch size := e.info.Size(); {
		case !isSafeName(e.name):
			return fmt.Errorf("%.200q is not a safe name for a file", e.name)
		case e.info.Mode()&fs.ModeSymlink != 0:
			return fmt.Errorf("%q is a link, and a skill may hold only plain files", e.name)
		case !e.info.Mode().IsRegular():
			return fmt.Errorf("%q is a device, pipe or socket, and a skill may hold only plain files", e.name)
		case size < 0 || size > left:
			return fmt.Errorf("%q takes the skill past %d MiB", e.name, maxBytes>>20)
		default:
			left -= size
		}
		if err := taken.claim(e.name); err != nil {
			return err
		}
	}
	return nil
}

func isSafeName(name string) bool {
	return len(name) <= maxNameBytes && filepath.IsLocal(name) &&
		!strings.ContainsAny(name, `\:`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// names maps each path, in lower case, to its spelling, which ends in a slash for a folder.
type names map[string]string

func (n names) claim(name string) error {
	for at, slash := name, ""; at != "."; at, slash = path.Dir(at), "/" {
		key := strings.ToLower(at)
		if other, taken := n[key]; taken && (slash == "" || other != at+slash) {
			return fmt.Errorf("%q collides with %q", at+slash, other)
		}
		n[key] = at + slash
	}
	return nil
}

// copyTo writes the content to w. It reads no more than the size that was checked, whatever an archive would inflate to.
func (e entry) copyTo(w io.Writer) error {
	r, err := e.open()
	if err != nil {
		return fmt.Errorf("cannot read %q: %w", e.name, err)
	}
	defer r.Close()
	n, err := io.Copy(w, io.LimitReader(r, e.info.Size()+1))
	if err == nil && n != e.info.Size() {
		err = errors.New("its size has changed")
	}
	if err != nil {
		return fmt.Errorf("cannot read %q: %w", e.name, err)
	}
	return nil
}
