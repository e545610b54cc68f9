package source

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/config/tree"
)

// OriginKey is the key in chela.json that holds an [Origin].
const OriginKey = "$origin"

// An Origin is what a chela.json that began as a copy of OpenClaw's config keeps
// of that one's Location, so that it means the same.
type Origin struct {
	Home      string   `key:"home" json:"home"`
	Workspace string   `key:"workspace" json:"workspace"`
	Tilde     string   `key:"userHome" json:"userHome,omitempty"`
	Files     []string `key:"files" json:"files,omitempty"`
}

// followOrigin moves $origin from the tree into the location.
func (s *Source) followOrigin() error {
	n := s.Root.Find(OriginKey)
	if n == nil {
		return nil
	}
	s.Root.Children = slices.DeleteFunc(s.Root.Children, func(child *tree.Node) bool { return child == n })
	var o Origin
	if err := s.Decoder.Decode(n, &o); err != nil {
		return err
	}
	w := &s.Location
	resolve := func(path, fallback string) string { return Absolute(cmp.Or(path, fallback), s.Host.Home, w.StateDir) }
	w.Home, w.Tilde = resolve(o.Home, w.Home), resolve(o.Tilde, w.Tilde)
	w.Workspace = resolve(o.Workspace, filepath.Join(w.Home, "workspace"))
	for _, path := range o.Files {
		w.Originals = append(w.Originals, resolve(path, ""))
	}
	return nil
}

// Abbreviate writes the user's home as ~, so that the path holds when that moves.
func (s *Source) Abbreviate(path string) string {
	relative, err := filepath.Rel(s.Host.Home, path)
	if err == nil && filepath.IsLocal(relative) {
		return "~/" + filepath.ToSlash(relative)
	}
	return path
}
