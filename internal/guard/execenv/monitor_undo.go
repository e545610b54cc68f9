package execenv

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/sandbox"
	"github.com/chela-agent/chela/internal/store/undo"
)

// An undoWatch puts one contained command under undo, and keeps the command from what undo could not bring back.
type undoWatch struct {
	monitor *monitor
	// These are read-only for the command: the first until they are granted, and the second for good.
	unkept   []undo.Unkept
	gitHooks []string

	mu    sync.Mutex
	watch *undo.Watch // It is nil once the command's last process is gone.
	// found is how many changes the watch had at the last look, and settled how many of those the review of the followed files is done with.
	found, settled int
}

// start makes sure of the copies, and adds to a sandbox what must be read-only. If the command's text
// or its access names such a path, it asks for that first. Unless it fails, the caller must call end.
func (u *undoWatch) start(ctx context.Context, journal *undo.Journal, layout container.Layout, spec *sandbox.Spec) error {
	m := u.monitor
	command := u.describe(layout, *spec)
	if err := u.open(ctx, journal, command); err != nil {
		return err
	}
	uses := container.NeedsOf(m.command.Text, m.dir, layout.Home).Files
	needs := u.needs(uses, false)
	for _, name := range m.command.Access {
		needs = append(needs, u.needs([]container.Use{{Path: m.containment.env.Access.HostPath(name), Write: true}}, true)...)
	}
	if len(needs) > 0 {
		u.end() // What the owner changes before answering is not the command's work.
		if err := m.require(ctx, needs, ""); err != nil {
			return fmt.Errorf("the command was not run: %w", err)
		}
		if err := u.open(ctx, journal, command); err != nil {
			return err
		}
	}
	spec.Protect = slices.Concat(spec.Protect, u.gitHooks)
	for _, unkept := range u.unkept {
		spec.Protect = append(spec.Protect, unkept.Path)
	}
	return nil
}

func (u *undoWatch) describe(layout container.Layout, spec sandbox.Spec) undo.Command {
	e := u.monitor.containment.env
	command := undo.Command{Text: u.monitor.command.Text, Workspace: fileaccess.RealPath(e.Agent.Workspace), Hidden: slices.Clone(spec.Hide)}
	for _, path := range spec.Protect {
		command.Hidden = append(command.Hidden, fileaccess.RealPath(path))
	}
	scratch := fileaccess.RealPath(string(layout.Scratch))
	for _, mount := range spec.Mounts {
		if path := fileaccess.RealPath(mount.Host); mount.Writable {
			command.Roots = append(command.Roots, undo.Root{Path: path, Scratch: filepath.Dir(path) == scratch})
		}
	}
	return command
}

func (u *undoWatch) open(ctx context.Context, journal *undo.Journal, command undo.Command) (err error) {
	u.watch, err = journal.Watch(command)
	if err != nil {
		return err
	}
	u.unkept, u.gitHooks = nil, u.watch.Protected
	for _, unkept := range u.watch.Unkept {
		granted, err := u.monitor.grants.Has(ctx, withoutUndo(unkept.Path))
		if err != nil {
			u.end()
			return err
		}
		if !granted {
			u.unkept = append(u.unkept, unkept)
		}
	}
	return nil
}

func withoutUndo(path string) grant.Grant {
	return grant.Grant{Kind: grant.Folder, Target: path, NoUndo: true}
}

// needs returns the grants for the read-only paths that some uses would write to. With
// around, the use of a folder counts for all that is in it, as when that is to be removed.
func (u *undoWatch) needs(uses []container.Use, around bool) (needs []grant.Grant) {
	for _, unkept := range u.unkept {
		if isWritten(unkept.Path, uses, around) {
			needs = append(needs, withoutUndo(unkept.Path))
		}
	}
	return needs
}

func isWritten(path string, uses []container.Use, around bool) bool {
	return slices.ContainsFunc(uses, func(use container.Use) bool {
		if !use.Write {
			return false
		}
		used := fileaccess.RealPath(use.Path)
		return subpath.Within(used, path) || around && subpath.Within(path, used)
	})
}

// explain looks in a command's output for the read-only paths that it has run into. With
// mayAsk it asks for them, and otherwise it tells the model how to.
func (u *undoWatch) explain(ctx context.Context, output string, mayAsk bool) {
	m, access := u.monitor, u.monitor.containment.env.Access
	complaints := container.Complaints(output, m.dir, access.Home)
	for _, path := range u.gitHooks {
		if isWritten(path, complaints, true) {
			m.note("%s is read-only in the container, since git runs it as a hook; if it must change or move, run the command with "+
				"elevated=true, which asks the owner", access.Show(path))
		}
	}
	var names []string
	var needs []grant.Grant
	for _, unkept := range u.unkept {
		if isWritten(unkept.Path, complaints, true) {
			needs = append(needs, withoutUndo(unkept.Path))
			names = append(names, unkept.Path)
			m.note("%s was read-only, as it is %s", access.Show(unkept.Path), unkept.Reason)
		}
	}
	if len(needs) == 0 {
		return
	}
	if !mayAsk {
		m.note("to ask the owner to let it change without undo, run the command again with access=%q", names)
	} else if err := m.require(ctx, needs, ""); err != nil {
		m.note("it stays read-only: %v", err)
	} else {
		m.note("the owner has now allowed it to change without undo; run again what failed")
	}
}

// check brings the record up to date if a process of the command is still running, so that git's check need not wait for its end.
func (u *undoWatch) check() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.watch != nil {
		u.report(u.watch.Check())
	}
}

// authors looks at who has changed what. It needs the lock, and a watch that has not ended.
func (u *undoWatch) authors() authorship {
	report, err := u.watch.Check()
	a := authorship{unknown: err != nil, byOthers: report.Edited}
	for i, change := range report.Changed {
		if u.watch.IsOthers(change) {
			a.byOthers = append(a.byOthers, change.Path)
		} else if i >= u.settled {
			a.suspect = append(a.suspect, change.Path)
		}
	}
	return a
}

// end records the command's last changes.
func (u *undoWatch) end() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.watch != nil {
		u.report(u.watch.End())
		u.watch = nil
	}
}

func (u *undoWatch) report(report undo.Report, err error) {
	u.found = max(u.found, len(report.Changed))
	for _, note := range report.Notes {
		u.monitor.note("%s", note)
	}
	if err != nil {
		const failure = "what a command changed has not been recorded for undo or checked yet, and chela will try again: "
		u.monitor.note("%s%v", failure, err)
		u.monitor.containment.env.Warn(failure + err.Error())
	}
}
