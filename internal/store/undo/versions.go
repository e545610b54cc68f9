package undo

import (
	"bytes"
	"io"
	"os"
	"slices"
)

const (
	// maxVersionBytes is the size of the largest version that is read, and maxVersions the number of changes that are.
	maxVersionBytes = 1 << 20
	maxVersions     = 50
)

// Versions has the bytes that a change replaced, and those that it left. Both begin at the change's offset.
type Versions struct {
	Change
	// Old and New are empty where there was no file, and nil where the bytes are not known.
	Old, New []byte
	// TooBig says that neither was read.
	TooBig bool
}

// Versions returns those of a turn's first changes to regular files, outside git's own folders. Only what a change
// replaced is copied, so what it left is known only while the file, or the copy that a later change made, still has it.
func (s *Store) Versions(t Turn) ([]Versions, error) {
	var all []Versions
	for _, c := range t.Changes {
		gitDir, _ := splitGit(c.File)
		if gitDir != "" || c.Before.Kind != "" || c.After.Kind != "" || len(all) == maxVersions {
			continue
		}
		v := Versions{Change: c, TooBig: max(c.Before.Size, c.After.Size) > maxVersionBytes}
		if !v.TooBig {
			v.Old, v.New = s.readFromCopy(c.Copy, 0, c.Before), readCurrent(c)
		}
		all = append(all, v)
	}
	return all, s.findInLaterCopies(t.ID, all)
}

// findInLaterCopies completes the versions whose files have changed again, in the turn with that id or since.
func (s *Store) findInLaterCopies(id int, all []Versions) error {
	lacks := func(v Versions) bool { return v.New == nil && !v.TooBig }
	if !slices.ContainsFunc(all, lacks) {
		return nil
	}
	byPath := map[string][]*Versions{}
	for i, v := range all {
		byPath[v.Path()] = append(byPath[v.Path()], &all[i])
	}
	// A turn that began earlier may have changed the file later, so the ids set no bound. The later ones are only tried first.
	turns, err := s.scan()
	from, _ := slices.BinarySearchFunc(turns, id, func(files turnFiles, id int) int { return files.id - id })
	for _, files := range slices.Concat(turns[from:], turns[:from]) {
		other, _ := s.load(files.id) // A turn that cannot be read has no copies.
		for _, c := range other.Changes {
			for _, v := range byPath[c.Path()] {
				if lacks(*v) && c.Offset <= v.Offset {
					v.New = s.readFromCopy(c.Copy, v.Offset-c.Offset, v.After)
				}
			}
		}
		if !slices.ContainsFunc(all, lacks) {
			break
		}
	}
	return err
}

// readFromCopy returns some content from an offset in one of the store's files, or nil if it is not there.
func (s *Store) readFromCopy(name string, offset int64, want Content) []byte {
	if want.Size == 0 {
		return []byte{}
	}
	if name == "" {
		return nil
	}
	file, err := os.Open(s.path(name))
	if err != nil {
		return nil
	}
	defer file.Close()
	return readContent(file, offset, want)
}

// readCurrent returns what a change left, or nil if its file no longer has that. Text that was added since does no harm.
func readCurrent(c Change) []byte {
	if c.After.Size == 0 {
		return []byte{}
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	disk, err := openDiskFile(root, c.Name)
	if err != nil || !disk.exists || disk.kind != "" {
		return nil
	}
	defer disk.close()
	return readContent(disk.bytes, c.Offset, c.After)
}

func readContent(file io.ReaderAt, offset int64, want Content) []byte {
	var data bytes.Buffer
	got, err := identify(io.TeeReader(io.NewSectionReader(file, offset, want.Size), &data))
	if err != nil || got != want {
		return nil
	}
	return data.Bytes()
}
