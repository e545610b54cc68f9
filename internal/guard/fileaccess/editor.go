package fileaccess

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/workspace"
)

// An Editor changes the files that some rules allow, at paths that the model gave.
type Editor struct {
	*Rules
	// Journal, if set, keeps what each change takes away.
	Journal *undo.Journal
	// History, if set in place of a journal, is told of each change, so that it takes none for a running command's.
	History *undo.Store
}

// Update replaces a file by what change makes of it, all at once or not at all.
// For a file that does not exist yet, change gets nil. If nothing differs, the file is not touched.
func (e Editor) Update(given string, change func(old []byte) ([]byte, error)) error {
	return e.UpdateAs(given, 0, change)
}

// UpdateAs is [Editor.Update] that, unless mode is zero, gives the file that mode.
func (e Editor) UpdateAs(given string, mode fs.FileMode, change func(old []byte) ([]byte, error)) error {
	return e.locked(given, func(root *os.Root, file undo.File) error {
		old, oldMode, err := current(root, file.Name)
		if err != nil {
			return err
		}
		data, err := change(old)
		if err != nil {
			return err
		}
		newMode := atomicfile.Mode{Perm: cmp.Or(mode, oldMode), Exact: old != nil || mode != 0}
		if old != nil && bytes.Equal(old, data) && newMode.Perm == oldMode {
			return nil
		}
		return e.replace(root, file, data, newMode)
	})
}

func (e Editor) replace(root *os.Root, file undo.File, data []byte, mode atomicfile.Mode) error {
	return e.apply(undo.Edit{File: file, Content: bytes.NewReader(data)}, func() error {
		if err := root.MkdirAll(path.Dir(file.Name), 0o755); err != nil {
			return err
		}
		if e.Lock != nil { // A sweep of the workspace misses a folder that is linked, or outside it.
			atomicfile.SweepFolder(root, path.Dir(file.Name))
		}
		return atomicfile.WriteIn(root, file.Name, data, mode)
	})
}

// Append adds text to a file as [textfile.Addition] has it, or creates the file. It returns the
// text that the file gained, and whether the file is new. Its cost does not depend on the file's size.
func (e Editor) Append(given, text string) (added string, created bool, err error) {
	err = e.locked(given, func(root *os.Root, file undo.File) error {
		info, err := statWritable(root, file.Name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			added, created = text, true
			return e.replace(root, file, []byte(text), atomicfile.Mode{Perm: newFileMode})
		case err != nil || text == "":
			return err
		}
		added, err = e.extend(root, file, info.Size(), text)
		return err
	})
	return added, created, err
}

// extend appends in place, so that a program which has the file open as its log goes on writing to it.
func (e Editor) extend(root *os.Root, file undo.File, size int64, text string) (added string, err error) {
	out, err := root.OpenFile(file.Name, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return "", err
	}
	defer out.Close()
	data, added, err := textfile.Addition(out, size, text)
	if err != nil {
		return "", err
	}
	return added, e.apply(undo.Edit{File: file, Offset: size, Content: bytes.NewReader(data)}, func() error {
		n, err := out.Write(data)
		if err == nil {
			err = out.Sync()
		}
		if err != nil && n > 0 { // A full disk must not leave half a line.
			return errors.Join(err, out.Truncate(size))
		}
		return err
	})
}

// Remove deletes the file that a path leads to.
func (e Editor) Remove(given string) error {
	return e.locked(given, func(root *os.Root, file undo.File) error {
		return e.apply(undo.Edit{File: file}, func() error { return root.Remove(file.Name) })
	})
}

// locked runs use on a file that may be changed, while no other run can change it.
func (e Editor) locked(given string, use func(*os.Root, undo.File) error) error {
	if e.Lock != nil {
		unlock, err := e.Lock()
		if err != nil {
			return err
		}
		defer unlock()
	}
	return e.open(given, true, func(root *os.Root, name string) error {
		return use(root, undo.File{Dir: root.Name(), Name: name, Shown: given})
	})
}

func (e Editor) apply(edit undo.Edit, change func() error) error {
	switch {
	case e.Journal != nil:
		return e.Journal.Apply(edit, change)
	case e.History != nil:
		return e.History.Aside(edit.File, change)
	}
	return change()
}

// Update is [Editor.Update] without a journal, for a change that belongs to no turn and so cannot be undone.
func (r *Rules) Update(given string, change func(old []byte) ([]byte, error)) error {
	return Editor{Rules: r}.Update(given, change)
}

// Current returns what [Editor.Update] would start from, and fails where it would.
func (e Editor) Current(given string) (data []byte, mode fs.FileMode, err error) {
	err = e.open(given, true, func(root *os.Root, name string) error {
		data, mode, err = current(root, name)
		return err
	})
	return data, mode, err
}

func current(root *os.Root, name string) ([]byte, fs.FileMode, error) {
	info, err := statWritable(root, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, newFileMode, nil
	} else if err != nil {
		return nil, 0, err
	}
	data, err := textfile.Bytes(root.FS(), name, workspace.MaxFileBytes)
	return data, info.Mode().Perm(), err
}

func statWritable(root *os.Root, name string) (fs.FileInfo, error) {
	info, err := textfile.Stat(root.FS(), name)
	if err == nil && info.Mode()&0o200 == 0 { // a rename would get round the owner's protection
		return nil, errors.New("the file is marked read-only")
	}
	return info, err
}

// CheckRemove refuses a link, since it is the link's target that [Editor.Remove] would delete.
func (e Editor) CheckRemove(given string) error {
	if _, err := os.Readlink(e.toHost(given)); err == nil {
		return fmt.Errorf("%s: a link, which cannot be deleted or moved this way", given)
	}
	return nil
}
