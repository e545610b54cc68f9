package fileaccess

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/dirtree"
	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/guard/links"
)

// ErrCommandsLink reports a link that [Rules.Follow] refuses.
var ErrCommandsLink = errors.New("it leads out of the workspace by a link that a command made or moved; " +
	"keep the file itself there, or the owner can remove the link and make it again")

// Follow is [RealPath] for a path that chela trusts wherever it leads, such as that of a bootstrap file or a skill. It refuses
// one that leaves the workspace by a link of a contained command's, which would show that command what it cannot see.
func (r *Rules) Follow(path string) (target string, ok bool) {
	if runtime.GOOS == "windows" || !filepath.IsAbs(path) { // No command is contained on Windows.
		return RealPath(path), true
	}
	target, through := links.Resolve(path)
	if r.Links.Owners(through) {
		return cmp.Or(target, path), true // If the links go round in a circle, opening the path reports that.
	}
	return target, r.Boundary().holdsReal(target)
}

// CheckReadSince is [Rules.Follow] for a file that has been read already, by its path and no earlier than some time.
// It also fails if a running command may have put a link there for the reading, and taken it away again.
func (r *Rules) CheckReadSince(path string, began time.Time) error {
	const tick = 25 * time.Millisecond // The file system's clock may be this far behind.
	target, ok := r.Follow(path)
	if !ok {
		return ErrCommandsLink
	}
	for ; path != r.Workspace && subpath.Within(path, r.Workspace); path = filepath.Dir(path) {
		status, err := dirtree.Lstat(path)
		if (err != nil || status.Changed > began.Add(-tick).UnixNano()) && r.Links.Busy(target) {
			return errors.New("a running command changed it while it was being read")
		}
	}
	return nil
}

// inOtherGitFolder reports whether a file is in a git folder of another name, such as a bare repository, or would make its folder one.
func inOtherGitFolder(target string) bool {
	for path := target; path != filepath.Dir(path); path = filepath.Dir(path) {
		has := func(name string) bool {
			_, err := os.Lstat(filepath.Join(filepath.Dir(path), name))
			return err == nil || strings.EqualFold(filepath.Base(path), name)
		}
		if has("HEAD") && (has("commondir") || has("objects") && has("refs")) {
			return true
		}
	}
	return false
}
