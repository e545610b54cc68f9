package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/store"
)

// inUse returns an open SQLite store that holds the memo "first", and the path of its file.
func inUse(t *testing.T) (*store.Store, string) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be moved")
	}
	dir := filepath.Join(t.TempDir(), "state")
	s := open(t, dir)
	must(t, s.Apply(t.Context(), store.Remember("first", 1)))
	return s, filepath.Join(dir, store.FileName)
}

func wantGone(t *testing.T, s *store.Store, replaced bool) {
	t.Helper()
	_, readErr := s.Memos().Recall(t.Context(), "first", new(int))
	for _, err := range []error{s.Check(), readErr, s.Apply(t.Context(), store.Remember("lost", 1))} {
		if gone, ok := errors.AsType[*store.GoneError](err); !ok || gone.Replaced != replaced {
			t.Errorf("got %v, want a GoneError with Replaced: %v", err, replaced)
		}
	}
}

func wantMemos(t *testing.T, s *store.Store, names ...string) {
	t.Helper()
	for _, name := range names {
		if found, err := s.Memos().Recall(t.Context(), name, new(int)); !found {
			t.Errorf("%s lacks %s (%v)", s, name, err)
		}
	}
}

func TestRemovedDatabaseFailsUntilItIsBack(t *testing.T) {
	for name, moved := range map[string]func(path string) string{"the file": filepath.Clean, "the folder": filepath.Dir} {
		t.Run(name, func(t *testing.T) {
			s, path := inUse(t)
			must(t, os.Rename(moved(path), moved(path)+".away"))
			wantGone(t, s, false)
			if _, err := s.Locks().TryLock("key"); name == "the folder" && err == nil {
				t.Error("a lock made the folder anew")
			}
			must(t, os.Rename(moved(path)+".away", moved(path)))
			must(t, s.Apply(t.Context(), store.Remember("second", 2)))
			wantMemos(t, open(t, filepath.Dir(path)), "first", "second")
		})
	}
}

func TestNoProcessCreatesADatabaseInThePlaceOfOneInUse(t *testing.T) {
	s, path := inUse(t)
	must(t, os.Remove(path))
	wantGone(t, open(t, filepath.Dir(path)), false)
	if _, err := os.Stat(path); err == nil {
		t.Error("a new database was created")
	}
	must(t, s.Close())
	must(t, open(t, filepath.Dir(path)).Apply(t.Context(), store.Remember("afresh", 1)))
}

func TestReplacedDatabaseLeavesBothFilesWhole(t *testing.T) {
	s, path := inUse(t)
	backup, elsewhere := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	_, err := s.Maintenance().BackUp(t.Context(), backup)
	must(t, err)
	must(t, s.Apply(t.Context(), store.Remember("second", 2)))
	must(t, errors.Join(os.Rename(path, filepath.Join(elsewhere, store.FileName)), os.Rename(backup, path)))
	wantGone(t, s, true)
	must(t, s.Close())

	wantMemos(t, open(t, elsewhere), "first", "second")
	restored := open(t, filepath.Dir(path))
	wantMemos(t, restored, "first")
	if found, err := restored.Memos().Recall(t.Context(), "second", new(int)); found || err != nil {
		t.Errorf("the old log was applied to the backup: %v, %v", found, err)
	}
}

func TestRemovedLogLosesNothing(t *testing.T) {
	s, path := inUse(t)
	must(t, errors.Join(os.Remove(path+"-wal"), os.Remove(path+"-shm")))
	must(t, s.Apply(t.Context(), store.Remember("second", 2)))
	wantMemos(t, open(t, filepath.Dir(path)), "first", "second")
}

func TestDatabaseLostWhileUnusedLeavesANotice(t *testing.T) {
	losses := map[string]func(string) error{
		"removed": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"kept":    func(string) error { return nil },
	}
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			s, path := inUse(t)
			must(t, s.Close())
			must(t, lose(path))
			for range 2 { // The second start adds no notice.
				s = open(t, filepath.Dir(path))
				problems, err := s.Notices().Problems(t.Context(), time.Time{})
				must(t, errors.Join(err, s.Close()))
				told := len(problems) == 1 && strings.Contains(problems[0].Text, "missing or empty")
				if told == (name == "kept") {
					t.Errorf("got the notices %v", problems)
				}
			}
		})
	}
}
