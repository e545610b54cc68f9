// Package golden compares a test's whole output with a file under testdata.
// UPDATE_GOLDEN=1 rewrites the files, which leaves a diff to review.
package golden

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

// Updating reports whether this run rewrites expectations.
func Updating() bool { return os.Getenv("UPDATE_GOLDEN") != "" }

// Check fails the test unless got is the content of testdata/name.
func Check(t testing.TB, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if Updating() {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if string(want) != got {
		t.Errorf("output differs (UPDATE_GOLDEN=1 accepts it):\n%s", diff.Diff(path, want, "got", []byte(got)))
	}
}
