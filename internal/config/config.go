// Package config turns chela's or OpenClaw's JSON5 configuration into typed
// values. It knows the process only through [Host]. [Edit] changes the files and
// keeps their text; [Keys] lists what can be set.
//
// A value of the wrong type fails [Load]. An unset variable or a broken secret
// reference fails only what needs that value, so that a prompt can be previewed
// without keys. Errors have the form "file:line: dotted.key: cause".
package config

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/base/json5"
)

// Host is what [Load] may know about the process.
type Host struct {
	Environ []string // as from os.Environ
	Home    string   // the user's home folder
	WorkDir string   // the working directory
	Profile string   // the --profile flag, or ""
}

// Config is a loaded configuration. It is safe for concurrent reading.
type Config struct {
	// StateDir is chela's own folder. It may not exist yet.
	StateDir string
	// Path is the file that was read, or "" if there is none.
	Path string
	// Home is the folder of .env, managed skills, auth profiles and pairing
	// files, and the base of relative paths: StateDir, or OpenClaw's folder.
	Home string

	// Providers is models.providers, by lower-case name.
	Providers map[string]Provider
	Skills    Skills
	// Tools is tools; SubagentTools is tools.subagents.tools; SandboxTools is
	// tools.sandbox.tools.
	Tools, SubagentTools, SandboxTools ToolPolicy

	host     Host
	where    location
	env      *environment
	root     *node
	doc      document
	agents   []agentSettings // never empty
	agentAt  map[string]int  // by id
	flagged  int             // the first that is marked as the default, or else the first
	someBeat bool            // one has a heartbeat block of its own
	models   []listedModel
	files    []*file // the config and its includes
	warnings []string
	known    knownSenders

	driftWarning      string
	workspaces        func() []string
	frozenSecretPaths atomic.Pointer[[]string]
}

// document is the part of a config file that chela reads, but for env.
type document struct {
	hostSettings
	Agents         agentsSection              `key:"agents"`
	Providers      map[string]Provider        `key:"models.providers"`
	AuthOrder      map[string][]string        `key:"auth.order"`
	Secrets        secretsSection             `key:"secrets"`
	Skills         Skills                     `key:"skills"`
	SkillDirs      []Text                     `key:"skills.load.extraDirs"`
	Tools          ToolPolicy                 `key:"tools"`
	SubagentTools  ToolPolicy                 `key:"tools.subagents.tools"`
	SandboxTools   ToolPolicy                 `key:"tools.sandbox.tools"`
	OwnerAllowFrom []Text                     `key:"commands.ownerAllowFrom,scalar"`
	Channels       map[string]channelSettings `key:"channels,loose"`
}

// Load finds and reads the configuration. With no file, all is at its default.
func Load(host Host) (*Config, error) {
	c, err := read(host, nil)
	if err == nil {
		err = c.decodeAll()
	}
	if err != nil {
		return nil, err
	}
	if c.driftWarning = c.Drift().Notice(); c.driftWarning != "" {
		c.warnings = append(c.warnings, c.driftWarning)
	}
	return c, nil
}

// Host returns what the config was loaded for, to load or edit it again.
func (c *Config) Host() Host { return c.host }

// read finds and parses the files. Drafts, if any, hold chela.json.
func read(host Host, drafts map[string][]byte) (*Config, error) {
	env := newEnvironment(host.Environ)
	where, err := locate(host, env, drafts != nil)
	if err != nil {
		return nil, err
	}
	c := &Config{StateDir: where.stateDir, Path: where.file, host: host, where: where, env: env}
	c.workspaces = sync.OnceValue(c.listWorkspaces)
	if err := c.readFiles(drafts); err != nil {
		return nil, err
	}
	if err := c.followOrigin(); err != nil {
		return nil, err
	}
	c.Home = c.where.home
	c.warnings = append(env.readFiles(c.Home, host.WorkDir), c.warnings...)
	return c, nil
}

func (c *Config) decodeAll() error {
	if err := c.readEnvSection(); err != nil {
		return err
	}
	if err := c.checkIneffective(); err != nil {
		return err
	}
	if err := c.decode(c.root, &c.doc); err != nil {
		return err
	}
	if err := cmp.Or(c.listModels(), c.listAgents()); err != nil {
		return err
	}
	c.Providers = lowerKeys(c.doc.Providers)
	c.Skills = c.resolveSkills()
	c.Tools, c.SubagentTools, c.SandboxTools = c.doc.Tools, c.doc.SubagentTools, c.doc.SandboxTools
	return nil
}

// Truthy reports whether a dotted key holds anything but false, zero or blank
// text. Text with an unset variable counts as blank.
func (c *Config) Truthy(dotPath string) bool {
	n := c.root.find(strings.Split(dotPath, ".")...)
	if n == nil {
		return false
	}
	switch n.kind {
	case json5.Bool:
		return n.text == "true"
	case json5.Number:
		number, _ := strconv.ParseFloat(n.text, 64)
		return number != 0
	case json5.String:
		text, err := c.env.expand(n.text)
		return err == nil && strings.TrimSpace(text) != ""
	}
	return true
}

// Files lists the config file and its includes.
func (c *Config) Files() (paths []string) {
	for _, f := range c.files {
		if f.path != "" {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// SecretPaths lists the existing files that may hold keys: the config and its
// includes, .env files, secret files and auth profiles. A file reached through
// a link is listed under both of its paths.
func (c *Config) SecretPaths() []string {
	if frozen := c.frozenSecretPaths.Load(); frozen != nil {
		return slices.Clone(*frozen)
	}
	candidates := slices.Concat(c.Files(), c.where.originals, c.env.files, c.allProfileFiles(), []string{c.TokenPath()})
	for _, provider := range c.doc.Secrets.Providers {
		if path, err := c.path(provider.Path); err == nil && path != "" {
			candidates = append(candidates, path)
		}
	}
	var paths []string
	for _, path := range candidates {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			paths = append(paths, path, target)
		}
	}
	return sortedSet(paths)
}

// FreezeSecretPaths has [Config.SecretPaths], which looks at each agent's folder, give its present result until thaw.
// It is for a pass over all agents that runs no turn.
func (c *Config) FreezeSecretPaths() (thaw func()) {
	paths := c.SecretPaths()
	c.frozenSecretPaths.Store(&paths)
	return func() { c.frozenSecretPaths.Store(nil) }
}

func (c *Config) warnf(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

func lowerKeys[V any](m map[string]V) map[string]V {
	lower := make(map[string]V, len(m))
	for key, value := range m {
		lower[strings.ToLower(key)] = value
	}
	return lower
}

// sorted yields a map's entries in the order of their keys.
func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

// TokenPath is where the gateway keeps the token that it makes if none is configured.
func (c *Config) TokenPath() string { return filepath.Join(c.StateDir, "gateway-token") }
