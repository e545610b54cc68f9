package atomicfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// A file that is never written to under a name cannot be left half written under one.
func TestAFileHasNoNameWhileItIsWritten(t *testing.T) {
	dir := t.TempDir()
	probe, err := unix.Open(dir, unix.O_TMPFILE|unix.O_WRONLY, 0o600)
	if err != nil {
		t.Skip("this file system has no unnamed files:", err)
	}
	unix.Close(probe)
	watcher, err := unix.InotifyInit1(unix.IN_NONBLOCK)
	if err != nil {
		t.Skip("inotify is not available:", err)
	}
	defer unix.Close(watcher)
	if _, err := unix.InotifyAddWatch(watcher, dir, unix.IN_MODIFY); err != nil {
		t.Fatal(err)
	}

	if err := Write(filepath.Join(dir, "note"), []byte("text")); err != nil {
		t.Fatal(err)
	}
	events := make([]byte, 4096)
	if _, err := unix.Read(watcher, events); err != nil && !errors.Is(err, unix.EAGAIN) {
		t.Fatal(err)
	}
	if bytes.Contains(events, []byte(temporaryPrefix)) {
		t.Error("the data went to a file with a temporary name")
	}
	if got, err := os.ReadFile(filepath.Join(dir, "note")); string(got) != "text" {
		t.Errorf("got %q, %v", got, err)
	}
}
