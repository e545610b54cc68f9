package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/chela-agent/chela/internal/base/bundled"
)

// ErrWorkspaceGone is in the error of [Runtime.CheckWorkspace].
var ErrWorkspaceGone = errors.New("the workspace is gone")

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (s *Session) needsWorkspace() bool {
	_, err := os.Lstat(s.Agent.Workspace)
	return errors.Is(err, fs.ErrNotExist)
}

// CheckWorkspace fails if a workspace that was in use is gone. A starter in its
// place would answer as a stranger, and collect notes that the real one lacks.
func (rt *Runtime) CheckWorkspace(ctx context.Context, path string) error {
	if !isMissing(path) {
		return nil
	}
	if used, err := rt.Store.WorkspaceWasUsed(ctx, path); err != nil || !used {
		return err
	}
	return fmt.Errorf("%w from %s, and nothing is answered without it; put it back, "+
		"set agents.defaults.workspace to where it is now, or start a new one with `chela setup`", ErrWorkspaceGone, path)
}

// EnsureWorkspace is [Session.CreateWorkspace], unless [Runtime.CheckWorkspace] fails.
func (s *Session) EnsureWorkspace(ctx context.Context) (created bool, err error) {
	if err := s.CheckWorkspace(ctx, s.Agent.Workspace); err != nil {
		return false, sourceError{err}
	}
	return s.CreateWorkspace()
}

// CreateWorkspace gives a first turn somewhere to write, and reports whether it had to.
func (s *Session) CreateWorkspace() (created bool, err error) {
	if created = s.needsWorkspace(); created && !s.Agent.SkipBootstrap {
		_, err = bundled.WriteStarter(s.Agent.Workspace)
	} else {
		err = os.MkdirAll(s.Agent.Workspace, 0o700) // which also refuses a file in its place
	}
	if err != nil {
		return false, fmt.Errorf("agent %s has no workspace, and agents.defaults.workspace can name another: %w", s.Agent.ID, err)
	}
	return created, nil
}
