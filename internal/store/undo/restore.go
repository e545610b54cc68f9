package undo

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/chela-agent/chela/internal/base/atomicfile"
)

// A Conflict is the error of an undo that would overwrite later edits. Nothing was changed.
type Conflict struct {
	Edited []File
	// Others says that the turn has other files, which could be put back on their own.
	Others bool
}

func (c *Conflict) Error() string { return c.Edited[0].Shown + " has changed since" }

// A Result says what an undo did.
type Result struct {
	// Turn is the undo's own record. It has no changes if all was as before already.
	Turn Turn
	// Partial are the files that something else changed in mid-turn. They went back only as far as that.
	Partial []File
	// Dropped is the number of older turns that made room for the undo's own copies.
	Dropped int
}

// Undo puts back what a turn changed, for the conversation with the key askedIn. If any of the files
// was edited since, it fails with a [*Conflict]. After another error, the result has what was put
// back until then. The caller keeps other writers away from the files.
func (s *Store) Undo(t Turn, askedIn string) (Result, error) {
	unlock, err := s.Lock()
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	changes, partial, err := plan(t)
	if err != nil {
		return Result{}, err
	}
	j := &Journal{store: s, turn: Turn{Origin: t.Origin, Undoes: t.ID, AskedIn: askedIn}}
	for _, c := range changes {
		err = j.reverse(c)
		if err != nil {
			err = fmt.Errorf("%s: %w", c.Shown, err)
			break
		}
	}
	return Result{Turn: j.turn, Partial: partial, Dropped: j.dropped}, err
}

// plan returns the changes to reverse, at most one for each file.
func plan(t Turn) (changes []Change, partial []File, err error) {
	var conflict Conflict
	for i, last := range t.Changes {
		if lastChange(t.Changes, last.File) != i {
			continue
		}
		first := t.Changes[slices.IndexFunc(t.Changes, func(c Change) bool { return c.Path() == last.Path() })]
		state, err := stateOf(last)
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("%s: %w", last.Shown, err)
		case state == missing && first.Copy != "" && first.Offset == 0:
			changes = append(changes, first)
		case state == untouched, state == missing && last.Offset == 0:
			changes = append(changes, last)
			if first != last {
				partial = append(partial, last.File)
			}
		case state != reversed:
			conflict.Edited = append(conflict.Edited, last.File)
		}
	}
	if len(conflict.Edited) > 0 {
		conflict.Others = len(changes) > 0
		return nil, nil, &conflict
	}
	return changes, partial, nil
}

// A state is how a file stands to a change that was made to it.
type state int

const (
	edited    state = iota // It was edited after the change.
	untouched              // It is as the change left it.
	reversed               // It is as it was before the change.
	missing                // It is gone, so putting it back overwrites nothing.
)

func stateOf(c Change) (state, error) {
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return edited, err
	}
	defer root.Close()
	disk, err := openDiskFile(root, c.Name)
	if errors.Is(err, errNotRegular) {
		return edited, nil
	}
	if err != nil {
		return edited, err
	}
	defer disk.close()
	switch {
	case disk.holds(c.Offset, c.Before):
		return reversed, nil
	case disk.holds(c.Offset, c.After), c.Interim != nil && disk.holds(c.Offset, *c.Interim):
		return untouched, nil
	case disk.file == nil:
		return missing, nil
	}
	return edited, nil
}

// reverse puts one file back, as a change of the journal's own turn.
func (j *Journal) reverse(c Change) error {
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if !c.Before.Exists {
		return j.apply(Edit{File: c.File}, func() error { return root.Remove(c.Name) })
	}
	data, err := j.store.readCopy(c)
	if err != nil {
		return err
	}
	return j.apply(Edit{File: c.File, Offset: c.Offset, Content: bytes.NewReader(data)}, func() error {
		if c.Offset > 0 {
			return replaceEnd(root, c.Name, c.Offset, data)
		}
		if err := root.MkdirAll(path.Dir(c.Name), 0o755); err != nil {
			return err
		}
		return atomicfile.WriteIn(root, c.Name, data, atomicfile.Mode{Perm: c.Mode, Exact: true})
	})
}

// readCopy returns what a change took away, after checking that the copy is sound.
func (s *Store) readCopy(c Change) ([]byte, error) {
	if c.Copy == "" {
		return nil, nil
	}
	data, err := os.ReadFile(s.path(c.Copy))
	if err != nil {
		return nil, fmt.Errorf("its copy cannot be read: %s", cause(err))
	}
	if content, _ := identify(bytes.NewReader(data)); content != c.Before {
		return nil, errors.New("its copy is damaged")
	}
	return data, nil
}

// replaceEnd takes appended text off a file, or puts it back, without rewriting the rest.
func replaceEnd(root *os.Root, name string, offset int64, data []byte) error {
	file, err := root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteAt(data, offset); err != nil {
		return errors.Join(err, file.Truncate(offset))
	}
	if err := file.Truncate(offset + int64(len(data))); err != nil {
		return err
	}
	return file.Sync()
}
