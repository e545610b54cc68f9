package atomicfile

import (
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"
)

// writeUnnamed gives a new file its name only once all its data is on disk. If
// the process is killed before that, the kernel discards the file.
func writeUnnamed(root *os.Root, name string, data []byte, mode Mode) error {
	dir, err := root.Open(path.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	fd, err := unix.Openat(int(dir.Fd()), ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(mode.Perm))
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	if err := fill(file, data, mode); err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(fd), int(dir.Fd()), path.Base(name), unix.AT_SYMLINK_FOLLOW)
}
