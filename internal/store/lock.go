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

// Lock waits until no other goroutine or process, on any machine, holds the
// name. It is released if this process dies.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	pause := 5 * time.Millisecond
	if s.node != nil {
		pause = 25 * time.Millisecond
	}
	for {
		unlock, err = s.LockNow(ctx, name)
		if !errors.Is(err, ErrLocked) {
			return unlock, err
		}
		if !timespan.Wait(ctx, pause) {
			return nil, fmt.Errorf("waiting for %s: %w", name, ctx.Err())
		}
	}
}

// LockNow is [Store.Lock] without the wait. It fails with [ErrLocked].
func (s *Store) LockNow(ctx context.Context, name string) (unlock func(), err error) {
	if s.node != nil {
		return s.Claim(ctx, lockClaim(name))
	}
	return s.TryLock(name)
}

func lockClaim(name string) string { return "lock " + name }

// Locked reports whether anyone holds the name by [Store.Lock].
func (s *Store) Locked(ctx context.Context, name string) (bool, error) {
	if s.node == nil {
		return s.Held(name), nil
	}
	return s.Claimed(ctx, lockClaim(name))
}

// TryLock locks a file in the state folder, or fails with [ErrLocked].
func (s *Store) TryLock(name string) (unlock func(), err error) {
	if s.opened.Load() && !s.engine.exists() {
		return nil, s.wrap(&GoneError{})
	}
	if err := os.MkdirAll(filepath.Join(s.dir, LocksName), 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the state folder (CHELA_STATE_DIR chooses another): %w", s.diagnose(err))
	}
	unlock, err = s.tryLockFile(s.lockFile(name))
	return unlock, s.diagnose(err)
}

// tryLockFile takes a lock whose file exists only while it is held. Since a holder removes the file
// before it lets go, a lock counts only if it is on the file that is now at the path.
func (s *Store) tryLockFile(lock *flock.Flock) (unlock func(), err error) {
	for {
		if locked, err := lock.TryLock(); !locked {
			return nil, cmp.Or(err, ErrLocked)
		}
		held, heldErr := lock.Stat()
		current, err := os.Stat(lock.Path())
		if heldErr == nil && err == nil && os.SameFile(held, current) {
			return sync.OnceFunc(func() { s.releaseLockFile(lock, held) }), nil
		}
		_ = lock.Unlock() // The file was removed, so it is nobody's lock any more.
		err = cmp.Or(heldErr, err)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ESTALE) {
			return nil, err
		}
	}
}

// releaseLockFile ignores failures: exit still releases the lock, and [Store.RemoveIdleLocks] finds the file.
func (s *Store) releaseLockFile(lock *flock.Flock, held fs.FileInfo) {
	current, err := os.Stat(lock.Path())
	switch {
	case err != nil || !os.SameFile(held, current): // The folder was removed, so the path may be another's lock.
		_ = lock.Unlock()
	case lock.Path() == s.lockPath(inUseLock): // Others wait for this lock with its file open.
		_ = lock.Unlock()
	case runtime.GOOS == "windows": // Windows removes a file only if nobody has it open.
		_ = lock.Unlock()
		_ = os.Remove(lock.Path())
	default:
		_ = os.Remove(lock.Path())
		_ = lock.Unlock()
	}
}

// RemoveIdleLocks removes the lock files that nobody holds, which crashes and earlier versions have left.
func (s *Store) RemoveIdleLocks() {
	dir := filepath.Join(s.dir, LocksName)
	files, _ := os.ReadDir(dir) // If the folder cannot be read, the next lock reports that.
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		sum, err := hex.DecodeString(file.Name())
		if err != nil || len(sum) != lockNameBytes || path == s.lockPath(inUseLock) {
			continue
		}
		if unlock, err := s.tryLockFile(flock.New(path, flock.SetFlag(os.O_RDONLY))); err == nil {
			unlock()
		}
	}
}

// Held reports whether anyone holds the name by [Store.TryLock]. It creates nothing.
func (s *Store) Held(name string) bool {
	lock := flock.New(s.lockPath(name), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock() // The lock is a shared one, so that two who ask do not see each other.
	return !free && err == nil
}

func (s *Store) lockFile(name string) *flock.Flock { return flock.New(s.lockPath(name)) }

// lockNameBytes is how much of a name's hash names its file.
const lockNameBytes = 12

func (s *Store) lockPath(name string) string {
	sum := sha256.Sum256([]byte(name))
	return filepath.Join(s.dir, LocksName, hex.EncodeToString(sum[:lockNameBytes]))
}
