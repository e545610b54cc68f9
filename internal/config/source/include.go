package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/config/tree"
)

const (
	maxIncludeDepth = 10
	// A file may be included many times, so depth alone does not bound the work.
	maxIncludes = 1000
)

// A File is the config or one use of an include.
type File struct {
	Path     string // "" for the config where there is none
	Data     []byte
	Value    *json5.Value
	Includes []Include

	at *tree.Place // of the key that the file gives the value of
}

// An Include is a path under $include, and the file that it names.
type Include struct {
	Path *json5.Value
	File string
}

// readFiles sets s.Root to the config file with its includes merged in.
func (s *Source) readFiles(drafts Drafts) (err error) {
	in := includer{source: s, drafts: drafts}
	var data []byte
	if s.File != "" {
		data, err = in.read(s.File)
		if err != nil {
			return err
		}
	}
	s.Root, err = in.load(data, tree.Place{File: s.File})
	return err
}

// An includer reads a config's files, and merges the includes into its tree.
type includer struct {
	source *Source
	drafts Drafts
	open   []*File // being read, outermost first
	bytes  int     // read so far
}

func (in *includer) read(path string) ([]byte, error) {
	if data, found := in.drafts[path]; found {
		return data, nil
	}
	data, err := textfile.Bytes(os.DirFS(filepath.Dir(path)), filepath.Base(path), tree.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func (in *includer) load(data []byte, at tree.Place) (*tree.Node, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at.File, err)
	}
	in.bytes += len(data)
	if warning := text.Warning(); warning != "" {
		in.source.Warn(at.File + ": " + warning)
	}
	n, err := tree.Parse(text.Content, at)
	if err != nil {
		return nil, err
	}
	f := &File{Path: at.File, Data: data, Value: n.Sources[0], at: n.Place}
	in.source.Files, in.open = append(in.source.Files, f), append(in.open, f)
	defer func() { in.open = in.open[:len(in.open)-1] }()
	return in.resolve(n)
}

// resolve replaces every $include at or below n.
func (in *includer) resolve(n *tree.Node) (_ *tree.Node, err error) {
	directive := n.Find(tree.IncludeKey)
	n.Children = slices.DeleteFunc(n.Children, func(child *tree.Node) bool { return child == directive })
	for i, child := range n.Children {
		n.Children[i], err = in.resolve(child)
		if err != nil {
			return nil, err
		}
	}
	if directive == nil {
		return n, nil
	}
	paths := []*tree.Node{directive}
	if directive.Kind == json5.Array {
		paths = directive.Children
	}
	var layers []*tree.Node
	for _, path := range paths {
		layer, err := in.include(path, *n.Place)
		if err != nil {
			return nil, err
		}
		if len(n.Children) > 0 && layer.Kind != json5.Object {
			return nil, layer.Mismatch("an object, since " + tree.IncludeKey + " has keys beside it")
		}
		layers = append(layers, layer)
	}
	if len(n.Children) > 0 || len(layers) == 0 {
		layers = append(layers, n)
	}
	return merge(layers), nil
}

// include loads the file that path names as the value of at's key.
func (in *includer) include(path *tree.Node, at tree.Place) (*tree.Node, error) {
	if path.Kind != json5.String {
		return nil, path.Mismatch("a path or a list of paths")
	}
	at.File = Absolute(path.Text, in.source.Tilde, filepath.Dir(path.File))
	root := filepath.Dir(in.source.File)
	switch {
	case in.drafts[at.File] == nil && escapes(root, at.File):
		return nil, path.Errorf("%s leads outside the config's folder, %s", path.Text, root)
	case slices.ContainsFunc(in.open, func(f *File) bool { return f.Path == at.File }):
		return nil, path.Errorf("%s includes itself, directly or through other files", path.Text)
	case len(in.open) > maxIncludeDepth:
		return nil, path.Errorf("includes are nested more than %d deep", maxIncludeDepth)
	case len(in.source.Files) > maxIncludes:
		return nil, path.Errorf("there are more than %d includes in all", maxIncludes)
	}
	data, err := in.read(at.File)
	if err != nil {
		return nil, path.Errorf("%w", err)
	}
	if in.bytes+len(data) > tree.MaxBytes {
		return nil, path.Errorf("the config and its includes are over %d MiB in all", tree.MaxBytes>>20)
	}
	from := in.open[len(in.open)-1]
	from.Includes = append(from.Includes, Include{path.Sources[0], at.File})
	return in.load(data, at)
}

// escapes reports whether path lies outside root once links are followed. A
// path that cannot be followed is judged as written, and then fails to be read.
func escapes(root, path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
		root, err = filepath.EvalSymlinks(root)
		if err != nil {
			return true
		}
	}
	relative, err := filepath.Rel(root, path)
	return err != nil || !filepath.IsLocal(relative)
}

// merge lays each node over those before it: objects merge key by key, lists
// are joined, and anything else replaces what was there.
func merge(layers []*tree.Node) *tree.Node {
	top := layers[len(layers)-1]
	first := len(layers) - 1
	for first > 0 && layers[first-1].Kind == top.Kind {
		first--
	}
	if first == len(layers)-1 {
		return top
	}
	merged := &tree.Node{Place: top.Place, Kind: top.Kind, Text: top.Text}
	for _, layer := range layers[first:] {
		merged.Children = append(merged.Children, layer.Children...)
		merged.Sources = append(merged.Sources, layer.Sources...)
	}
	if top.Kind == json5.Object {
		merged.Children = mergeMembers(merged.Children)
	}
	return merged
}

func mergeMembers(members []*tree.Node) (merged []*tree.Node) {
	byName := map[string][]*tree.Node{}
	for _, member := range members {
		byName[member.Name] = append(byName[member.Name], member)
	}
	for _, member := range members {
		layers := byName[member.Name]
		if layers[0] == member {
			merged = append(merged, merge(layers))
		}
	}
	return merged
}
