package fileaccess

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/chela-agent/chela/workspace"
)

// ErrLeadsOut reports a link that [Rules.DistrustLinks] does not follow.
var ErrLeadsOut = errors.New("it leads out of the workspace, which a sandbox can write to; keep the file itself there")

// FS returns the workspace, for one pass over its files.
func (r *Rules) FS() fs.FS {
	if r.DistrustLinks {
		return confinedFS{r.Workspace, r.Fence()}
	}
	return linkedFS{os.DirFS(r.Workspace).(folderFS), r}
}

// ErrLeadsToSecret reports what [Rules.LinksToSecret] finds.
var ErrLeadsToSecret = errors.New("it is a link to chela's config, keys or state, which no prompt may hold")

// LinksToSecret reports whether a file is a symbolic link to chela's config, keys or state.
func (r *Rules) LinksToSecret(path string) bool {
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return false
	}
	target := RealPath(path)
	return r.findSecrets().include(target, target)
}

type folderFS interface {
	fs.ReadDirFS
	fs.ReadLinkFS
}

// linkedFS follows links anywhere but to a secret, since a workspace can be cloned from a stranger.
type linkedFS struct {
	folderFS
	rules *Rules
}

func (l linkedFS) Open(name string) (fs.File, error) {
	if l.rules.LinksToSecret(filepath.Join(l.rules.Workspace, name)) {
		return nil, ErrLeadsToSecret
	}
	return l.folderFS.Open(name)
}

// Stat spares its callers from opening what may be a pipe.
func (l linkedFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(l.folderFS, name) }

// Private returns the workspace's private files, as they were at its first call.
func (r *Rules) Private() *workspace.PrivateFiles {
	if r.private == nil {
		r.private = workspace.FindPrivate(r.FS())
	}
	return r.private
}

// Holds is [Fence.Holds] for a single path.
func (r *Rules) Holds(path string) bool { return r.Fence().Holds(path) }

// A Fence is for one pass over many paths: it finds the workspace and the secrets once.
type Fence struct {
	area    string
	secrets secrets
}

// Fence returns the workspace's, as things stand now.
func (r *Rules) Fence() Fence { return Fence{RealPath(r.Workspace), r.findSecrets()} }

// Holds reports whether a path leads to a place in the workspace that is no secret.
func (f Fence) Holds(path string) bool {
	target := RealPath(path)
	return within(target, f.area) && !f.secrets.include(f.area, target)
}

type confinedFS struct {
	workspace string
	fence     Fence
}

func (c confinedFS) Open(name string) (fs.File, error) {
	path := RealPath(filepath.Join(c.workspace, name))
	inside, err := filepath.Rel(c.fence.area, path)
	if err != nil || !c.fence.Holds(path) {
		return nil, ErrLeadsOut
	}
	return os.OpenInRoot(c.fence.area, inside)
}

// Stat spares its callers from opening what may be a pipe.
func (c confinedFS) Stat(name string) (fs.FileInfo, error) {
	path := filepath.Join(c.workspace, name)
	if !c.fence.Holds(path) {
		return nil, ErrLeadsOut
	}
	return os.Stat(path)
}
