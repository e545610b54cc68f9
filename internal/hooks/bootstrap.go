package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"path/filepath"

	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/workspace"
)

// A Run is one call of a hook on the bootstrap files.
type Run struct {
	Hook   string
	Output string // the end of what it printed
}

// Bootstrapped is a workspace after its hooks.
type Bootstrapped struct {
	workspace.Workspace
	Runs     []Run
	Warnings []string
}

// EditsBootstrap reports whether any hook listens to agent:bootstrap.
func (s *Set) EditsBootstrap() bool { return len(s.listeners(bootstrap)) > 0 }

// Bootstrap is [workspace.Load] with the listeners to agent:bootstrap.
func (s *Set) Bootstrap(ctx context.Context, chat Chat, folder fs.FS, opts workspace.Options) (b Bootstrapped) {
	d := &dispatch{Set: s, ctx: ctx, chat: chat}
	defer d.end(func() {})
	e := d.newEvent(bootstrap)
	for _, h := range s.listeners(bootstrap) {
		opts.Hooks = append(opts.Hooks, workspace.Hook{Name: h.Name, Run: func(files []prompt.File) ([]prompt.File, error) {
			e.Context.BootstrapFiles = d.entries(files)
			output, err := d.call(h, e)
			b.Runs = append(b.Runs, Run{h.Name, d.Mask(output)})
			return d.files(e.Context.BootstrapFiles), err
		}})
	}
	b.Workspace = workspace.Load(folder, opts)
	b.Warnings = d.Outcome.Warnings
	for i, f := range b.Files {
		// The tools follow the link of an injected file. Only the owner may allow that, so a file that a hook adds from outside is virtual.
		if !f.Missing && !f.Virtual && !workspace.IsBootstrapName(f.Path) && !s.Files.Holds(s.Files.HostPath(f.Path)) {
			b.Files[i].Virtual = true
		}
	}
	return b
}

func (d *dispatch) entries(files []prompt.File) []entry {
	entries := make([]entry, len(files))
	for i, f := range files {
		entries[i] = entry{Name: f.Name, Path: d.Files.HostPath(cmp.Or(f.Path, f.Name)), Missing: f.Missing}
		if !f.Missing {
			entries[i].Content = &f.Content
		}
	}
	return entries
}

func (d *dispatch) files(entries []entry) (files []prompt.File) {
	for _, e := range entries {
		f := prompt.File{Name: e.Name, Path: d.relative(e.Path), Missing: e.Missing}
		if e.Content != nil {
			f.Content = *e.Content
		}
		files = append(files, f)
	}
	return files
}

// relative makes a path relative if it lies in the workspace, and else absolute.
func (d *dispatch) relative(path string) string {
	if path == "" {
		return ""
	}
	path = d.Files.HostPath(path)
	for _, dir := range []string{d.Files.Workspace, fileaccess.RealPath(d.Files.Workspace)} {
		inside, err := filepath.Rel(dir, path)
		if err == nil && filepath.IsLocal(inside) {
			return filepath.ToSlash(inside)
		}
	}
	return path
}

// maxEntries is far more files than a prompt has room for.
const maxEntries = 1000

// validEntries decodes the files that a hook left. It skips, with a warning, what is not a file with a text.
func (d *dispatch) validEntries(h *Hook, list []json.RawMessage) []entry {
	entries := []entry{}
	for i, data := range list[:min(len(list), maxEntries)] {
		var e entry
		err := json.Unmarshal(data, &e)
		if err != nil || e.Content == nil && !e.Missing {
			d.warnf("hook %s: bootstrapFiles[%d] is skipped, as it is not {name, path, content} with text in each", h.Name, i)
			continue
		}
		entries = append(entries, e)
	}
	if len(list) > maxEntries {
		d.warnf("hook %s: bootstrapFiles after the first %d are skipped", h.Name, maxEntries)
	}
	return entries
}
