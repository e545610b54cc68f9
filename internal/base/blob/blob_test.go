package blob_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/chela-agent/chela/internal/base/blob"
)

// files returns the modes of the files under a folder.
func files(t *testing.T, dir blob.Dir) (modes []fs.FileMode) {
	t.Helper()
	err := filepath.Walk(string(dir), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			modes = append(modes, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return modes
}

func TestContentIsStoredOnceAndPrivately(t *testing.T) {
	dir, id := blob.Dir(filepath.Join(t.TempDir(), "blobs")), blob.Sum([]byte("pixels"))
	draft, err := dir.Write(strings.NewReader("pixels"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := dir.Read(id); !errors.Is(err, fs.ErrNotExist) || draft.ID != id || draft.Size != 6 {
		t.Errorf("before its commit, the draft is %+v, and reading gives %v", draft, err)
	}
	if err := errors.Join(dir.Put(id, []byte("pixels")), draft.Commit()); err != nil {
		t.Fatal(err)
	}
	draft.Discard()
	if data, err := dir.Read(id); string(data) != "pixels" {
		t.Errorf("read %q, %v", data, err)
	}
	if modes := files(t, dir); len(modes) != 1 || modes[0] != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the files have the modes %v, want one that is private", modes)
	}
	if err := errors.Join(dir.Remove(id), dir.Remove(id)); err != nil || len(files(t, dir)) != 0 {
		t.Errorf("removing twice: %v, leaving %v", err, files(t, dir))
	}
}

func TestNoDraftIsLeftForGood(t *testing.T) {
	dir := blob.Dir(t.TempDir())
	if _, err := dir.Write(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(os.ErrClosed))); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a failed copy: %v", err)
	}
	if _, err := dir.Write(strings.NewReader("abandoned")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		before time.Duration
		left   int
	}{{-time.Hour, 1}, {time.Hour, 0}} {
		if err := dir.RemoveDrafts(time.Now().Add(c.before)); err != nil || len(files(t, dir)) != c.left {
			t.Errorf("removing drafts from before %v: %v, leaving %v", c.before, err, files(t, dir))
		}
	}
}

func TestAnIDIsNeverAPath(t *testing.T) {
	for _, id := range []blob.ID{"", "drafts", "sha256:../chela.db", blob.ID("sha256:a" + strings.Repeat("/", 62) + "a")} {
		if _, err := blob.Dir(t.TempDir()).Open(id); err == nil || !strings.Contains(err.Error(), "not the id") {
			t.Errorf("opening %q: %v", id, err)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`{"blob":"`, `"}`)
	f.Add("sha256:", "sha256:12")
	f.Fuzz(func(t *testing.T, before, after string) {
		id := blob.Sum([]byte(before))
		if found := blob.Find([]byte(before + string(id) + after)); !slices.Contains(found, id) {
			t.Errorf("found %q, want %q among them", found, id)
		}
	})
}
