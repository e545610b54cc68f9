package config

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
)

const originKey = "$origin"

// An origin is what a chela.json that began as a copy of OpenClaw's config keeps
// of that one's location, so that it means the same.
type origin struct {
	Home      string   `key:"home" json:"home"`
	Workspace string   `key:"workspace" json:"workspace"`
	Tilde     string   `key:"userHome" json:"userHome,omitempty"`
	Files     []string `key:"files" json:"files,omitempty"`
}

// followOrigin moves $origin from the tree into c.where.
func (c *Config) followOrigin() error {
	n := c.root.find(originKey)
	if n == nil {
		return nil
	}
	c.root.children = slices.DeleteFunc(c.root.children, func(child *node) bool { return child == n })
	var o origin
	if err := c.decode(n, &o); err != nil {
		return err
	}
	w := &c.where
	resolve := func(path, fallback string) string { return absolute(cmp.Or(path, fallback), c.host.Home, w.stateDir) }
	w.home, w.tilde = resolve(o.Home, w.home), resolve(o.Tilde, w.tilde)
	w.workspace = resolve(o.Workspace, filepath.Join(w.home, "workspace"))
	for _, path := range o.Files {
		w.originals = append(w.originals, resolve(path, ""))
	}
	return nil
}

// adopt turns the files of a config that is not chela's own into copies for the
// state folder: the config as chela.json, and its includes under includes/.
func (c *Config) adopt() error {
	w := c.where
	if w.home != w.stateDir || w.file != "" {
		o := origin{Home: c.abbreviate(w.home), Workspace: c.abbreviate(w.workspace)}
		if w.tilde != c.host.Home {
			o.Tilde = w.tilde
		}
		for _, path := range sortedSet(c.Files()) {
			o.Files = append(o.Files, c.abbreviate(path))
		}
		value, err := toValue(o)
		if err != nil {
			return err
		}
		c.files[0].value.Put(originKey, value)
	}
	copyOf := func(path string) string {
		if path == w.file {
			return w.ownFile()
		}
		relative, err := filepath.Rel(filepath.Dir(w.file), path)
		if err != nil || !filepath.IsLocal(relative) { // it was reached through a link
			relative = filepath.Join("linked", path[len(filepath.VolumeName(path)):])
		}
		return filepath.Join(w.stateDir, "includes", relative)
	}
	for _, f := range c.files {
		f.path = copyOf(f.path)
		for _, in := range f.includes {
			if target := copyOf(in.file); absolute(in.path.Text, w.tilde, filepath.Dir(f.path)) != target {
				relative, _ := filepath.Rel(filepath.Dir(f.path), target) // both are in the state folder
				in.path.Text = "./" + filepath.ToSlash(relative)
			}
		}
	}
	return nil
}

// abbreviate writes the user's home as ~, so that the path holds when that moves.
func (c *Config) abbreviate(path string) string {
	if relative, err := filepath.Rel(c.host.Home, path); err == nil && filepath.IsLocal(relative) {
		return "~/" + filepath.ToSlash(relative)
	}
	return path
}

func toValue(v any) (*json5.Value, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return json5.Parse(string(text))
}
