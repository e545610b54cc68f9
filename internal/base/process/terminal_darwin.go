package process

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// unlockTerminal lets the other end of a pseudo-terminal be opened, and returns its path.
func unlockTerminal(master int) (string, error) {
	for _, request := range []uint{unix.TIOCPTYGRANT, unix.TIOCPTYUNLK} {
		if err := unix.IoctlSetInt(master, request, 0); err != nil {
			return "", err
		}
	}
	var name [128]byte // The request has that size in it.
	_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(master), unix.TIOCPTYGNAME, uintptr(unsafe.Pointer(&name)))
	if errno != 0 {
		return "", errno
	}
	return unix.ByteSliceToString(name[:]), nil
}
