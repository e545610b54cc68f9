package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chela-agent/chela/internal/store"
)

func lockFiles(t *testing.T, dir string) (names []string) {
	files, err := os.ReadDir(filepath.Join(dir, store.LocksName))
	must(t, err)
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names
}

func TestALockExcludesThoughItsFileComesAndGoes(t *testing.T) {
	dir := t.TempDir()
	var holders atomic.Int32
	var processes sync.WaitGroup
	for range 8 {
		s := open(t, dir)
		processes.Go(func() {
			for range 1000 {
				unlock, err := s.Locks().TryLock("key")
				if errors.Is(err, store.ErrLocked) {
					s.Locks().RemoveIdle()
					continue
				} else if err != nil {
					t.Error(err)
					return
				}
				if n := holders.Add(1); n != 1 {
					t.Errorf("%d hold the lock", n)
				}
				runtime.Gosched()
				holders.Add(-1)
				unlock()
			}
		})
	}
	processes.Wait()
	if s := open(t, dir); s.Locks().Held("key") || len(lockFiles(t, dir)) != 0 {
		t.Errorf("left behind: %q", lockFiles(t, dir))
	}
}

func TestRemoveIdleLocksSparesAllElse(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	unlock, err := s.Locks().TryLock("held")
	must(t, err)
	defer unlock()
	must(t, os.WriteFile(filepath.Join(dir, store.LocksName, "gateway.json"), nil, 0o600))
	want := lockFiles(t, dir)
	must(t, os.WriteFile(filepath.Join(dir, store.LocksName, strings.Repeat("0a", 12)), nil, 0o600))

	s.Locks().RemoveIdle()
	if got := lockFiles(t, dir); !slices.Equal(got, want) || !s.Locks().Held("held") {
		t.Errorf("the files are %q, want %q", got, want)
	}
}
