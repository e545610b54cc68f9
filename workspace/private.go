package workspace

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
)

// notesDir holds the daily notes.
const notesDir = "memory"

// IsPrivatePath reports whether a clean, slash-separated path in a workspace
// names USER.md, HEARTBEAT.md, a memory file or anything under memory/, whether or
// not it exists. Copies count too, at any depth but in skills: "USER copy.md",
// MEMORY.md.bak, memory-old/, .trash/USER.md or backup/memory/2027-01-01.md.
func IsPrivatePath(name string) bool {
	parts := strings.Split(name, "/")
	if isPrivateName(parts[0]) {
		return true
	}
	if parts[0] == "skills" || strings.HasPrefix(name, ".agents/skills/") { // Many skills have a page on memory or heartbeats.
		return false
	}
	folders, base := parts[:len(parts)-1], parts[len(parts)-1]
	if !isMarkdown(base) { // A program's src/memory/ must stay readable.
		return false
	}
	return isNamedAfter(base, "user", notesDir, "heartbeat") ||
		slices.ContainsFunc(folders, func(folder string) bool { return isNamedAfter(folder, notesDir) })
}

// isMarkdown also holds for a backup of such a file, as in USER.md.bak.
func isMarkdown(name string) bool { return strings.Contains(strings.ToLower(name), ".md") }

// copyWords are those that people, editors and sync programs add to the name of a copy.
var copyWords = []string{"copy", "of", "old", "bak", "backup", "orig", "saved", "archive", "conflict", "v"}

// isNamedAfter reports whether a name is one of the stems, apart from its
// extensions, numbers, copyWords and any remark in brackets.
func isNamedAfter(name string, stems ...string) bool {
	name = strings.TrimLeft(strings.ToLower(name), ".#")
	if end := strings.IndexAny(name, ".("); end >= 0 {
		name = name[:end]
	}
	words := slices.DeleteFunc(wordsOf(name), func(word string) bool { return slices.Contains(copyWords, word) })
	return len(words) == 1 && slices.Contains(stems, words[0])
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isPrivateName judges a name at the top of the workspace, where a looser likeness is enough.
func isPrivateName(name string) bool {
	if isMarkdown(name) && isNamedAfter(name, "user", notesDir, "heartbeat") {
		return true
	}
	words := wordsOf(name)
	name = strings.TrimLeft(strings.ToLower(name), ".#")
	stem, _, hasExtension := strings.Cut(name, ".")
	startsWithMemory := len(words) > 0 && strings.EqualFold(words[0], notesDir)
	if !isMarkdown(name) {
		return stem == notesDir || startsWithMemory && !hasExtension
	}
	return startsWithMemory || stem == "user" || strings.HasPrefix(stem, "user ") || slices.Contains(words, "USER") ||
		slices.Contains(words, "MEMORY")
}

// PrivateFiles is the set of files that only the owner may see. It knows them
// by identity, so that a symbolic or hard link does not disguise one.
type PrivateFiles struct {
	files, dirs []fs.FileInfo
	names       []string
	paths       []string // of files
}

// FindPrivate collects the files that [IsPrivatePath] names at the top of a workspace, and all under such folders.
func FindPrivate(fsys fs.FS) *PrivateFiles { return findPrivate(fsys, isPrivateName) }

func findPrivate(fsys fs.FS, isPrivate func(name string) bool) *PrivateFiles {
	p := new(PrivateFiles)
	entries, _ := fs.ReadDir(fsys, ".") // What cannot be listed cannot be loaded either.
	for _, entry := range entries {
		if isPrivate(entry.Name()) {
			p.names = append(p.names, entry.Name())
			p.add(fsys, entry.Name())
		}
	}
	return p
}

func (p *PrivateFiles) add(fsys fs.FS, name string) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
	case !info.IsDir():
		p.files, p.paths = append(p.files, info), append(p.paths, name)
	case !containsFile(p.dirs, info): // Links can form a loop.
		p.dirs = append(p.dirs, info)
		entries, _ := fs.ReadDir(fsys, name)
		for _, entry := range entries {
			p.addEntry(fsys, path.Join(name, entry.Name()), entry)
		}
	}
}

// addEntry goes by the listing where there is no link to follow, since a file system may check each path at length.
func (p *PrivateFiles) addEntry(fsys fs.FS, name string, entry fs.DirEntry) {
	if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
		p.files, p.paths = append(p.files, info), append(p.paths, name)
		return
	}
	if entry.Type()&fs.ModeSymlink != 0 {
		p.names = append(p.names, name)
	}
	p.add(fsys, name)
}

// Has reports whether a file or folder, as [os.Stat] describes it, is private.
func (p *PrivateFiles) Has(info fs.FileInfo) bool {
	return containsFile(p.files, info) || containsFile(p.dirs, info)
}

// Paths returns the path in the workspace of each private file.
func (p *PrivateFiles) Paths() []string { return p.paths }

// Names returns paths in the workspace from which, following links, all the private files are reached.
func (p *PrivateFiles) Names() []string { return p.names }
