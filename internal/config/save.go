package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/atomicfile"
)

const (
	lockTimeout = 10 * time.Second
	backups     = 5
)

// locked runs work on the config as it is while no other edit can run.
func locked(ctx context.Context, host Host, work func(*Document) error) error {
	where, err := locate(host, newEnvironment(host.Environ), true)
	if err != nil {
		return err
	}
	dir := filepath.Join(where.stateDir, "locks")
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
		_ = d.config.SettleOwners() // on the config as it was; the next command says what failed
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
	if r.baseline != nil {
		if err := atomicfile.Write(r.Before.config.where.baselineFile(), r.baseline); err != nil {
			return err
		}
	}
	for _, w := range r.writes {
		if err := replace(w.path, w.data); err != nil {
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
	older := path + ".bak." + strconv.Itoa(backups-1)
	for i := backups - 2; i >= 0; i-- {
		newer := path + ".bak"
		if i > 0 {
			newer += "." + strconv.Itoa(i)
		}
		_ = os.Rename(newer, older) // there may be none yet
		older = newer
	}
	return atomicfile.Write(path+".bak", old)
}

// replace keeps a file's mode, and any link that leads to it.
func replace(path string, data []byte) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return atomicfile.Write(path, data)
	}
	target, linkErr := filepath.EvalSymlinks(path)
	if err = cmp.Or(err, linkErr); err != nil {
		return err
	}
	return atomicfile.WriteAs(target, data, atomicfile.Mode{Perm: info.Mode().Perm(), Exact: true})
}
