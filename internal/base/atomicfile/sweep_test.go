package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

const leftover = ".chela-ABCDEFGHIJKLMNOPQRSTUVW234"

func TestSweep(t *testing.T) {
	s := Sweeper{Dir: t.TempDir(), Marker: filepath.Join(t.TempDir(), "swept", "marker")}
	s.Lock = func() (func(), error) { return func() {}, nil }
	// survives creates a file, sweeps, and reports whether the file is still there.
	survives := func(name string) bool {
		t.Helper()
		path := filepath.Join(s.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := s.Sweep(); err != nil {
			t.Fatal(err)
		}
		_, err := os.Stat(path)
		return err == nil
	}
	if survives("memory/2027/" + leftover) {
		t.Error("the first sweep did not search the whole tree")
	}
	if survives(leftover) {
		t.Error("a later sweep did not look at the top")
	}
	if !survives(".chela-notes") || !survives(leftover+".md") {
		t.Error("the owner's file is gone")
	}

	unlock, err := s.LockForWrite()
	if err != nil {
		t.Fatal(err)
	}
	unlock()
	if !survives("a/" + leftover) {
		t.Error("a write that ended made the next sweep search the whole tree")
	}
	if _, err := s.LockForWrite(); err != nil {
		t.Fatal(err)
	}
	if survives("b/" + leftover) {
		t.Error("what a killed write left has stayed")
	}
}
