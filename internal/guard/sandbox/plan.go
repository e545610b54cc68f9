package sandbox

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
)

// A plan is what must hold of the host's files in one sandbox. Its paths are free of links.
//
// Hiding or protecting a path is not enough: if a command could change the route
// to it, the next one would find the same file elsewhere, unguarded. So each step
// is pinned: it is made a mount point, which cannot be renamed or removed. A link
// cannot be one, so its folder is frozen: read-only, with writable entries.
type plan struct {
	mounts Mounts
	system int // the first so many mounts are the backend's own

	hidden, protected, pinned, frozen map[string]bool

	placeholders []*placeholder
}

// plan returns what to mount, parents first, and a plan to release after the run.
func (s Spec) plan(system Mounts) (*plan, []layer, error) {
	p := &plan{mounts: slices.Concat(system, s.Mounts), system: len(system), pinned: map[string]bool{}, frozen: map[string]bool{}}
	err := p.resolveMounts()
	if err == nil {
		p.hidden, err = p.guard(s.Hide, false)
	}
	if err == nil {
		p.protected, err = p.guard(s.Protect, true)
	}
	var layers []layer
	if err == nil {
		layers, err = p.layers()
	}
	if err != nil {
		p.release(true)
	}
	return p, layers, err
}

// release gives up the placeholders. They may be removed only if no process of the sandbox is left.
func (p *plan) release(remove bool) {
	for _, held := range p.placeholders {
		held.release(remove)
	}
}

// resolveMounts refuses the links that a sandboxed command could have made: one
// would have any of the host's files mounted, or mount them in another place.
func (p *plan) resolveMounts() error {
	var links []string
	for i, m := range p.mounts {
		r, err := trace(m.Host)
		if err != nil {
			return err
		}
		if !r.found {
			return fmt.Errorf("cannot mount %s: it does not exist", m.Host)
		}
		p.mounts[i].Host, p.mounts[i].Guest = r.end, path.Clean(m.Guest)
		links = append(links, r.links...)
		p.pinResolution(r)
	}
	for i := range p.mounts {
		r, err := p.mountPoint(i)
		if err != nil {
			return err
		}
		if len(r.links) > 0 {
			return fmt.Errorf("cannot mount at %s: %s is a symbolic link; remove it", p.mounts[i].Guest, r.links[0])
		}
	}
	if i := slices.IndexFunc(links, p.canWrite); i >= 0 {
		return fmt.Errorf("cannot mount through %s: sandboxed commands can change that symbolic link; "+
			"remove it, or mount its target", links[i])
	}
	return nil
}

// mountPoint pins and returns the resolution of the path at which mount i lies inside another mount, if it does.
func (p *plan) mountPoint(i int) (resolution, error) {
	guest := p.mounts[i].Guest
	if !path.IsAbs(guest) || guest == "/" {
		return resolution{}, fmt.Errorf("cannot mount at %q: it must be an absolute path below /", guest)
	}
	if first, _ := p.mounts.innermost(guest); first != i {
		return resolution{}, fmt.Errorf("two mounts are at %s", guest)
	}
	dir, nested := p.mounts.ToHost(path.Dir(guest))
	if !nested {
		return resolution{}, nil
	}
	r, err := trace(filepath.Join(dir, path.Base(guest)))
	p.pinResolution(r)
	return r, err
}

// pinResolution keeps a command from changing where a path leads: it pins each step, and freezes the folder of each
// link.
func (p *plan) pinResolution(r resolution) {
	for _, step := range r.steps {
		p.pinned[step] = true
	}
	for _, link := range r.links {
		p.frozen[filepath.Dir(link)] = true
	}
}

// pin keeps a command from renaming or removing any part of a path that has no links.
func (p *plan) pin(path string) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		p.pinned[path] = true
	}
}

func (p *plan) canWrite(host string) bool {
	return slices.ContainsFunc(p.mounts, func(m Mount) bool {
		_, ok := belowHost(host, m.Host)
		return ok && m.Writable
	})
}

func (p *plan) isSource(host string) bool {
	return slices.ContainsFunc(p.mounts, func(m Mount) bool { return m.Host == host })
}
