package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/config/source"
)

// draft works out the files to write so that the config becomes want. It returns the content of all the files.
func (r *Revision) draft(want *json5.Value) (source.Drafts, error) {
	old := r.Before.source
	drafts := source.Drafts{}
	for _, f := range old.Files {
		drafts[f.Path] = f.Data
	}
	src, err := old.Reread(drafts)
	if err != nil {
		return nil, err
	}
	reconcile(src.Root, want)
	adopting := src.File != src.OwnFile()
	if adopting {
		if err := adopt(src); err != nil {
			return nil, err
		}
		r.makesCopy = old.File != ""
	}
	// chela.json is written last, because it brings the others into use.
	for _, f := range slices.Backward(src.Files) {
		data, err := render(f)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		if adopting || !bytes.Equal(data, f.Data) {
			// A file that is included twice is written once.
			r.writes = slices.DeleteFunc(r.writes, func(w write) bool { return w.path == f.Path })
			r.writes = append(r.writes, write{f.Path, data})
			drafts[f.Path] = append([]byte{}, data...)
		}
	}
	return drafts, nil
}

// render returns a file's bytes with its changed value, in the same encoding and with the same line ends.
func render(f *source.File) ([]byte, error) {
	return textfile.Revise(f.Data, func(text string, _ func(string) string) (string, error) {
		_, err := json5.Parse(text)
		if err != nil && len(f.Value.Members) == 0 {
			return text, nil // The file was empty, and stays so.
		}
		return json5.Rewrite(text, f.Value)
	})
}

// adopt turns the files of a config that is not chela's own into copies for the
// state folder: the config as chela.json, and its includes under includes/.
func adopt(src *source.Source) error {
	if src.Home != src.StateDir || src.File != "" {
		o := source.Origin{Home: src.Abbreviate(src.Home), Workspace: src.Abbreviate(src.Workspace)}
		if src.Tilde != src.Host.Home {
			o.Tilde = src.Tilde
		}
		for _, path := range slices.Compact(slices.Sorted(slices.Values(src.Paths()))) {
			o.Files = append(o.Files, src.Abbreviate(path))
		}
		value, err := toValue(o)
		if err != nil {
			return err
		}
		src.Files[0].Value.Put(source.OriginKey, value)
	}
	copyOf := func(path string) string {
		if path == src.File {
			return src.OwnFile()
		}
		relative, err := filepath.Rel(filepath.Dir(src.File), path)
		if err != nil || !filepath.IsLocal(relative) { // It was reached through a link.
			relative = filepath.Join("linked", path[len(filepath.VolumeName(path)):])
		}
		return filepath.Join(src.StateDir, "includes", relative)
	}
	for _, f := range src.Files {
		f.Path = copyOf(f.Path)
		for _, in := range f.Includes {
			target := copyOf(in.File)
			if source.Absolute(in.Path.Text, src.Tilde, filepath.Dir(f.Path)) != target {
				relative, _ := filepath.Rel(filepath.Dir(f.Path), target) // Both are in the state folder.
				in.Path.Text = "./" + filepath.ToSlash(relative)
			}
		}
	}
	return nil
}

func toValue(v any) (*json5.Value, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return json5.Parse(string(text))
}
