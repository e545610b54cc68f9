//go:build unix

package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/chela-agent/chela/internal/base/atomicfile"
)

const archiveExtension = ".tar.gz"

func binaryIn(archive *bytes.Reader) (io.Reader, error) {
	unpacked, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(unpacked)
	for {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, errors.New("it has no file named chela")
		case err != nil:
			return nil, err
		case header.Typeflag == tar.TypeReg && header.FileInfo().Name() == "chela":
			return files, nil
		}
	}
}

// swap copies the installed binary, where a rename would leave a moment without
// one, and would change the path that running processes give for themselves.
// Both files get its mode, or the umask of whoever updates could lock its other users out.
func swap(staged, installed, previous string) error {
	info, err := os.Stat(installed)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(installed)
	if err != nil {
		return err
	}
	mode := atomicfile.Mode{Perm: info.Mode().Perm(), Exact: true}
	if err := os.Chmod(staged, mode.Perm); err != nil {
		return err
	}
	if err := atomicfile.WriteAs(previous, old, mode); err != nil {
		return err
	}
	return os.Rename(staged, installed)
}

// ReExec replaces this process by a binary, with the same arguments and process id. It returns only if it fails.
func ReExec(binary string) error { return syscall.Exec(binary, os.Args, os.Environ()) }
