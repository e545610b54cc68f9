package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/textfile"
)

const (
	includeKey      = "$include"
	maxIncludeDepth = 10
	// A file may be included many times, so depth alone does not bound the work.
	maxIncludes = 1000
)

// A file is the config or one use of an include.
type file struct {
	path     string
	data     []byte
	value    *json5.Value
	includes []include
	repeat   error // from [checkRepeats]; it keeps the config from loading, but not from being edited
}

// An include is a path under $include, and the file that it names.
type include struct {
	path *json5.Value
	file string
}

// readFiles sets c.root to the config file with its includes merged in.
// Drafts stand in for the files of their paths.
func (c *Config) readFiles(drafts map[string][]byte) (err error) {
	in := includer{config: c, drafts: drafts}
	var data []byte
	if c.Path != "" {
		if data, err = in.read(c.Path); err != nil {
			return err
		}
	}
	c.root, err = in.load(data, place{file: c.Path})
	return err
}

type includer struct {
	config *Config
	drafts map[string][]byte
	open   []*file // being read, outermost first
	bytes  int     // read so far
}

func (in *includer) read(path string) ([]byte, error) {
	if data, found := in.drafts[path]; found {
		return data, nil
	}
	data, err := textfile.Bytes(os.DirFS(filepath.Dir(path)), filepath.Base(path), maxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func (in *includer) load(data []byte, at place) (*node, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at.file, err)
	}
	in.bytes += len(data)
	if warning := text.Warning(); warning != "" {
		in.config.warnf("%s: %s", at.file, warning)
	}
	n, err := parse(text.Content, at)
	if err != nil {
		return nil, err
	}
	f := &file{path: at.file, data: data, value: n.sources[0], repeat: checkRepeats(n.sources[0], n.place)}
	in.config.files, in.open = append(in.config.files, f), append(in.open, f)
	defer func() { in.open = in.open[:len(in.open)-1] }()
	return in.resolve(n)
}

// resolve replaces every $include at or below n.
func (in *includer) resolve(n *node) (_ *node, err error) {
	directive := n.find(includeKey)
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child == directive })
	for i, child := range n.children {
		if n.children[i], err = in.resolve(child); err != nil {
			return nil, err
		}
	}
	if directive == nil {
		return n, nil
	}
	paths := []*node{directive}
	if directive.kind == json5.Array {
		paths = directive.children
	}
	var layers []*node
	for _, path := range paths {
		layer, err := in.include(path, *n.place)
		if err != nil {
			return nil, err
		}
		if len(n.children) > 0 && layer.kind != json5.Object {
			return nil, layer.mismatch("an object, since " + includeKey + " has keys beside it")
		}
		layers = append(layers, layer)
	}
	if len(n.children) > 0 || len(layers) == 0 {
		layers = append(layers, n)
	}
	return merge(layers), nil
}

// include loads the file that path names as the value of at's key.
func (in *includer) include(path *node, at place) (*node, error) {
	if path.kind != json5.String {
		return nil, path.mismatch("a path or a list of paths")
	}
	at.file = absolute(path.text, in.config.where.tilde, filepath.Dir(path.file))
	root := filepath.Dir(in.config.Path)
	switch {
	case in.drafts[at.file] == nil && escapes(root, at.file):
		return nil, path.errorf("%s leads outside the config's folder, %s", path.text, root)
	case slices.ContainsFunc(in.open, func(f *file) bool { return f.path == at.file }):
		return nil, path.errorf("%s includes itself, directly or through other files", path.text)
	case len(in.open) > maxIncludeDepth:
		return nil, path.errorf("includes are nested more than %d deep", maxIncludeDepth)
	case len(in.config.files) > maxIncludes:
		return nil, path.errorf("there are more than %d includes in all", maxIncludes)
	}
	data, err := in.read(at.file)
	if err != nil {
		return nil, path.errorf("%w", err)
	}
	if in.bytes+len(data) > maxBytes {
		return nil, path.errorf("the config and its includes are over %d MiB in all", maxBytes>>20)
	}
	from := in.open[len(in.open)-1]
	from.includes = append(from.includes, include{path.sources[0], at.file})
	return in.load(data, at)
}

// escapes reports whether path lies outside root once links are followed. A
// path that cannot be followed is judged as written, and then fails to be read.
func escapes(root, path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
		if root, err = filepath.EvalSymlinks(root); err != nil {
			return true
		}
	}
	relative, err := filepath.Rel(root, path)
	return err != nil || !filepath.IsLocal(relative)
}

// merge lays each node over those before it: objects merge key by key, lists
// are joined, and anything else replaces what was there.
func merge(layers []*node) *node {
	top := layers[len(layers)-1]
	first := len(layers) - 1
	for first > 0 && layers[first-1].kind == top.kind {
		first--
	}
	if first == len(layers)-1 {
		return top
	}
	merged := &node{place: top.place, kind: top.kind, text: top.text}
	for _, layer := range layers[first:] {
		merged.children = append(merged.children, layer.children...)
		merged.sources = append(merged.sources, layer.sources...)
	}
	if top.kind == json5.Object {
		merged.children = mergeMembers(merged.children)
	}
	return merged
}

func mergeMembers(members []*node) (merged []*node) {
	byName := map[string][]*node{}
	for _, member := range members {
		byName[member.name] = append(byName[member.name], member)
	}
	for _, member := range members {
		if layers := byName[member.name]; layers[0] == member {
			merged = append(merged, merge(layers))
		}
	}
	return merged
}
