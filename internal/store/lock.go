package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// LocksName is the name of the folder of lock files in the state folder.
const LocksName = "locks"

// ErrLocked says that another holds a lock.
var ErrLocked = errors.New("locked")

// Lock waits until no other goroutine or process, on any machine, holds the
// name. It is released if this process dies.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	try, pause := s.TryLock, 5*time.Millisecond
	if s.node != nil {
		try, pause = func(name string) (func(), error) { return s.Claim(ctx, lockClaim(name)) }, 25*time.Millisecond
	}
	for {
		if unlock, err = try(name); !errors.Is(err, ErrLocked) {
			return unlock, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for %s: %w", name, ctx.Err())
		}
	}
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
		return nil, fmt.Errorf("cannot use the state folder (CHELA_STATE_DIR chooses another): %w", err)
	}
	lock := s.lockFile(name)
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, ErrLocked)
	}
	return func() { _ = lock.Unlock() }, nil // if that fails, exit still releases it
}

// Held reports whether anyone holds the name by [Store.TryLock].
func (s *Store) Held(name string) bool {
	lock := s.lockFile(name)
	defer lock.Close()
	free, err := lock.TryRLock() // shared, so that two who ask do not see each other
	return !free && err == nil
}

func (s *Store) lockFile(name string) *flock.Flock {
	sum := sha256.Sum256([]byte(name))
	return flock.New(filepath.Join(s.dir, LocksName, hex.EncodeToString(sum[:12])))
}
