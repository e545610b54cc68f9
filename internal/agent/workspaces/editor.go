package workspaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/workspace"
)

// ErrChanged says that a file is no longer what its editor started from.
var ErrChanged = errors.New("it has changed since you opened it, so nothing was saved")

// An Editor reads and saves bootstrap files for a person.
type Editor struct{ workspace Workspace }

// Editor returns an editor of the workspace's bootstrap files.
func (w Workspace) Editor() Editor { return Editor{w} }

// Files returns the bootstrap files as they are on disk, before any hook.
func (e Editor) Files() ([]prompt.File, error) {
	files := e.workspace.access()
	names, _, err := e.workspace.fileList(files)
	folder := bootstrapFolder(files, e.workspace.needsStarter())
	return workspace.Load(folder, workspace.Options{Names: names}).Files, err
}

// File returns the one of [Editor.Files] with that name, if it can be edited.
func (e Editor) File(name string) (prompt.File, error) {
	files, err := e.Files()
	i := slices.IndexFunc(files, func(f prompt.File) bool { return f.Name == name })
	switch {
	case err != nil:
		return prompt.File{}, err
	case i < 0:
		return prompt.File{}, fmt.Errorf("%.80q is not one of this agent's bootstrap files", name)
	case files[i].Unreadable:
		return prompt.File{}, fmt.Errorf("%s cannot be read, so it cannot be edited here", name)
	default:
		return files[i], nil
	}
}

// Save replaces a bootstrap file's text, in the encoding and with the line ends that it has, if it still holds was.
// It takes the file tools' lock, so no turn's change can fall between the check and the write.
func (e Editor) Save(ctx context.Context, name, was, text string) error {
	if _, err := e.workspace.Ensure(ctx); err != nil {
		return err
	}
	file, err := e.File(name)
	if err != nil {
		return err
	}
	files, path := e.workspace.access(), cmp.Or(file.Path, file.Name)
	files.Injected = []string{path}
	editor := fileaccess.Editor{Rules: files, History: e.workspace.set.UndoStore()}
	return editor.Update(path, func(old []byte) ([]byte, error) {
		now, err := textfile.Decode(old)
		switch {
		case err != nil:
			return nil, err
		case now.Content != was:
			return nil, ErrChanged
		}
		return textfile.Replace(old, text)
	})
}
