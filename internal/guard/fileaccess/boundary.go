package fileaccess

import "github.com/chela-agent/chela/internal/base/subpath"

// A Boundary tells what lies inside the workspace. It resolves the workspace and the secrets once, so it suits one pass
// over many paths.
type Boundary struct {
	base    string
	secrets secrets
}

// Boundary returns the workspace's boundary as it is now.
func (r *Rules) Boundary() Boundary { return Boundary{RealPath(r.Workspace), r.findSecrets()} }

// Holds reports whether a path leads to a file in the workspace that is no secret.
func (b Boundary) Holds(path string) bool { return b.holdsReal(RealPath(path)) }

// holdsReal is [Boundary.Holds] for a path whose links are resolved.
func (b Boundary) holdsReal(target string) bool {
	return subpath.Within(target, b.base) && !b.secrets.contain(b.base, target)
}

// Holds is [Boundary.Holds] for a single path.
func (r *Rules) Holds(path string) bool { return r.Boundary().Holds(path) }
