//go:build unix

package terminal

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// setMode changes how the terminal takes input. Ctrl-C stays a signal in every mode.
func setMode(fd int, m mode) (restore func(), err error) {
	before, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return nil, err
	}
	next := *before
	next.Lflag &^= unix.ECHO | unix.ICANON
	if m.echo {
		next.Lflag |= unix.ECHO
	}
	if m.lines {
		next.Lflag |= unix.ICANON
	}
	return func() { _ = unix.IoctlSetTermios(fd, setTermios, before) }, unix.IoctlSetTermios(fd, setTermios, &next)
}

// awaitInput reports whether there is input within a time. It uses select, as poll does not work on the terminals of macOS.
func awaitInput(fd int, within time.Duration) (bool, error) {
	var readable unix.FdSet
	readable.Set(fd)
	n, err := unix.Select(fd+1, &readable, nil, nil, new(unix.NsecToTimeval(int64(within))))
	if errors.Is(err, unix.EINTR) {
		return false, nil
	}
	return n > 0, err
}

func takesEscapes(int) bool { return true }
