package fileaccess

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// secrets are where [Rules.Closed] and [Rules.Secrets] led at one moment.
type secrets struct {
	closed, paths []string
	files         []fs.FileInfo // by which a hard link is known
}

// findSecrets takes hundreds of system calls.
func (r *Rules) findSecrets() (s secrets) {
	for _, dir := range r.Closed {
		s.closed = append(s.closed, RealPath(dir))
	}
	for _, path := range r.Secrets {
		s.paths = append(s.paths, RealPath(path))
		if info, err := os.Stat(path); err == nil {
			s.files = append(s.files, info)
		}
	}
	return s
}

// include reports whether a target is secret, though its area is in reach. Neither has a link in it.
func (s secrets) include(area, target string) bool {
	info, err := os.Stat(target)
	return slices.ContainsFunc(s.closed, func(dir string) bool {
		return withinFold(target, dir) && !within(area, dir)
	}) || slices.ContainsFunc(s.paths, func(path string) bool {
		isBackup := strings.HasPrefix(strings.ToLower(target), strings.ToLower(path)+".") && filepath.Ext(path) != ""
		return withinFold(target, path) || isBackup
	}) || err == nil && slices.ContainsFunc(s.files, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}
