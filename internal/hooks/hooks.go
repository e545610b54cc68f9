// Package hooks finds and runs the owner's hooks: OpenClaw's HOOK.md folders in a
// child Node or Bun, any executable that speaks JSON, and those built in.
package hooks

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/manifest"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
)

// A Source is where a hook was found.
type Source string

// The sources. Of the first four, a later one shadows an earlier one.
const (
	Extra      Source = "extra"
	Bundled    Source = "bundled"
	Managed    Source = "managed"
	Workspace  Source = "workspace"
	Configured Source = "config" // hooks.internal.handlers
)

// A Hook is one that was found, whether or not it runs.
type Hook struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Source      Source   `json:"source"`
	Location    string   `json:"location"` // its folder or module; empty if built in
	Events      []string `json:"events"`
	// Eligible says that it runs. If not, Reason says why.
	Eligible bool   `json:"eligible"`
	Reason   string `json:"reason"`
	// Broken says that it is switched on but cannot run, which counts as failing.
	Broken bool `json:"broken"`

	key     string // in hooks.internal.entries
	needs   manifest.Needs
	fault   error
	handler string // a module or an executable
	export  string
	builtin func(*dispatch, *event) error
	env     map[string]string
	timeout time.Duration
}

// A Host is what hooks run in.
type Host struct {
	Config *config.Config
	// Files are the agent's workspace, as the built-in hooks reach it.
	Files    *fileaccess.Rules
	Children *Children
	Now      func() time.Time
	Mask     func(string) string
}

// A Set is an agent's hooks, as the files and the config stand now.
type Set struct {
	// Hooks are in the order in which they run.
	Hooks []Hook
	// Warnings are for the owner.
	Warnings []string
	// Code are the folders and files that hooks are loaded from, which no tool may write.
	Code []string

	Host
	settings config.HookSettings
	environ  func() []string
}

// Load is [List] for a run. It reads no file unless the config switches hooks on.
func Load(host Host) (*Set, error) { return load(host, false) }

// List finds every hook, and decides which run. It fails only on a fault in the config.
func List(host Host) (*Set, error) { return load(host, true) }

func load(host Host, evenIfOff bool) (*Set, error) {
	settings, err := host.Config.Hooks.Internal.Get()
	if err != nil {
		return nil, err
	}
	s := &Set{Host: host, settings: settings, environ: sync.OnceValue(host.Config.Env.ForChild)}
	if !s.switchedOn() && !evenIfOff {
		return s, nil
	}
	if err := s.find(); err != nil {
		return nil, err
	}
	s.decideAll()
	return s, nil
}

func (s *Set) switchedOn() bool {
	if s.settings.Enabled != nil {
		return *s.settings.Enabled
	}
	return s.namesHooks() || s.namesPlaces()
}

func (s *Set) namesHooks() bool {
	for _, entry := range s.settings.Entries {
		if !isFalse(entry.Enabled) {
			return true
		}
	}
	return false
}

func (s *Set) namesPlaces() bool { return len(s.settings.ExtraDirs)+len(s.settings.Handlers) > 0 }

func isFalse(b *bool) bool { return b != nil && !*b }
func isTrue(b *bool) bool  { return b != nil && *b }

// decideAll settles which hooks run, in order of precedence. Only a hook that is switched on shadows another.
func (s *Set) decideAll() {
	host := &manifest.Host{OS: runtime.GOOS, Getenv: s.Config.Env.Get, ConfigOn: s.configOn}
	claimed := map[string]*Hook{}
	for i := len(s.Hooks) - 1; i >= 0; i-- {
		h := &s.Hooks[i]
		h.Reason = s.switchedOff(h)
		if h.Reason != "" {
			continue
		}
		winner := claimed[h.Name]
		if winner != nil && h.Source != Configured {
			h.Reason = strings.TrimSuffix(fmt.Sprintf("shadowed by the %s hook at %s", winner.Source, winner.Location), " at ")
			continue
		}
		claimed[h.Name] = h
		s.decide(h, host)
		_, named := s.settings.Entries[h.key]
		wouldBeMissed := named || h.listensTo(bootstrap) || len(h.Events) == 0
		if !h.Eligible && !h.Broken && h.Source != Bundled && wouldBeMissed {
			s.warnf("hook %s does not run: %s", h.Name, h.Reason)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.settings.Entries)) {
		found := slices.ContainsFunc(s.Hooks, func(h Hook) bool { return h.key == key || h.Name == key })
		if !found && !isFalse(s.settings.Entries[key].Enabled) {
			s.warnf("hooks.internal.entries.%s names a hook that was not found", key)
		}
	}
}

// configOn reports whether a key that a hook requires is set. No config has workspace.dir, but
// OpenClaw's hooks ask for a workspace by that key, so it always counts as set.
func (s *Set) configOn(key string) bool { return key == "workspace.dir" || s.Config.Source.Truthy(key) }

// switchedOff names the setting that keeps h from running, if any.
func (s *Set) switchedOff(h *Hook) string {
	entry, named := s.settings.Entries[h.key]
	setting := "hooks.internal.entries." + h.key + ".enabled"
	// A config that names hooks, and no places to find them in, runs only those that it names.
	onlyNamed := !s.namesPlaces() && (s.namesHooks() || !s.switchedOn())
	switch {
	case isFalse(s.settings.Enabled):
		return "disabled by hooks.internal.enabled"
	case isFalse(entry.Enabled):
		return "disabled by " + setting
	case h.Source == Workspace && !isTrue(entry.Enabled), onlyNamed && !named:
		if s.switchedOn() && h.Source != Bundled && h.listensTo(bootstrap) {
			s.warnf("hook %s does not run; set %s to true, or to false to end this warning", h.Name, setting)
		}
		return "not enabled; set " + setting + " to true"
	}
	return ""
}

// decide checks the requirements of a hook that is switched on.
func (s *Set) decide(h *Hook, host *manifest.Host) {
	entry := s.settings.Entries[h.key]
	h.Reason = host.Unmet(h.needs, slices.Collect(maps.Keys(entry.Env)))
	if h.Reason != "" {
		return
	}
	err := h.fault
	if err == nil {
		err = s.prepare(h, entry)
	}
	switch {
	case err != nil:
		h.Reason, h.Broken, h.fault = err.Error(), true, err
	case h.Source == Bundled && h.builtin == nil:
		h.Reason = "OpenClaw has it built in, and chela does not"
	case len(h.Events) == 0:
		h.Reason = "its HOOK.md lists nothing under metadata.openclaw.events"
	case !slices.ContainsFunc(supportedEvents(), h.listensTo):
		h.Reason = "chela does not fire " + strings.Join(h.Events, " or ")
	default:
		h.Eligible = true
	}
}

// prepare gives h what its entry holds, and checks that it can be started.
func (s *Set) prepare(h *Hook, entry config.HookEntry) (err error) {
	const defaultSeconds, mostSeconds = 30, 1e6
	h.timeout = time.Duration(min(cmp.Or(entry.TimeoutSeconds, defaultSeconds), mostSeconds) * float64(time.Second))
	h.env = map[string]string{}
	for name, text := range entry.Env {
		h.env[name], err = text.Value()
		if err != nil {
			return err
		}
	}
	for _, name := range h.needs.Env {
		inherited := func(pair string) bool { return strings.HasPrefix(pair, name+"=") }
		if h.env[name] == "" && s.Config.Env.Get(name) != "" && !slices.ContainsFunc(s.environ(), inherited) {
			return fmt.Errorf(`%s is a secret, which a hook does not inherit; set hooks.internal.entries.%s.env.%[1]s to "${%[1]s}"`,
				name, h.key)
		}
	}
	if isModule(h.handler) {
		_, err = findEngine()
	}
	return err
}

func isModule(path string) bool {
	return isTypeScript(path) || slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(path))
}

// listensTo reports whether h lists an event, or its type.
func (h *Hook) listensTo(event string) bool {
	kind, _, _ := strings.Cut(event, ":")
	return slices.Contains(h.Events, event) || slices.Contains(h.Events, kind)
}

// listeners returns the hooks to call for an event, in order. A hook that is too broken to say what it
// listens to counts as a listener to agent:bootstrap, since it may have been hiding something from the prompt.
func (s *Set) listeners(event string) (hooks []*Hook) {
	kind, _, _ := strings.Cut(event, ":")
	for _, name := range []string{kind, event} {
		for i := range s.Hooks {
			h := &s.Hooks[i]
			if (h.Eligible || h.Broken) && slices.Contains(h.Events, name) || h.Broken && len(h.Events) == 0 && name == bootstrap {
				hooks = append(hooks, h)
			}
		}
	}
	return hooks
}

func (s *Set) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}
