package execenv

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/dirtree"
	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/guard/outsider"
)

// authorship is what undo knows of who has changed the files around a running command.
type authorship struct {
	// unknown says that undo could not look, so the command may have changed anything.
	unknown bool
	// suspect are the paths that the command may have changed since its last review.
	suspect []string
	// byOthers are those that the file tools, or another turn's command, have written since it started.
	byOthers []string
}

func (a authorship) suspects(d outsider.Difference) bool {
	return a.unknown || d.IsAmong(a.suspect)
}

// A commandState is how a command stands when its changes are reviewed.
type commandState struct {
	// host returns one that the command has connected to, or "".
	host    func() string
	authors func() authorship
	// late says that the model may never get the note, so the owner is told too.
	late bool
	// outlived says that the command is one that a gateway keeps, so the owner may well be at work beside it.
	outlived bool
}

// review takes back what the command may not change, and returns a note for the model, or "" if all may stay.
// What stays becomes the state to which later changes are taken back.
func (f *followedFiles) review(ctx context.Context, now commandState) string {
	if f == nil || f.source == "" && now.host() == "" && !now.outlived {
		return ""
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	began := time.Now()
	differences := f.snapshot.Differences()
	if len(differences) == 0 {
		return ""
	}
	source := f.source
	if host := now.host(); host != "" { // This is asked after the reading, which may have met what a new connection brought.
		source = "a command's output from " + host
	}
	authors := now.authors()
	var unwanted []outsider.Difference
	for _, d := range differences {
		switch {
		case source == "" || f.isAllowed(d) || f.isOwnData(d):
		case !authors.suspects(d):
			if !isStillSince(d.Path, began) { // Undo may have seen another state than the one that was read.
				continue
			}
		case f.admitsToMemory(ctx, d, source, now.outlived):
		case now.outlived && f.isOwnersEdit(d, authors):
			f.tellOnce(ctx, outsider.DoubtLine(f.show([]string{d.Path}), ""))
		default:
			unwanted = append(unwanted, d)
			continue
		}
		f.snapshot.Accept(d)
	}
	if len(unwanted) == 0 {
		return ""
	}
	return f.takeBack(ctx, unwanted, source, now.late)
}

// isStillSince reports whether a path, or the folder that lacks it, has not changed since some time.
func isStillSince(path string, since time.Time) bool {
	const tick = 20 * time.Millisecond // A file system's clock lags by less.
	status, err := dirtree.Lstat(path)
	if err != nil {
		return path != filepath.Dir(path) && isStillSince(filepath.Dir(path), since)
	}
	return status.Changed < since.Add(-tick).UnixNano()
}

func (f *followedFiles) isAllowed(d outsider.Difference) bool {
	return slices.ContainsFunc(f.allowed, func(path string) bool {
		return subpath.WithinFold(d.Path, path) || d.IsNewFolder() && subpath.WithinFold(path, d.Path)
	})
}

// admitsToMemory reports whether a change is one to MEMORY.md that stays, and has the owner told of it. Since any command can add
// to that file, taking back what may be the owner's rewrite would guard little.
func (f *followedFiles) admitsToMemory(ctx context.Context, d outsider.Difference, source string, outlived bool) bool {
	added, onlyAdds := d.Addition()
	switch {
	case !d.IsFile() || !f.env.Access.InstructionFiles().IsLongTermMemory(d.Path) || !onlyAdds && !outlived:
		return false
	case onlyAdds && strings.TrimSpace(added) == "":
	case outlived:
		f.tellOnce(ctx, outsider.DoubtLine(f.show([]string{d.Path}), added))
	default:
		f.env.Tell(ctx, outsider.RememberedLine(f.show([]string{d.Path}), source, added))
	}
	return true
}

// isOwnersEdit reports whether a file is one that the command could not have been the first to change. On Linux, replacing
// a file from outside lifts its read-only mount, so that proves nothing of one which chela itself has written since.
func (f *followedFiles) isOwnersEdit(d outsider.Difference, authors authorship) bool {
	return d.IsFile() && slices.Contains(f.readOnly, d.Path) && !authors.unknown && !slices.Contains(authors.byOthers, d.Path)
}

// tellOnce spares the owner a line for each time that their editor saves.
func (f *followedFiles) tellOnce(ctx context.Context, line string) {
	if !slices.Contains(f.told, line) {
		f.told = append(f.told, line)
		f.env.Tell(ctx, line)
	}
}

// isOwnData reports whether a change is one that a skill's script has made to its own cache or state.
func (f *followedFiles) isOwnData(d outsider.Difference) bool {
	if f.ownSkill == "" || !subpath.WithinFold(d.Path, f.ownSkill) {
		return false
	}
	name := strings.ToLower(filepath.Base(d.Path))
	isLoaded := name == "package.json" || slices.Contains([]string{".md", ".env", ".so", ".node", ".pth", ".pyc"}, filepath.Ext(name))
	return d.IsNewFolder() || d.IsFile() && !d.IsExecutable() && !isScript(name) && !isLoaded
}

// takeBack undoes changes, and returns a note for the model.
func (f *followedFiles) takeBack(ctx context.Context, unwanted []outsider.Difference, source string, late bool) string {
	var paths []string
	for _, d := range unwanted {
		if len(paths) == 0 || !subpath.WithinFold(d.Path, paths[len(paths)-1]) {
			paths = append(paths, d.Path)
		}
	}
	folder, err := f.snapshot.TakeBack(unwanted)
	if err != nil {
		problem := fmt.Sprintf("a command changed %s after %s, and not all of that could be taken back: %v", f.show(paths), source, err)
		f.env.Tell(ctx, problem+". `/undo` puts back all that the turn changed.")
		return problem
	}
	note := fmt.Sprintf("the change to %s was taken back, as outsiders' text (%s) may have shaped it", f.show(paths), source)
	if folder != "" {
		note += "; what was written is in " + f.show([]string{folder})
	}
	if late {
		f.env.Tell(ctx, "A command ran in the background, and "+note+". If the change was yours, ask me to put it back.")
	}
	return note + fmt.Sprintf(". To ask the owner, use write or edit, or run the command again with access=[%q]", f.show(paths[:1]))
}
