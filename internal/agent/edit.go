package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/bundled"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/workspace"
)

// ErrChanged says that a file is no longer what its editor started from.
var ErrChanged = errors.New("it has changed since you opened it, so nothing was saved")

// SavedFiles returns the bootstrap files as they are on disk, before any hook.
func (s *Session) SavedFiles() ([]prompt.File, error) {
	files := s.hookHost().Files
	names, err := s.fileList(new(Sources), files)
	folder := files.FS()
	if s.needsWorkspace() && !s.Agent.SkipBootstrap {
		folder = bundled.Starter()
	}
	return workspace.Load(folder, workspace.Options{Names: names}).Files, err
}

// SavedFile returns the one of [Session.SavedFiles] with that name, if it can be edited.
func (s *Session) SavedFile(name string) (prompt.File, error) {
	files, err := s.SavedFiles()
	switch i := slices.IndexFunc(files, func(f prompt.File) bool { return f.Name == name }); {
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

// SaveFile replaces a bootstrap file's text, in the encoding that it has, if it still holds was.
// It takes the file tools' lock, so no turn's change can fall between the check and the write.
func (s *Session) SaveFile(ctx context.Context, name, was, text string) error {
	if _, err := s.EnsureWorkspace(ctx); err != nil {
		return err
	}
	file, err := s.SavedFile(name)
	if err != nil {
		return err
	}
	files, path := s.hookHost().Files, cmp.Or(file.Path, file.Name)
	files.Injected = []string{path}
	return files.Update(path, func(old []byte) ([]byte, error) {
		switch now, err := textfile.Decode(old); {
		case err != nil:
			return nil, err
		case now.Content != was:
			return nil, ErrChanged
		case now.BadLine > 0:
			return nil, errors.New(now.Warning())
		}
		return textfile.Revise(old, func(saved string, asSaved func(string) string) (string, error) {
			if strings.HasPrefix(saved, "\uFEFF") {
				return "\uFEFF" + asSaved(text), nil
			}
			return asSaved(text), nil
		})
	})
}

func (src *Sources) suppose(unsaved []prompt.File) {
	for _, edit := range unsaved {
		hooked := slices.ContainsFunc(src.HookChanges, func(c workspace.Change) bool { return c.File == edit.Name })
		if i := slices.IndexFunc(src.Files, func(f prompt.File) bool { return f.Name == edit.Name }); i >= 0 && !hooked {
			src.Files[i] = prompt.File{Name: edit.Name, Path: cmp.Or(src.Files[i].Path, edit.Name), Content: edit.Content}
		}
	}
}
