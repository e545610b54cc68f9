package execenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/needs"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/skills"
	"github.com/chela-agent/chela/workspace"
)

// followedFiles keeps outsiders' text from changing injected files and skills by way of one contained command.
//
// If the turn has met such text, those that exist are read-only. Whether a command will fetch some itself is not known
// beforehand, and what is missing cannot be mounted, so the rest are copied, and taken back afterwards if need be.
// A command that is to outlive its turn finds read-only those that it does not name, so that the owner's edits are not taken for its own.
type followedFiles struct {
	env *Environment
	// source is where the outsiders' text that the turn has met came from, or "".
	source string
	// allowed are the paths that the owner has let this command change.
	allowed  []string
	readOnly []string
	// ownSkill is the folder of the skill whose scripts are all that the command runs. They may keep data there.
	ownSkill string

	mu       sync.Mutex
	snapshot outsider.Snapshot
	whole    bool // The snapshot has all that is not read-only.
	told     []string
}

// guardFollowed prepares for a command, and asks the owner if that is plainly to change such a file. It returns the
// command without those of its Access that it has dealt with. The guard is nil if the config exempts commands.
func guardFollowed(ctx context.Context, e *Environment, c Command) (*followedFiles, Command, error) {
	f := &followedFiles{env: e, source: e.Exposure.SourceForCommands()}
	f.snapshot.Workspace = fileaccess.RealPath(e.Agent.Workspace)
	var asked []string
	c.Access = slices.DeleteFunc(slices.Clone(c.Access), func(name string) bool {
		path := fileaccess.RealPath(e.Access.HostPath(name))
		if e.StandingOf(ctx, path) == Ordinary {
			return false
		}
		asked = append(asked, path)
		return subpath.WithinFold(path, f.snapshot.Workspace) // Elsewhere it needs the folder too.
	})
	if e.exempts("exec") {
		return nil, c, nil
	}
	dir := e.Access.HostPath(c.Dir)
	f.ownSkill = skillRunBy(e.Needs.OfCommand(c.Text, dir))
	named := container.NeedsOf(c.Text, dir, e.Home)
	if err := f.confirm(ctx, c, asked, named); err != nil {
		return nil, c, fmt.Errorf("the command was not run: %w", err)
	}
	if f.source != "" {
		return f, c, f.seal(ctx, nil)
	}
	if c.Outlives {
		return f, c, f.seal(ctx, append(named.Files, container.Use{Path: dir}))
	}
	for _, name := range slices.Concat(workspace.All(), e.Access.Injected) {
		f.copy(filepath.Join(e.Agent.Workspace, name))
	}
	return f, c, nil
}

// confirm asks for the paths that the model has asked for, and those that the command's text shows it to write, if that needs a yes.
func (f *followedFiles) confirm(ctx context.Context, c Command, asked []string, named container.Needs) error {
	e, guard := f.env, f.env.Outsiders("exec")
	guard.Source = f.source
	for _, address := range named.URLs {
		if host := address.Hostname(); host != "localhost" && host != "127.0.0.1" {
			guard.Source = cmp.Or(guard.Source, "what this command gets from "+host)
		}
	}
	for _, use := range named.Files {
		path := fileaccess.RealPath(use.Path)
		switch {
		case !use.Write:
		case !guard.Active(): // The shell empties such a file before any connection could have it copied.
			if use.IsFile && f.isSkillOrScript(ctx, path) {
				f.copy(path)
			}
		case e.StandingOf(ctx, path) == Followed && !slices.Contains(asked, path):
			asked = append(asked, path)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	guard.Source = cmp.Or(guard.Source, "whatever this command gets from the network")
	err := guard.Confirm(ctx, outsider.Act{
		What: "let this command change " + f.show(asked), Detail: c.shown(),
		Instead: "Writing to any other file needs no permission.",
	})
	if err == nil {
		f.allowed = asked
	}
	return err
}

// isSkillOrScript is a quick form of [Environment.StandingOf], for a command that will most likely need no guard.
func (f *followedFiles) isSkillOrScript(ctx context.Context, path string) bool {
	inSkill := func(skill skills.Skill) bool {
		return subpath.WithinFold(path, fileaccess.RealPath(filepath.Dir(skill.Path)))
	}
	return slices.ContainsFunc(f.env.Skills, inSkill) || isScript(path) && f.env.ownerTexts().isNamed(ctx, path)
}

// skillRunBy returns the folder of the skill whose scripts or programs are all that a command runs, or "".
func skillRunBy(command needs.Command) string {
	if !command.RunsOneSkillAlone() {
		return ""
	}
	return fileaccess.RealPath(filepath.Dir(command.Skills[0].Path))
}

func (f *followedFiles) show(paths []string) string {
	const most = 5
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		if name, err := filepath.Rel(f.snapshot.Workspace, path); err == nil && filepath.IsLocal(name) {
			path = filepath.Join(f.env.Agent.Workspace, name)
		}
		names = append(names, f.env.Access.Show(path))
	}
	if len(paths) > most {
		names = append(names, fmt.Sprintf("%d more", len(paths)-most))
	}
	return strings.Join(names, ", ")
}

// paths returns all that later runs follow, whether or not it exists. It is safe for concurrent use.
func (f *followedFiles) paths(ctx context.Context) ([]string, error) {
	e := f.env
	paths, err := e.instructionPaths()
	paths = fileaccess.WithoutDailyNotes(paths)
	for _, skill := range e.Skills { // A skill may be a link to another folder.
		paths = append(paths, filepath.Dir(skill.Path))
	}
	return append(paths, e.ownerTexts().namedFiles(ctx, isScript)...), err
}

// seal makes read-only what can be, other than what some uses name, and copies the rest.
func (f *followedFiles) seal(ctx context.Context, uses []container.Use) error {
	paths, err := f.paths(ctx)
	if err != nil {
		return err
	}
	f.whole = true
	open := slices.DeleteFunc(append(slices.Clone(f.allowed), f.ownSkill), func(path string) bool { return path == "" })
	for _, use := range uses {
		if path := fileaccess.RealPath(use.Path); !subpath.WithinFold(f.snapshot.Workspace, path) {
			open = append(open, path)
		}
	}
	for _, path := range paths {
		target := fileaccess.RealPath(path)
		overlaps := func(other string) bool { return subpath.WithinFold(other, target) || subpath.WithinFold(target, other) }
		info, err := os.Lstat(path)
		isSealed := slices.ContainsFunc(f.readOnly, func(dir string) bool { return subpath.WithinFold(target, dir) })
		switch {
		case isSealed:
		case err != nil, f.env.Access.InstructionFiles().IsLongTermMemory(path), slices.ContainsFunc(open, overlaps):
			f.copy(path)
		default:
			f.readOnly = append(f.readOnly, target)
			if !info.IsDir() { // It could be given another spelling, or a link could be replaced, or its folder moved.
				f.snapshot.Add(fileaccess.RealParent(path))
			}
		}
	}
	return nil
}

// copy adds to the snapshot what is at a path and, if that is a link, what it leads to.
func (f *followedFiles) copy(path string) {
	for _, p := range []string{fileaccess.RealParent(path), fileaccess.RealPath(path)} {
		if !subpath.WithinFold(f.snapshot.Workspace, p) { // A link to the workspace would make an instruction of every file.
			f.snapshot.Add(p)
		}
	}
}

// protected returns the paths to mount read-only.
func (f *followedFiles) protected() []string {
	if f == nil {
		return nil
	}
	return f.readOnly
}

// explain returns why a path is read-only, and how the model can change it, or "" if that is not this guard's doing.
func (f *followedFiles) explain(path string) string {
	if !slices.ContainsFunc(f.protected(), func(dir string) bool { return subpath.WithinFold(path, dir) }) {
		return ""
	}
	shown := f.show([]string{path})
	if f.source == "" {
		return shown + " is read-only for a command in the background that does not name it. Run the command in the foreground"
	}
	return fmt.Sprintf("%s is read-only, as you have read outsiders' text (%s). To ask the owner, change it with write or edit, "+
		"or run the command again with access=[%q]", shown, f.source, shown)
}

// beforeConnecting completes the snapshot before the command gets its first byte from the network.
func (f *followedFiles) beforeConnecting(ctx context.Context) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.whole {
		return nil
	}
	paths, err := f.paths(ctx)
	for _, path := range paths {
		f.copy(path)
	}
	f.whole = err == nil
	return err
}
