package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/chela-agent/chela/internal/testutil/golden"
)

func TestTheListOfKeysIsCurrent(t *testing.T) {
	const path = "../keys.txt"
	want, err := generate()
	if err == nil && golden.Updating() {
		err = os.WriteFile(path, []byte(want), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("run go generate ./internal/config (%v):\n%s", err, diff.Diff(path, got, "the source", []byte(want)))
	}
}
