package update

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
)

const archiveExtension = ".zip"

func binaryIn(archive *bytes.Reader) (io.Reader, error) {
	files, err := zip.NewReader(archive, archive.Size())
	if err != nil {
		return nil, err
	}
	return files.Open("chela.exe")
}

// swap moves the installed binary away, as a running one cannot be replaced.
func swap(staged, installed, previous string) error {
	if err := os.Rename(installed, previous); err != nil {
		return err
	}
	if err := os.Rename(staged, installed); err != nil {
		return errors.Join(err, os.Rename(previous, installed))
	}
	return nil
}

// ReExec runs a binary with this process's arguments, and waits for it: Windows cannot replace a process.
func ReExec(binary string) error {
	cmd := exec.Command(binary, os.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
