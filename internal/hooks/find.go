package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/manifest"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
)

const maxManifestBytes = 1 << 20

// find lists the hooks of every source. The default agent's workspace serves all
// agents, as in OpenClaw.
func (s *Set) find() error {
	for _, dir := range s.settings.ExtraDirs {
		s.findIn(dir, Extra)
	}
	for _, h := range s.builtins() {
		h.Source = Bundled
		s.add(h)
	}
	s.findIn(filepath.Join(s.Config.Home, "hooks"), Managed)
	main, err := s.Config.Agents.Get("")
	if err != nil {
		return err
	}
	for _, dir := range slices.Compact([]string{main.Workspace, s.Files.Workspace}) {
		s.findIn(filepath.Join(dir, "hooks"), Workspace)
	}
	for _, handler := range s.settings.Handlers {
		s.addConfigured(handler, main.Workspace)
	}
	return nil
}

func (s *Set) findIn(root string, source Source) {
	s.Code = append(s.Code, root)
	entries, err := os.ReadDir(root)
	if err != nil && (source == Extra || !errors.Is(err, fs.ErrNotExist)) {
		s.warnf("no hooks are loaded from %s: %v", root, cmp.Or(errors.Unwrap(err), err))
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		dir := filepath.Join(root, entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 {
			s.Code = append(s.Code, dir)
		}
		members, err := packMembers(dir)
		if err != nil {
			s.add(Hook{Name: entry.Name(), Source: source, Location: dir, fault: err})
		}
		for _, member := range members {
			s.addFolder(member, source)
		}
	}
}

// packMembers returns the hook folders that dir's package.json lists, or else dir.
func packMembers(dir string) ([]string, error) {
	var pack struct{ OpenClaw, Clawdbot, Moltbot struct{ Hooks []string } }
	text, err := textfile.ReadFile(filepath.Join(dir, "package.json"), maxManifestBytes)
	if err == nil {
		err = json.Unmarshal([]byte(text.Content), &pack)
	}
	members := slices.Concat(pack.OpenClaw.Hooks, pack.Clawdbot.Hooks, pack.Moltbot.Hooks)
	if len(members) == 0 && err != nil && strings.Contains(text.Content, `"hooks"`) {
		return nil, fmt.Errorf("package.json: %w", err)
	} else if len(members) == 0 {
		return []string{dir}, nil
	}
	for i, member := range members {
		if !filepath.IsLocal(member) {
			return nil, fmt.Errorf("package.json lists %q, which is outside the pack", member)
		}
		members[i] = filepath.Join(dir, member)
	}
	return members, nil
}

func (s *Set) addFolder(dir string, source Source) {
	h := Hook{Name: manifest.OneLine(filepath.Base(dir)), Source: source, Location: dir}
	entries, err := os.ReadDir(dir)
	at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "HOOK.md") })
	if at < 0 {
		// A folder without HOOK.md may hold shared code, so it counts as a hook only if the config names it.
		if _, named := s.settings.Entries[h.Name]; named {
			h.fault = cmp.Or(err, errors.New("it has no HOOK.md"))
			s.add(h)
		}
		return
	}
	s.Code = append(s.Code, dir)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			s.Code = append(s.Code, filepath.Join(dir, entry.Name()))
		}
	}
	h.handler, h.fault = findHandler(dir, entries)
	if err := h.read(filepath.Join(dir, entries[at].Name())); err != nil {
		h.fault = fmt.Errorf("%s: %w", entries[at].Name(), err)
	} else if len(h.Events) == 0 {
		h.handler, h.fault = "", nil // It would never be called, and may be only a page about hooks.
	}
	s.add(h)
}

func (s *Set) add(h Hook) {
	h.key = cmp.Or(h.key, h.Name)
	s.Hooks = append(s.Hooks, h)
}

// read fills h from its HOOK.md.
func (h *Hook) read(path string) error {
	text, err := textfile.ReadFile(path, maxManifestBytes)
	if err != nil {
		return err
	}
	m, err := manifest.Parse(text)
	h.Name, h.Description, h.Events = cmp.Or(m.Name, h.Name), m.Description, m.Events
	h.key, h.export, h.needs = m.HookKey, m.Export, m.Needs
	if err == nil && len(m.Events) == 0 && m.Warning != "" {
		return errors.New(m.Warning) // The warning may be why there are no events.
	}
	return err
}

// findHandler returns the first of OpenClaw's modules, or else an executable named handler.
func findHandler(dir string, entries []fs.DirEntry) (string, error) {
	for _, name := range []string{"handler.ts", "handler.js", "index.ts", "index.js", "handler.mjs", "handler.cjs"} {
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
			return filepath.Join(dir, name), nil
		}
	}
	fault := errors.New("it has no handler.ts, handler.js, index.ts, index.js or executable named handler")
	for _, entry := range entries {
		name := entry.Name()
		if strings.TrimSuffix(name, filepath.Ext(name)) == "handler" && !strings.HasSuffix(name, "~") {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path, nil
			}
			fault = fmt.Errorf("%s is not executable", name)
		}
	}
	return "", fault
}

func (s *Set) addConfigured(c config.HookHandler, workspace string) {
	path := (&fileaccess.Rules{Workspace: workspace, Home: s.Files.Home}).HostPath(c.Module)
	h := Hook{Name: c.Module, Source: Configured, Location: path, handler: path, export: c.Export}
	if c.Event == "" || c.Module == "" {
		h.Name, h.fault = cmp.Or(c.Module, c.Event), errors.New("each of hooks.internal.handlers needs an event and a module")
	} else {
		h.Events, s.Code = []string{c.Event}, append(s.Code, path)
		_, h.fault = os.Stat(path)
	}
	s.add(h)
}
