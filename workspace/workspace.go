// Package workspace reads an agent's bootstrap files, as OpenClaw lays them
// out, into the form that the prompt package injects.
package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/prompt"
)

// MaxFileBytes is the size above which a file is skipped unread.
const MaxFileBytes = 64 << 20

// The bootstrap files.
const (
	Agents    = "AGENTS.md"
	Soul      = "SOUL.md"
	Tools     = "TOOLS.md"
	Identity  = "IDENTITY.md"
	User      = "USER.md"
	Heartbeat = "HEARTBEAT.md"
	Bootstrap = "BOOTSTRAP.md" // the first-run ritual; read only while the workspace is new
	Memory    = "MEMORY.md"    // every spelling is read, so memory.md too
)

// All returns the bootstrap files' names, in the order in which they are injected.
func All() []string {
	return []string{Agents, Soul, Tools, Identity, User, Heartbeat, Bootstrap, Memory}
}

// Options choose what [Load] reads. The zero value reads all, for the owner.
type Options struct {
	// Names replaces [All]. It may hold other files, as slash-separated paths
	// in the workspace.
	Names []string
	// Only, unless nil, narrows the run to files of these names, whatever Names
	// and the hooks say. Sub-agents, for example, get [Agents] and [Tools].
	Only []string
	// Shared says that others may read the reply, so that nothing which
	// [PrivateFiles] covers is read, under any name. The one exception is
	// [Heartbeat] if Only names it, for a heartbeat that reports to a group.
	Shared bool
	// Hooks run in turn on the files that were read. They are given nothing that
	// Only or Shared withholds, and what they return is checked for it: by name,
	// by where its path leads, and by its text.
	Hooks []Hook
}

func (o Options) allows(name string) bool {
	return o.Only == nil || slices.ContainsFunc(o.Only, func(only string) bool { return strings.EqualFold(only, name) })
}

// isOwnHeartbeat reports whether name is HEARTBEAT.md and [Options.Only] names it, as for a heartbeat run.
func (o Options) isOwnHeartbeat(name string) bool {
	return o.Only != nil && usualName(name) == Heartbeat && o.allows(name)
}

// keepsPrivate reports whether the run's audience must not get the file at a path.
func (o Options) keepsPrivate(name string) bool {
	return o.Shared && looksPrivate(name) && !o.isOwnHeartbeat(name)
}

// A Workspace is the result of [Load].
type Workspace struct {
	Files    []prompt.File
	Problems []Problem // for the owner to see
	Changes  []Change  // by the hooks
	// Err is a [*HookError], or nil. A hook that failed may have been redacting,
	// so there are then no Files.
	Err error
}

// A Problem is a file that was skipped, or read only in part.
type Problem struct {
	Path  string `json:"path"`
	Cause string `json:"cause"`
}

func (p Problem) String() string { return p.Path + ": " + p.Cause }

// Load reads the bootstrap files at the top of fsys, usually an [os.DirFS].
// Names match in any letter case, links are followed, and one file under two
// names is read once. Only a hook can make it fail: what it cannot read is a
// [Problem], and counts as missing.
func Load(fsys fs.FS, opts Options) Workspace {
	l := loader{Options: opts, fsys: fsys}
	var err error
	l.entries, err = fs.ReadDir(fsys, ".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.report("the workspace", "cannot be listed: "+cmp.Or(errors.Unwrap(err), err).Error())
	}
	if opts.Shared {
		l.private = l.findPrivate()
	}
	if opts.Names == nil {
		opts.Names = All()
	}
	seen := map[string]bool{}
	for _, name := range opts.Names {
		name = usualName(path.Clean(name))
		switch {
		case !fs.ValidPath(name):
			l.report(name, "skipped: it is not a path inside the workspace")
		case seen[name] || !opts.allows(name) || opts.keepsPrivate(name) || name == Bootstrap && !l.isNew():
		default:
			l.load(name)
		}
		seen[name] = true
	}
	if len(opts.Hooks) > 0 {
		l.runHooks()
	}
	return l.Workspace
}

// IsBootstrapName reports whether name is one of [All], in any letter case.
func IsBootstrapName(name string) bool { return slices.Contains(All(), usualName(name)) }

func usualName(name string) string {
	for _, usual := range All() {
		if strings.EqualFold(usual, name) {
			return usual
		}
	}
	return name
}

type loader struct {
	Workspace
	Options
	fsys    fs.FS
	entries []fs.DirEntry
	private *PrivateFiles // nil unless the run is shared
	loaded  []fs.FileInfo
}

func (l *loader) findPrivate() *PrivateFiles {
	return findPrivate(l.fsys, func(name string) bool { return isPrivateName(name) && !l.isOwnHeartbeat(name) })
}

func (l *loader) load(name string) {
	paths := l.find(name)
	if len(paths) > 0 && l.isReserved(paths[0]) {
		paths = nil
	}
	if name == Memory {
		for _, path := range paths {
			if name := memoryName(path, paths); !l.read(name, path) {
				l.Files = append(l.Files, prompt.File{Name: name, Missing: true, Unreadable: true})
			}
		}
		return
	}
	if (len(paths) == 0 || !l.read(name, paths[0])) && name != Bootstrap {
		l.Files = append(l.Files, prompt.File{Name: name, Missing: true, Unreadable: len(paths) > 0})
	}
	for _, other := range paths[min(1, len(paths)):] {
		if info, err := fs.Stat(l.fsys, other); err == nil && !l.has(info) {
			l.report(other, "skipped: "+paths[0]+" differs only in letter case, and is read instead")
		}
	}
}

// isReserved reports whether path is the sticky folder with which a running sandbox
// keeps a missing file from being created. No other spelling may then take its place.
func (l *loader) isReserved(path string) bool {
	i := slices.IndexFunc(l.entries, func(e fs.DirEntry) bool { return e.Name() == path && e.IsDir() })
	if i < 0 {
		return false
	}
	info, err := l.entries[i].Info()
	return err == nil && info.Mode()&fs.ModeSticky != 0
}

// find returns the paths of the files that have name, whose last part matches in any letter case.
func (l *loader) find(name string) []string {
	dir, base := path.Split(name)
	if dir == "" {
		return spellings(l.entries, name)
	}
	entries, _ := fs.ReadDir(l.fsys, path.Clean(dir)) // After an error, the file counts as missing.
	paths := spellings(entries, base)
	for i := range paths {
		paths[i] = dir + paths[i]
	}
	return paths
}

// read adds a file, and reports whether the run now has its text.
func (l *loader) read(name, path string) bool {
	info, err := fs.Stat(l.fsys, path)
	if err == nil && l.has(info) {
		return true
	}
	if err == nil && l.private != nil && l.private.Has(info) {
		l.report(path, "skipped: it is a link to a private file, and this run is shared")
		return false
	}
	text, err := textfile.Read(l.fsys, path, MaxFileBytes)
	if err != nil {
		l.report(path, "skipped: "+err.Error())
		return false
	}
	if warning := text.Warning(); warning != "" {
		l.report(path, warning)
	}
	l.loaded = append(l.loaded, info)
	l.Files = append(l.Files, prompt.File{Name: name, Path: path, Content: text.Content})
	return true
}

func (l *loader) has(info fs.FileInfo) bool { return containsFile(l.loaded, info) }

func (l *loader) report(path, cause string) { l.Problems = append(l.Problems, Problem{path, cause}) }

// spellings returns the entries that are name in some letter case, the exact one first.
func spellings(entries []fs.DirEntry, name string) (paths []string) {
	for _, entry := range entries {
		switch found := entry.Name(); {
		case found == name:
			paths = slices.Insert(paths, 0, found)
		case strings.EqualFold(found, name):
			paths = append(paths, found)
		}
	}
	return paths
}

// memoryName tells several memory files apart, and gives an odd spelling that stands alone the usual name.
func memoryName(path string, all []string) string {
	if len(all) == 1 && path != strings.ToLower(Memory) {
		return Memory
	}
	return path
}

func containsFile(files []fs.FileInfo, info fs.FileInfo) bool {
	return slices.ContainsFunc(files, func(other fs.FileInfo) bool { return os.SameFile(other, info) })
}
