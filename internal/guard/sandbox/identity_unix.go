//go:build unix

package sandbox

import (
	"io/fs"
	"syscall"
)

// identify returns what a file's names have in common, and whether it has several.
func identify(info fs.FileInfo) (id fileID, linked bool) {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino}, stat.Nlink > 1 //nolint:unconvert // Dev is narrower on macOS
}
