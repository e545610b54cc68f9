// Package workspaces gives a turn its agent's files: it creates the workspace, loads what
// a prompt is made from, runs the hooks, and keeps the history of changes for undo.
package workspaces

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/hooks"
	"github.com/chela-agent/chela/internal/store"
)

// A Set is the workspaces of one config's agents. It is safe for concurrent use.
type Set struct {
	Config *config.Config
	Store  *store.Store
	Home   string // the user's home folder
	Now    func() time.Time
	Mask   func(string) string

	hookProcesses hooks.Children
	ahead         atomic.Pointer[readAhead] // It is nil once a turn has taken it.
	reading       sync.WaitGroup
}

// Open returns an agent's workspace. It reads and creates nothing.
func (s *Set) Open(agent config.Agent) Workspace {
	return Workspace{Config: s.Config, Store: s.Store, Home: s.Home, Mask: s.Mask, Agent: agent, set: s}
}

// Close waits for any reading ahead, and ends the processes that run hooks.
func (s *Set) Close() error {
	s.reading.Wait()
	return s.hookProcesses.Close()
}

// ErrGone is in the error of [Set.Check].
var ErrGone = errors.New("the workspace is gone")

// IsVacant reports whether a folder is missing or empty, as a mount point is without its disk.
func IsVacant(path string) bool {
	dir, err := os.Open(filepath.Clean(path) + string(filepath.Separator)) // Only a folder opens so, where a pipe would block.
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// Check fails if a workspace that was in use with files is now vacant. Without them the
// agent would answer as a stranger, and collect notes that the real workspace lacks.
func (s *Set) Check(ctx context.Context, path string) error {
	if !IsVacant(path) {
		return nil
	}
	used, err := s.Store.Memos().WorkspaceWasUsed(ctx, path)
	if err != nil || !used {
		return err
	}
	return fmt.Errorf("%w from %s, and nothing is answered without it; put it back, "+
		"set agents.defaults.workspace to where it is now, or start a new one with `chela setup`", ErrGone, path)
}
