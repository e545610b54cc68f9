package execenv

// A granted file or folder is a mount, which a command can fill and empty, but cannot make, remove or rename.
// This file works out what the commands that do those things need.

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// resolveNames completes the uses that a command's text shows by what is on disk. It adds the use of each folder out of which a name
// is to go, and leaves out the removal of what is not there. Stuck are the uses whose folder cannot be granted.
func (m *monitor) resolveNames(layout container.Layout, named []container.Use) (uses, stuck []container.Use) {
	e := m.containment.env
	for _, use := range named {
		if use.Effect == container.Stays {
			uses = append(uses, m.destination(use))
			continue
		}
		if _, err := os.Lstat(use.Path); err != nil {
			continue
		}
		uses = append(uses, use)
		folder := container.Use{Path: filepath.Dir(use.Path), Write: true}
		if !m.canGrant(use.Path) || layout.IsOwn(use.Path) || e.Access.Holds(use.Path) || !m.needsFolder(layout, folder) {
			continue
		}
		if m.canGrant(folder.Path) {
			uses = append(uses, folder)
		} else {
			stuck = append(stuck, use)
		}
	}
	return uses, stuck
}

func (m *monitor) canGrant(path string) bool {
	_, err := m.containment.env.Folders.Need(path, true)
	return err == nil
}

// destination returns the use of what a cp or mv will make. That is of the source's kind and, if the command names a
// folder that cannot be granted whole, such as the home folder, it lies in that under the source's name.
func (m *monitor) destination(use container.Use) container.Use {
	if use.From == "" || m.containment.env.Access.InScratch(use.Path) {
		return use
	}
	if isFolder(use.Path) && !m.canGrant(use.Path) {
		use = container.Use{Path: filepath.Join(use.Path, filepath.Base(use.From)), Write: true, From: use.From}
		use.IsFile = filepath.Ext(use.Path) != ""
	}
	if info, err := os.Stat(use.From); err == nil && !use.IsFolder {
		use.IsFile = !info.IsDir()
	}
	return use
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// explainStuck refuses a command that could only fail half-way, and tells the model what will work. One that deletes a folder
// does run, since undo then covers all that the folder held.
func (m *monitor) explainStuck(stuck []container.Use) error {
	show := m.containment.env.Access.Show
	for _, use := range stuck {
		why := fmt.Sprintf("%s cannot be removed, renamed or replaced in the container, as %s cannot be granted whole",
			show(use.Path), show(filepath.Dir(use.Path)))
		switch {
		case !isFolder(use.Path):
			return policy.Refusal(why + "; use edit or apply_patch, or run that step alone with elevated=true, which asks the owner")
		case use.Effect == container.Renamed:
			return policy.Refusal(why + "; run that step alone with elevated=true, which asks the owner")
		}
		m.note("%s; once it is empty, rmdir with elevated=true removes it", why)
	}
	return nil
}
