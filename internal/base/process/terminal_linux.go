package process

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// unlockTerminal lets the other end of a pseudo-terminal be opened, and returns its path.
func unlockTerminal(master int) (string, error) {
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return "", err
	}
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	return "/dev/pts/" + strconv.Itoa(int(number)), err
}
