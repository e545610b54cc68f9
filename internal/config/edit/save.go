package edit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/drift"
	"github.com/chela-agent/chela/internal/config/source"
)

const lockTimeout = 10 * time.Second

// locked runs work on the config as it is while no other edit can run.
func locked(ctx context.Context, host config.Host, work func(*Document) error) error {
	stateDir, err := source.StateDir(host)
	if err != nil {
		return err
	}
	dir := filepath.Join(stateDir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "config"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for another edit of the config: %w", err)
	}
	defer lock.Close()
	d, err := Open(host)
	if err != nil {
		return err
	}
	if d.fault == nil {
		// Owners are recorded from the config as it was before the edit. If that fails, the next command says so.
		_ = d.config.People.FirstOwners.Settle()
	}
	return work(d)
}

type write struct {
	path string
	data []byte
}

// write replaces each file in one step, and none until all have a backup.
func (r *Revision) write() error {
	for _, w := range r.writes {
		if err := backUp(w.path); err != nil {
			return err
		}
	}
	if r.makesCopy {
		if err := drift.WriteBaseline(r.Before.source, r.Before.Path(), r.Before.Value()); err != nil {
			return err
		}
	}
	var withdrawn fs.FileMode
	if r.addsSecret() {
		withdrawn = 0o007 // A group that may read the file is taken to be the owner's choice.
	}
	for _, w := range r.writes {
		if err := replace(w.path, w.data, withdrawn); err != nil {
			return err
		}
	}
	return nil
}

// backUp copies a file, if there is one, to path.bak; older copies move on to path.bak.1 and so forth.
func backUp(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return os.MkdirAll(filepath.Dir(path), 0o700)
	case err != nil:
		return err
	case info.Mode()&0o200 == 0:
		return fmt.Errorf("%s is read-only", path)
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	backups := source.Backups(path)
	for i := len(backups) - 1; i > 0; i-- {
		_ = os.Rename(backups[i-1], backups[i]) // There may be none yet.
	}
	return atomicfile.Write(backups[0], old)
}

// replace keeps any link that leads to a file, and all its permissions but the withdrawn ones.
func replace(path string, data []byte, withdrawn fs.FileMode) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return atomicfile.Write(path, data)
	}
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return atomicfile.WriteAs(target, data, atomicfile.Mode{Perm: info.Mode().Perm() &^ withdrawn, Exact: true})
}
