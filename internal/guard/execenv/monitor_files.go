package execenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/grant"
)

// explicitNeeds returns the grants of the folders and hosts that the model has asked for by name, and the uses of those folders.
func (m *monitor) explicitNeeds() (needs []grant.Grant, uses []container.Use, err error) {
	e := m.containment.env
	for _, name := range m.command.Access {
		var need grant.Grant
		switch path := e.Access.HostPath(name); {
		case !isPath(name, path):
			need, err = grant.ParseHost(name)
		case e.Access.Holds(path):
			continue // The workspace needs no grant. What is read-only in it is asked for by the guard that makes it so.
		default:
			need, err = e.Folders.Need(path, true)
			uses = append(uses, container.Use{Path: path, Write: true, IsFile: container.LooksLikeFile(path)})
		}
		if err != nil {
			return nil, nil, fmt.Errorf("access: %s: %w", name, err)
		}
		needs = append(needs, need)
	}
	return needs, uses, nil
}

// isPath reports whether a name means a path and not a host. One such as data.csv could be
// either, and is a path if the workspace has it or, with more after a slash, its first folder.
func isPath(name, path string) bool {
	if filepath.IsAbs(name) || strings.HasPrefix(name, "~") || strings.HasPrefix(name, ".") {
		return true
	}
	if _, rest, nested := strings.Cut(name, "/"); nested {
		path = strings.TrimSuffix(path, filepath.Clean(rest))
	}
	_, err := os.Lstat(path)
	return err == nil
}

// folderNeeds returns the grants that would let a command make the uses that it cannot. It notes each that no grant would.
func (m *monitor) folderNeeds(layout container.Layout, uses []container.Use) (needs []grant.Grant) {
	e := m.containment.env
	for _, use := range uses {
		if !m.needsFolder(layout, use) {
			continue
		}
		need, err := e.Folders.Need(use.Path, use.Write)
		if err != nil {
			m.note("the container does not have the real %s, which is %v", e.Access.Show(use.Path), err)
			continue
		}
		if slices.ContainsFunc(needs, func(other grant.Grant) bool { return other.Covers(need) }) {
			continue
		}
		needs = append(slices.DeleteFunc(needs, need.Covers), need)
	}
	return needs
}

// needsFolder reports whether a use would work on the host, and needs a folder that the container lacks.
func (m *monitor) needsFolder(layout container.Layout, use container.Use) bool {
	e := m.containment.env
	path := fileaccess.RealPath(use.Path)
	if layout.IsOwn(use.Path) || e.Access.InScratch(use.Path) {
		return false
	}
	if subpath.Within(path, fileaccess.RealPath(e.Access.Attachments)) {
		if use.Write {
			m.note("attachments are read-only, and go by themselves; work on a copy of %s", e.Access.Show(path))
		}
		return false
	}
	readable, writable := layout.Shows(path)
	if use.Write && readable && !writable && layout.IsSealed(path) {
		m.note("%s is read-only in the container; if it must change, run the command with elevated=true, which asks the owner",
			e.Access.Show(path))
		return false
	}
	if use.Write {
		return !writable
	}
	_, err := os.Lstat(path)
	return !readable && err == nil
}

// create makes each granted folder or file that holds one of the uses and that is not there, as only what exists can be mounted.
func (m *monitor) create(ctx context.Context, uses []container.Use) error {
	granted, err := m.containment.grantedFolders(ctx)
	if err != nil {
		return err
	}
	for _, folder := range granted {
		target := folder.Grant.Target
		_, err := os.Lstat(target)
		if err == nil || folder.Grant.ReadOnly || folder.Grant.NoUndo || !isWritten(target, uses, false) {
			continue
		}
		first := slices.IndexFunc(uses, func(use container.Use) bool { return use.Write && fileaccess.RealPath(use.Path) == target })
		if first >= 0 && uses[first].IsFile {
			err = os.WriteFile(target, nil, 0o666)
		} else {
			err = os.MkdirAll(target, 0o777)
		}
		if err != nil {
			return fmt.Errorf("the command was not run: %w", err)
		}
		m.created = append(m.created, target)
		m.note("%s was created empty before the command, so that the container could show it", m.containment.env.Access.Show(target))
	}
	return nil
}

// recordUse gives the grants of the folders that the command names their time of last use.
func (m *monitor) recordUse(ctx context.Context, uses []container.Use) {
	e := m.containment.env
	for _, use := range uses {
		if m.containment.leadsIntoWorkspace(use.Path) {
			continue
		}
		if need, err := e.Folders.Use(use.Path, use.Write); err == nil {
			_, _ = m.grants.Has(ctx, need) // The command does not depend on this record.
		}
	}
}

// explainFiles looks in a command's output for files that the container has kept from it. With
// mayAsk it asks for them, and otherwise it tells the model how to.
func (m *monitor) explainFiles(ctx context.Context, output string, mayAsk bool) {
	e := m.containment.env
	complaints := container.Complaints(output, m.dir, e.Home)
	if len(complaints) == 0 {
		return
	}
	layout, err := m.containment.layout(ctx)
	if err != nil {
		m.note("the grants could not be read: %v", err)
		return
	}
	needs := m.folderNeeds(layout, complaints)
	if len(needs) == 0 {
		return
	}
	var names []string
	for _, need := range needs {
		names = append(names, e.Access.Show(need.Target))
	}
	if !mayAsk {
		m.note("the container has no such access to %s; to ask the owner for it, run the command again with access=%q",
			strings.Join(names, ", "), names)
		return
	}
	err = m.require(ctx, needs, "the command failed without it")
	if err == nil {
		err = m.create(ctx, complaints)
	}
	if err != nil {
		m.note("the container has no such access to %s: %v", strings.Join(names, ", "), err)
		return
	}
	m.note("the command lacked access to %s, which the owner has now granted; run again what failed", strings.Join(names, ", "))
}
