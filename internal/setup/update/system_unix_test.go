//go:build unix

package update

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAnUpdateAndItsRollBackKeepTheMode(t *testing.T) {
	dir := t.TempDir()
	staged, r := filepath.Join(dir, "new"), Result{Binary: filepath.Join(dir, "chela"), Previous: filepath.Join(dir, "old")}
	expect := func(err error, want string) {
		t.Helper()
		data, readErr := os.ReadFile(r.Binary)
		info, statErr := os.Stat(r.Binary)
		if err := errors.Join(err, readErr, statErr); err != nil {
			t.Fatal(err)
		}
		if got := string(data) + " " + info.Mode().String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect(errors.Join(os.WriteFile(r.Binary, []byte("old"), 0o700), os.Chmod(r.Binary, 0o775)), "old -rwxrwxr-x")
	expect(errors.Join(os.WriteFile(staged, []byte("new"), 0o700), swap(staged, r.Binary, r.Previous)), "new -rwxrwxr-x")
	expect(r.RollBack(), "old -rwxrwxr-x")
}
