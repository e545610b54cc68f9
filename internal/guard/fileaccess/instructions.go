package fileaccess

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/workspace"
)

// bootFile is what OpenClaw runs at each start, on the same workspace.
const bootFile = "BOOT.md"

// InstructionFiles tells the files that a private run obeys from all others.
type InstructionFiles struct{ rules *Rules }

// InstructionFiles returns those of the workspace.
func (r *Rules) InstructionFiles() InstructionFiles { return InstructionFiles{r} }

// Paths returns the files and folders that a private run obeys, and so no shared
// run may change: injected files, memory and skills. Hooks are among [Rules.CodePaths].
// The last part of each path stands for all its [Spellings], and need not exist.
func (in InstructionFiles) Paths() (paths []string, err error) {
	for _, name := range slices.Concat(workspace.All(), []string{bootFile, "memory", "skills", ".agents"}, in.rules.Injected) {
		paths = append(paths, filepath.Join(in.rules.Workspace, name))
	}
	if in.rules.Instructions == nil {
		return paths, nil
	}
	more, err := in.rules.Instructions()
	if err != nil {
		return nil, fmt.Errorf("a shared chat can write nothing until it is known which files a private one follows: %w", err)
	}
	return append(paths, more...), nil
}

// Spellings returns what exists at a path, with its last part in any letter case.
func Spellings(path string) (found []string) {
	dir, base := filepath.Split(path)
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has nothing to load
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), base) {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	return found
}

// refuseWrite refuses a write to what a private run obeys, under any name.
func (in InstructionFiles) refuseWrite(given, target string) error {
	paths, err := in.cachedPaths()
	if err == nil && in.isAmong(paths, given, target) {
		return errInstructions
	}
	return err
}

func (in InstructionFiles) cachedPaths() (_ []string, err error) {
	if in.rules.instructionCache == nil {
		in.rules.instructionCache, err = in.Paths()
	}
	return in.rules.instructionCache, err
}

// A linkSearch finds whether a path leads to one target file, through folders, symbolic links or hard links.
type linkSearch struct {
	workspace, target string
	info              fs.FileInfo // of target, or nil
	seen              map[string]bool
}

func (s linkSearch) leadsToTarget(path string) bool {
	path = followLinks(path)
	// A link to the workspace, or to a folder above it, would make an instruction of every file.
	if s.seen[path] || subpath.Within(s.workspace, path) {
		return false
	}
	s.seen[path] = true
	if subpath.WithinFold(s.target, path) {
		return true
	}
	found := false
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error { // the function returns no failure
		switch {
		case err != nil: // what cannot be listed cannot be loaded
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0 && s.leadsToTarget(name), s.isTarget(entry):
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func (s linkSearch) isTarget(entry fs.DirEntry) bool {
	if s.info == nil || !entry.Type().IsRegular() {
		return false
	}
	info, err := entry.Info()
	return err == nil && os.SameFile(info, s.info)
}

// followLinks is [RealPath] that also follows a link to what does not exist yet.
func followLinks(path string) string {
	const maxLinks = 40 // as in Linux
	for range maxLinks {
		path = RealPath(path)
		link, rest := path, ""
		for link != filepath.Dir(link) {
			if _, err := os.Lstat(link); err == nil {
				break
			}
			link, rest = filepath.Dir(link), filepath.Join(filepath.Base(link), rest)
		}
		target, err := os.Readlink(link)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		path = filepath.Join(target, rest)
	}
	return path
}
