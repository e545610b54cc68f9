package memory

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/workspace"
)

const notesDir = "memory"

// Notes are what a run may remember.
type Notes struct {
	// Workspace holds the memory files and the memory folder. Its folders must open as [*os.File].
	Workspace fs.FS
	Excerpts  []Excerpt
	Extras    []Extra
}

// An Excerpt is the part of a bootstrap file that the prompt had no room for.
type Excerpt struct {
	Path                string
	Content             string // of the whole file, as the prompt was given it
	FirstLine, LastLine int
}

func (e Excerpt) text() string {
	lines := strings.SplitAfterN(e.Content, "\n", e.LastLine+1)
	return strings.Join(lines[min(e.FirstLine-1, len(lines)):min(e.LastLine, len(lines))], "")
}

// isNote reports whether a clean path names a memory file, or Markdown in the memory folder.
func isNote(name string) bool {
	top, rest, nested := strings.Cut(name, "/")
	if !nested {
		return strings.EqualFold(name, workspace.Memory)
	}
	return strings.EqualFold(top, notesDir) && isMarkdown(rest) && !strings.Contains("/"+rest, "/.")
}

func isMarkdown(name string) bool {
	return strings.EqualFold(path.Ext(name), ".md") || strings.EqualFold(path.Ext(name), ".markdown")
}

// Open returns a note as it is saved, or the text of a file that has an excerpt, and its size in
// bytes. The path is relative to the workspace. A note that nobody wrote is [fs.ErrNotExist].
func (n Notes) Open(name string) (io.ReadCloser, int64, error) {
	if e, ok := n.excerpt(name); ok {
		return io.NopCloser(strings.NewReader(e.Content)), int64(len(e.Content)), nil
	}
	fsys, inner, ok := n.locate(name)
	if !ok {
		return nil, 0, errors.New("not a note; notes are MEMORY.md and the Markdown files under memory/")
	}
	info, err := textfile.Stat(fsys, inner)
	if errors.Is(err, fs.ErrNotExist) {
		files, _ := n.list()
		if i := slices.IndexFunc(files, func(f file) bool { return strings.EqualFold(f.path, name) }); i >= 0 {
			fsys, inner, _ = n.locate(files[i].path)
			info, err = textfile.Stat(fsys, inner)
		}
	}
	if err != nil {
		return nil, 0, err
	}
	note, err := fsys.Open(inner)
	return note, info.Size(), cause(err)
}

// Near returns the paths of a few notes from the time that a path names or, failing that, from the nearest.
func (n Notes) Near(name string) (paths []string) {
	wanted := periodInName(name)
	if wanted == (period{}) {
		return nil
	}
	type dated struct {
		path string
		away day
	}
	var all []dated
	files, _ := n.list()
	for _, f := range files {
		if p := periodInName(f.path); p != (period{}) {
			all = append(all, dated{f.path, max(p.first-wanted.last, wanted.first-p.last, 0)})
		}
	}
	slices.SortFunc(all, func(a, b dated) int { return cmp.Or(cmp.Compare(a.away, b.away), cmp.Compare(a.path, b.path)) })
	for _, d := range all[:min(len(all), 3)] {
		paths = append(paths, d.path)
	}
	return paths
}

func (n Notes) excerpt(name string) (Excerpt, bool) {
	i := slices.IndexFunc(n.Excerpts, func(e Excerpt) bool { return strings.EqualFold(e.Path, name) })
	if i < 0 || isNote(name) {
		return Excerpt{}, false
	}
	return n.Excerpts[i], true
}

// passages reads a listed file. The warning says what could not be decoded.
func (n Notes) passages(name string) (found []passage, warning string, err error) {
	if e, ok := n.excerpt(name); ok {
		return split(e.text(), e.FirstLine), "", nil
	}
	fsys, inner, _ := n.locate(name)
	text, err := textfile.Read(fsys, inner, workspace.MaxFileBytes)
	return split(text.Content, 1), text.Warning(), err
}

// A file is a note or an excerpt, unread.
type file struct {
	path  string
	stamp stamp
}

// list returns the files to search, in no order, and what could not be listed.
func (n Notes) list() ([]file, []string) {
	l := lister{fsys: n.Workspace}
	l.folder(".")
	for _, e := range n.Excerpts {
		if !isNote(e.Path) {
			l.files = append(l.files, file{e.Path, stamp(digest(fmt.Sprint(e.FirstLine, " ", e.text())))})
		}
	}
	for _, e := range n.Extras {
		l.extra(e)
	}
	l.skipInvalidNames()
	if len(n.Extras) == 0 {
		return l.files, l.warnings
	}
	// An extra folder may hold notes, or another extra. The first listing of a file counts.
	slices.SortStableFunc(l.files, func(a, b file) int { return cmp.Compare(a.path, b.path) })
	return slices.CompactFunc(l.files, func(a, b file) bool { return a.path == b.path }), l.warnings
}

func digest(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // A hash's Write cannot fail.
	return h.Sum64()
}

type lister struct {
	fsys     fs.FS
	files    []file
	warnings []string
	seen     []fs.FileInfo // the folders and memory files, which links may repeat
}

func (l *lister) folder(name string) {
	dir, entries, err := l.open(name)
	if err != nil {
		if name != "." || !errors.Is(err, fs.ErrNotExist) {
			l.skip(name, err)
		}
		return
	}
	defer dir.Close()
	prefix := strings.TrimPrefix(name+"/", "./")
	if name == "." { // Sorting prefers MEMORY.md to a link named memory.md.
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	}
	var others []fs.DirEntry
	notes := entries[:0]
	for _, entry := range entries {
		switch base := entry.Name(); {
		case base[0] == '.', name == "." && !strings.EqualFold(base, notesDir) && !isNote(base):
		case name == "." || !entry.Type().IsRegular():
			others = append(others, entry)
		case isMarkdown(base):
			notes = append(notes, entry)
		}
	}
	for _, entry := range others {
		if l.follow(prefix + entry.Name()) {
			notes = append(notes, entry)
		}
	}
	l.files = slices.Grow(l.files, len(notes))
	for i, s := range stamps(dir, notes) {
		l.files = append(l.files, file{prefix + notes[i].Name(), s})
	}
}

// open lists a folder without [fs.ReadDir], whose sorting would be a tenth of a search.
func (l *lister) open(name string) (*os.File, []fs.DirEntry, error) {
	opened, err := l.fsys.Open(name)
	if err != nil {
		return nil, nil, err
	}
	dir := opened.(*os.File)
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return nil, nil, errors.Join(cause(err), dir.Close())
	}
	return dir, entries, nil
}

// follow enters a folder, and reports whether anything else is to be read as a
// note. What is wrong with one is told when it is read.
func (l *lister) follow(name string) bool {
	info, err := fs.Stat(l.fsys, name)
	switch {
	case err != nil:
		if isNote(name) || path.Ext(name) == "" {
			_, err = textfile.Bytes(l.fsys, name, 0) // Its error explains a dangling link.
			l.skip(name, err)
		}
		return false
	case !info.IsDir() && strings.Contains(name, "/"):
		return isNote(name)
	case slices.ContainsFunc(l.seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return false
	}
	l.seen = append(l.seen, info)
	if info.IsDir() && !strings.EqualFold(name, workspace.Memory) {
		l.folder(name)
		return false
	}
	return isNote(name)
}

// skipInvalidNames drops the files whose paths are not UTF-8, as from an old archive. An [fs.FS] lists those, but cannot open them.
func (l *lister) skipInvalidNames() {
	l.files = slices.DeleteFunc(l.files, func(f file) bool {
		invalid := !utf8.ValidString(f.path)
		if invalid {
			l.skip(strings.ToValidUTF8(f.path, "\uFFFD"), errors.New("its name is not UTF-8; rename it"))
		}
		return invalid
	})
}

func (l *lister) skip(name string, err error) {
	l.warnings = append(l.warnings, fmt.Sprintf("%s: skipped: %v", name, cause(err)))
}

// cause returns an error without the path that the system puts in it.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
