package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A Sweeper removes the temporary files that killed writes have left in a tree. It searches the
// whole tree only while its marker file is missing: the first time, and after a write that never ended.
type Sweeper struct {
	Dir    string
	Marker string // the path of a file outside Dir
	// Lock keeps out the tree's other writers.
	Lock func() (unlock func(), err error)
}

// LockForWrite takes the lock, and removes the marker until the write has ended.
func (s Sweeper) LockForWrite() (unlock func(), err error) {
	release, err := s.Lock()
	if err != nil {
		return nil, err
	}
	if os.Remove(s.Marker) != nil { // A search is owed already.
		return release, nil
	}
	return func() {
		_ = s.mark() // Without the marker there is only one search more.
		release()
	}, nil
}

// Sweep removes the temporary files. While the marker is there, it looks only at the top of the tree.
func (s Sweeper) Sweep() error {
	_, err := os.Lstat(s.Marker)
	owed := err != nil
	found := s.find(owed)
	if len(found) > 0 {
		// With the lock, a file that is still there belongs to no write under way.
		unlock, err := s.Lock()
		if err != nil {
			return err
		}
		defer unlock()
	}
	for _, path := range found {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if owed {
		return s.mark()
	}
	return nil
}

// SweepFolder removes what it can of the temporary files in one folder below root. The caller keeps other writers out.
func SweepFolder(root *os.Root, dir string) {
	folder, err := root.Open(dir)
	if err != nil {
		return
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1) // Those that were read before an error will do.
	for _, name := range names {
		if IsTemporary(name) {
			_ = root.Remove(filepath.Join(dir, name))
		}
	}
}

// find skips the folders that it cannot list, and those that are large and hold no notes.
func (s Sweeper) find(deep bool) (found []string) {
	_ = fs.WalkDir(os.DirFS(s.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && (!deep || entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && IsTemporary(entry.Name()):
			found = append(found, filepath.Join(s.Dir, name))
		}
		return nil
	})
	return found
}

func (s Sweeper) mark() error {
	if err := os.MkdirAll(filepath.Dir(s.Marker), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.Marker, nil, 0o600)
}
