package workspaces

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/base/bundled"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/store"
)

// A Workspace is one agent's folder.
type Workspace struct {
	Config *config.Config
	Store  *store.Store
	Home   string
	Mask   func(string) string
	Agent  config.Agent

	set *Set
}

// An Error is a failure to read a workspace, which no other model would get past.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

func (w Workspace) now() time.Time { return w.set.Now().In(w.Agent.Zone) }

func (w Workspace) isMissing() bool {
	_, err := os.Lstat(w.Agent.Workspace)
	return errors.Is(err, fs.ErrNotExist)
}

// needsStarter reports whether the first turn will fill the workspace with the starter's files.
func (w Workspace) needsStarter() bool { return w.isMissing() && !w.Agent.SkipBootstrap }

// Ensure is [Workspace.Create], unless [Set.Check] fails.
func (w Workspace) Ensure(ctx context.Context) (created bool, err error) {
	if err := w.set.Check(ctx, w.Agent.Workspace); err != nil {
		return false, Error{err}
	}
	return w.Create()
}

// Create gives a first turn somewhere to write, and reports whether it had to.
func (w Workspace) Create() (created bool, err error) {
	created = w.isMissing()
	if w.needsStarter() {
		_, err = bundled.WriteStarter(w.Agent.Workspace)
	} else {
		err = os.MkdirAll(w.Agent.Workspace, 0o700) // This also refuses a file in its place.
	}
	if err != nil {
		return false, fmt.Errorf("agent %s has no workspace, and agents.defaults.workspace can name another: %w", w.Agent.ID, err)
	}
	return created, nil
}

// Sweeper returns what removes the temporary files that killed writes have left in the workspace. It also has the lock that
// each writer of the workspace's files takes.
func (w Workspace) Sweeper() atomicfile.Sweeper {
	sum := sha256.Sum256([]byte(w.Agent.Workspace))
	return atomicfile.Sweeper{
		Dir:    w.Agent.Workspace,
		Marker: filepath.Join(w.Config.StateDir, "swept", hex.EncodeToString(sum[:12])),
		Lock:   func() (func(), error) { return w.Store.Locks().Lock(context.Background(), "files "+w.Agent.Workspace) },
	}
}

// access returns the rules that hold for the agent's files in every run.
func (w Workspace) access() *fileaccess.Rules {
	rules := execenv.HostAccess(w.Config, w.Agent, w.Home)
	rules.Lock = w.Sweeper().LockForWrite
	return rules
}

// RepoRoot returns the git repository that holds the workspace, or "".
func (w Workspace) RepoRoot() string {
	if w.Agent.RepoRoot != "" {
		return w.Agent.RepoRoot
	}
	for dir := w.Agent.Workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}
