package execenv

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/skills"
	"github.com/chela-agent/chela/workspace"
)

// ownerTexts reads what the owner has written for every run: the bootstrap files, the skills and the jobs.
type ownerTexts struct{ env *Environment }

func (e *Environment) ownerTexts() ownerTexts { return ownerTexts{e} }

// instructions sorts the run's files and skills. MEMORY.md takes any append, so it is no evidence of what the owner wants.
func (t ownerTexts) instructions() (in outsider.Instructions) {
	for _, f := range t.env.Files {
		isAny := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, filepath.Base(f.Path)) })
		}
		if isAny(workspace.Tools) {
			in.Tools = append(in.Tools, f.Content)
		} else if !isAny(workspace.Memory) {
			in.Files = append(in.Files, f.Content)
		}
		if isAny(workspace.User, workspace.Memory, workspace.Tools, workspace.Heartbeat) {
			in.Private = append(in.Private, f.Content)
		}
	}
	for _, skill := range t.env.Skills {
		in.Tools = append(in.Tools, readStart(skill.Path))
	}
	return in
}

// isNamed reports whether the bootstrap files, a skill or a job name a file.
func (t ownerTexts) isNamed(ctx context.Context, path string) bool {
	hasItsName := func(name string) bool { return strings.EqualFold(filepath.Base(name), filepath.Base(path)) }
	return slices.ContainsFunc(t.namedFiles(ctx, hasItsName), func(named string) bool {
		return strings.EqualFold(fileaccess.RealPath(named), fileaccess.RealPath(path))
	})
}

// namedFiles returns the host paths of those wanted files that the bootstrap files, the skills or the jobs name.
// It reads the bootstrap files anew, since this run may not have been given all that another is.
func (t ownerTexts) namedFiles(ctx context.Context, wanted func(name string) bool) (paths []string) {
	texts := t.env.JobTexts(ctx)
	for _, name := range slices.Concat(workspace.All(), t.env.Access.Injected) {
		if !isMemoryFile(name) { // It is a record of work, and names whatever was worked on.
			texts = append(texts, readStart(filepath.Join(t.env.Agent.Workspace, name)))
		}
	}
	for _, skill := range t.env.Skills {
		texts = append(texts, readStart(skill.Path))
	}
	isSeparator := func(r rune) bool { return r <= ' ' || strings.ContainsRune("`'\"()[]<>{},;:=*|\\", r) }
	for _, text := range texts {
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, `\n`, " "), isSeparator) {
			word = strings.TrimRight(word, ".!?")
			if strings.ContainsAny(word, "./") && wanted(word) {
				paths = append(paths, t.env.Access.HostPath(word))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func isMemoryFile(name string) bool { return strings.EqualFold(filepath.Base(name), workspace.Memory) }

// readStart returns as much of a file as a skill's may hold, or "" if it is no regular file.
func readStart(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	data, _ := textfile.Head(os.DirFS(dir), name, skills.DefaultMaxFileBytes) // What could be read is of use.
	return string(data)
}
