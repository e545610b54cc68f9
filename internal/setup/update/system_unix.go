//go:build unix

package update

import (
	"archive/tar"
	"bytes"
	"cmp"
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
	for files := tar.NewReader(unpacked); ; {
		switch header, err := files.Next(); {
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
	info, statErr := os.Stat(installed)
	old, err := os.ReadFile(installed)
	if err = cmp.Or(statErr, err); err != nil {
		return err
	}
	mode := atomicfile.Mode{Perm: info.Mode().Perm(), Exact: true}
	if err := cmp.Or(os.Chmod(staged, mode.Perm), atomicfile.WriteAs(previous, old, mode)); err != nil {
		return err
	}
	return os.Rename(staged, installed)
}

// Become turns this process into a binary, with the same arguments and id. It returns only if it fails.
func Become(binary string) error { return syscall.Exec(binary, os.Args, os.Environ()) }
