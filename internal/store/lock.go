package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/timespan"
)

// LocksName is the name of the folder of lock files in the state folder.
const LocksName = "locks"

// ErrLocked says that another holds a lock.
var ErrLocked = errors.New("locked")

// Locks keep goroutines, processes and machines from doing the same work at once.
type Locks struct{ store *Store }

// Locks returns the store's locks and claims.
func (s *Store) Locks() Locks { return Locks{s} }

// Lock waits until no other goroutine or process, on any machine, holds the
// name. It is released if this process dies.
func (ls Locks) Lock(ctx context.Context, name string) (unlock func(), err error) {
	pause := 5 * time.Millisecond
	if ls.store.node != nil {
		pause = 25 * time.Millisecond
	}
	for {
		unlock, err = ls.LockNow(ctx, name)
		if !errors.Is(err, ErrLocked) {
			return unlock, err
		}
		if !timespan.Wait(ctx, pause) {
			return nil, fmt.Errorf("waiting for %s: %w", name, ctx.Err())
		}
	}
}

// LockNow is [Locks.Lock] without the wait. It fails with [ErrLocked].
func (ls Locks) LockNow(ctx context.Context, name string) (unlock func(), err error) {
	if ls.store.node != nil {
		return ls.Claim(ctx, lockClaim(name))
	}
	return ls.TryLock(name)
}

func lockClaim(name string) string { return "lock " + name }

// Locked reports whether anyone holds the name by [Locks.Lock].
func (ls Locks) Locked(ctx context.Context, name string) (bool, error) {
	if ls.store.node == nil {
		return ls.Held(name), nil
	}
	return ls.Claimed(ctx, lockClaim(name))
}

// TryLock locks a file in the state folder, or fails with [ErrLocked].
func (ls Locks) TryLock(name string) (unlock func(), err error) {
	if ls.store.opened.Load() && !ls.store.engine.exists() {
		return nil, ls.store.wrap(&GoneError{})
	}
	if err := os.MkdirAll(filepath.Join(ls.store.dir, LocksName), 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the state folder (CHELA_STATE_DIR chooses another): %w", ls.store.diagnose(err))
	}
	unlock, err = ls.tryLockFile(ls.lockFile(name))
	return unlock, ls.store.diagnose(err)
}

// tryLockFile takes a lock whose file exists only while it is held. Since a holder removes the file
// before it lets go, a lock counts only if it is on the file that is now at the path.
func (ls Locks) tryLockFile(lock *flock.Flock) (unlock func(), err error) {
	for {
		if locked, err := lock.TryLock(); !locked {
			return nil, cmp.Or(err, ErrLocked)
		}
		held, heldErr := lock.Stat()
		current, err := os.Stat(lock.Path())
		if heldErr == nil && err == nil && os.SameFile(held, current) {
			return sync.OnceFunc(func() { ls.releaseLockFile(lock, held) }), nil
		}
		_ = lock.Unlock() // The file was removed, so it is nobody's lock any more.
		err = cmp.Or(heldErr, err)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ESTALE) {
			return nil, err
		}
	}
}

// releaseLockFile ignores failures: exit still releases the lock, and [Locks.RemoveIdle] finds the file.
func (ls Locks) releaseLockFile(lock *flock.Flock, held fs.FileInfo) {
	current, err := os.Stat(lock.Path())
	switch {
	case err != nil || !os.SameFile(held, current): // The folder was removed, so the path may be another's lock.
		_ = lock.Unlock()
	case lock.Path() == ls.lockPath(inUseLock): // Others wait for this lock with its file open.
		_ = lock.Unlock()
	case runtime.GOOS == "windows": // Windows removes a file only if nobody has it open.
		_ = lock.Unlock()
		_ = os.Remove(lock.Path())
	default:
		_ = os.Remove(lock.Path())
		_ = lock.Unlock()
	}
}

// RemoveIdle removes the lock files that nobody holds, which crashes and earlier versions have left.
func (ls Locks) RemoveIdle() {
	dir := filepath.Join(ls.store.dir, LocksName)
	files, _ := os.ReadDir(dir) // If the folder cannot be read, the next lock reports that.
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		sum, err := hex.DecodeString(file.Name())
		if err != nil || len(sum) != lockNameBytes || path == ls.lockPath(inUseLock) {
			continue
		}
		if unlock, err := ls.tryLockFile(flock.New(path, flock.SetFlag(os.O_RDONLY))); err == nil {
			unlock()
		}
	}
}

// Held reports whether anyone holds the name by [Locks.TryLock]. It creates nothing.
func (ls Locks) Held(name string) bool {
	lock := flock.New(ls.lockPath(name), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock() // The lock is a shared one, so that two who ask do not see each other.
	return !free && err == nil
}

func (ls Locks) lockFile(name string) *flock.Flock { return flock.New(ls.lockPath(name)) }

// lockNameBytes is how much of a name's hash names its file.
const lockNameBytes = 12

func (ls Locks) lockPath(name string) string {
	sum := sha256.Sum256([]byte(name))
	return filepath.Join(ls.store.dir, LocksName, hex.EncodeToString(sum[:lockNameBytes]))
}

// LockAll takes the locks of conversations' keys, waiting no longer than timeout for their turns.
func (ls Locks) LockAll(ctx context.Context, timeout time.Duration, keys ...string) (unlock func(), err error) {
	wait, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	var held []func()
	unlock = func() {
		for _, release := range held {
			release()
		}
	}
	// The locks are taken in one order, so that two callers cannot wait for each other.
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		release, err := ls.Lock(wait, key)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("a turn is still running in %s after %v", key, timeout)
		}
		if err != nil {
			unlock()
			return nil, err
		}
		held = append(held, release)
	}
	return unlock, nil
}
