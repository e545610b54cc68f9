package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxLayers = 1000

// An access is what a command can do with a path.
type access int

const (
	masked access = iota
	readOnly
	writable
)

// A layer is one thing for a backend to mount. A masked folder is empty, and a masked file is the null device.
type layer struct {
	host, guest string
	access      access
	folder      bool
}

func (p *plan) layers() ([]layer, error) {
	paths, err := p.candidatePaths()
	if err != nil {
		return nil, err
	}
	var layers []layer
	for i, m := range p.mounts {
		for host := range paths {
			guest, shown := p.mounts.guestPathIn(i, host)
			if !shown || !p.needsLayer(m, host) {
				continue
			}
			info, err := os.Lstat(host)
			if err != nil {
				return nil, err
			}
			layers = append(layers, layer{host, guest, p.access(m, host), info.IsDir()})
		}
	}
	if len(layers) > maxLayers {
		return nil, fmt.Errorf("guarding the hidden and protected files takes %d mounts, and the limit is %d; "+
			"replace links to or among them by copies", len(layers), maxLayers)
	}
	slices.SortFunc(layers, func(a, b layer) int { return strings.Compare(a.guest, b.guest) })
	return layers, nil
}

// candidatePaths returns the host paths that may need a layer.
func (p *plan) candidatePaths() (map[string]bool, error) {
	paths := maps.Clone(p.pinned)
	maps.Copy(paths, p.hidden)
	maps.Copy(paths, p.protected)
	for _, m := range p.mounts {
		paths[m.Host] = true
	}
	for dir := range p.frozen {
		if !p.canWrite(dir) {
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Type().IsRegular() || entry.IsDir() {
				paths[filepath.Join(dir, entry.Name())] = true
			}
		}
	}
	return paths, nil
}

func (p *plan) needsLayer(m Mount, host string) bool {
	if host == m.Host {
		return true
	}
	parent := p.access(m, filepath.Dir(host))
	return parent == writable || parent == readOnly && p.access(m, host) != readOnly
}

// access returns what a command can do with a host path through the mount m.
func (p *plan) access(m Mount, host string) access {
	result := writable
	if !m.Writable || p.frozen[host] {
		result = readOnly
	}
	for dir := host; ; dir = filepath.Dir(dir) {
		if p.hidden[dir] && len(dir) >= len(m.Host) {
			return masked
		}
		if p.protected[dir] {
			result = readOnly
		}
		if dir == filepath.Dir(dir) {
			return result
		}
	}
}
