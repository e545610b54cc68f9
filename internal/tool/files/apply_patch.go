package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/files/patch"
)

type patchInput struct {
	Input string `json:"input"`
}

// applyPatchTool returns the apply_patch tool.
func applyPatchTool(files Files) tool.Tool {
	return tool.Define(tool.Tool{
		Name:      "apply_patch",
		Summary:   "change, move or delete several files",
		Signature: `{input:"*** Begin Patch…"}`,
		Description: `Applies all of a patch or none of it. The input has this form:
*** Begin Patch
*** Add File: new.txt
+a line
*** Update File: old.txt
*** Move to: renamed.txt
@@
 a line of context
-a line to remove
+a line to add
*** Delete File: other.txt
*** End Patch`,
	}, func(ctx context.Context, in patchInput, _ int) (tool.Result, error) {
		if err := checkUnmasked(in.Input); err != nil {
			return tool.Result{}, err
		}
		changes, err := patch.Parse(in.Input)
		if err != nil {
			return tool.Result{}, err
		}
		if err := files.reach(ctx, true, pathsOf(changes)...); err != nil {
			return tool.Result{}, fmt.Errorf("nothing was changed: %w", err)
		}
		staged := stage{files: files, byTarget: map[string]*stagedFile{}}
		if err := staged.applyAll(changes); err != nil {
			return tool.Result{}, fmt.Errorf("nothing was changed: %w", err)
		}
		review := files.review("apply_patch")
		for _, f := range staged.touched {
			if err := review.add(ctx, f.path, func([]byte) ([]byte, error) { return f.data, nil }); err != nil {
				return tool.Result{}, err
			}
		}
		if err := review.confirm(ctx); err != nil {
			return tool.Result{}, err
		}
		done, err := staged.commit()
		if err != nil {
			return tool.Result{}, err
		}
		return review.result(ctx, done), nil
	})
}

// pathsOf returns all the paths that a patch changes.
func pathsOf(changes []patch.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
		if change.MoveTo != "" {
			paths = append(paths, change.MoveTo)
		}
	}
	return paths
}

// A stage holds a patch's files in memory until all of it is known to apply.
type stage struct {
	files    Files
	touched  []*stagedFile // in the patch's order
	byTarget map[string]*stagedFile
}

type stagedFile struct {
	path      string
	old, data []byte // nil for a file that is not there
	mode      fs.FileMode
	deleted   bool        // by the patch, so that a file in its place would replace it
	source    *stagedFile // whose old content data was made from; nil if the patch gives all of it
}

func (s *stage) open(path string) (*stagedFile, error) {
	target := s.files.Target(path)
	if f, ok := s.byTarget[target]; ok {
		return f, nil
	}
	data, mode, err := s.files.Current(path)
	f := &stagedFile{path: path, old: data, data: data, mode: mode}
	if data != nil {
		f.source = f
	}
	s.touched, s.byTarget[target] = append(s.touched, f), f
	return f, err
}

// applyAll stages the changes. A patch that deletes a file and puts another in its place must meet the same condition as
// write: the model has seen the old text.
func (s *stage) applyAll(changes []patch.Change) error {
	for _, change := range changes {
		if err := s.apply(change); err != nil {
			return err
		}
	}
	for _, f := range s.touched {
		if !f.deleted || f.data == nil {
			continue
		}
		if err := s.files.checkReplace(f.path, f.old); err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
	}
	return nil
}

func (s *stage) apply(change patch.Change) error {
	f, err := s.open(change.Path)
	switch {
	case err != nil:
		return err
	case change.Op == patch.Add && f.data != nil:
		return fmt.Errorf("%s exists already; update it instead", f.path)
	case change.Op != patch.Add && f.data == nil:
		return fmt.Errorf("%s: %w", f.path, fs.ErrNotExist)
	case change.Op == patch.Delete:
		f.data, f.source, f.deleted = nil, nil, true
		return s.files.CheckRemove(f.path)
	}
	data, err := textfile.Revise(f.data, func(text string, withFileNewlines func(string) string) (string, error) {
		patched, err := change.Apply(strings.ReplaceAll(text, withFileNewlines("\n"), "\n"))
		return withFileNewlines(patched), err
	})
	f.data = append([]byte{}, data...) // An empty file must not be nil, which means no file.
	if err != nil || change.MoveTo == "" {
		return err
	}
	return s.move(f, change.MoveTo)
}

func (s *stage) move(from *stagedFile, path string) error {
	to, err := s.open(path)
	switch {
	case err != nil || to == from:
		return err
	case to.data != nil:
		return fmt.Errorf("%s exists already; delete it first if it is to go", path)
	}
	to.data, to.mode, to.source = from.data, from.mode, from.source
	from.data, from.source = nil, nil
	return s.files.CheckRemove(from.path)
}

// commit writes the staged files and then deletes those that are to go. If a step fails, it undoes the earlier ones.
func (s *stage) commit() (string, error) {
	written := slices.DeleteFunc(slices.Clone(s.touched), func(f *stagedFile) bool { return f.data == nil })
	deleted := slices.DeleteFunc(slices.Clone(s.touched), func(f *stagedFile) bool { return f.data != nil || f.old == nil })
	ordered := slices.Concat(written, deleted)
	var lines []string
	for i, f := range ordered {
		if err := s.put(f, f.old, f.data); err != nil {
			for _, done := range ordered[:i] {
				err = errors.Join(err, s.put(done, done.data, done.old))
			}
			return "", fmt.Errorf("the patch was undone: %w", err)
		}
		lines = append(lines, f.outcome())
	}
	s.recordKnown(written)
	return cmp.Or(strings.Join(lines, "\n"), "Nothing changed: the patch deletes what it adds."), nil
}

func (f *stagedFile) outcome() string {
	switch {
	case f.data == nil:
		return "Deleted " + f.path
	case f.old != nil && bytes.Equal(f.old, f.data):
		return unchanged(f.path, "the patch leaves it as it is")
	}
	return "Wrote " + f.path
}

// recordKnown notes the files whose new text the model knows whole.
func (s *stage) recordKnown(written []*stagedFile) {
	for _, f := range written {
		if f.source == nil {
			s.files.recordWritten(f.path, f.data, nil)
		} else {
			s.files.recordEdited(f.source.path, f.source.old, f.path, f.data)
		}
	}
}

func (s *stage) put(f *stagedFile, expected, data []byte) error {
	if data == nil {
		return s.files.Remove(f.path)
	}
	return s.files.UpdateAs(f.path, f.mode, func(found []byte) ([]byte, error) {
		if !bytes.Equal(found, expected) {
			return nil, errors.New("changed by someone else meanwhile")
		}
		return data, nil
	})
}
