//nolint:revive // These are the former names, which stay only until their callers use the new ones.
package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/drift"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

func (c *Config) Host() Host                                 { return c.Source.Host }
func (c *Config) Agent(id string) (Agent, error)             { return c.Agents.Get(id) }
func (c *Config) AgentIDs() []string                         { return c.Agents.IDs() }
func (c *Config) Workspaces() []string                       { return c.Agents.Workspaces() }
func (c *Config) AgentKey(a Agent, path string) string       { return c.Agents.SettingKey(a.ID, path) }
func (c *Config) Heartbeat(a Agent) (Heartbeat, error)       { return a.Heartbeat.Get() }
func (c *Config) Subagents(a Agent) (Subagents, error)       { return a.Subagents.Get() }
func (c *Config) Visibility() (SessionAccess, error)         { return c.SessionAccess.Get() }
func (c *Config) CronEnabled() (bool, error)                 { return c.Cron.Get() }
func (c *Config) ChoseModel(a Agent) bool                    { return c.Models.IsChosen(a) }
func (c *Config) ResolveModel(name string) (ModelRef, error) { return c.Models.Resolve(name) }
func (c *Config) Aliases() []Alias                           { return c.Models.Aliases() }
func (c *Config) ModelParams(ref ModelRef) ModelParams       { return c.Models.Params(ref) }
func (c *Config) ModelAllowed(ref ModelRef) bool             { return c.Models.IsAllowed(ref) }
func (c *Config) ModelNamed(a Agent, ref ModelRef) bool      { return c.Models.IsNamed(a, ref) }
func (c *Config) Credential(a Agent, provider string, now time.Time, names ...string) (Credential, error) {
	return c.Credentials.Find(a, provider, now, names...)
}
func (c *Config) SecretValues() []string       { return c.Secrets.Values() }
func (c *Config) SecretPaths() []string        { return c.Secrets.Paths() }
func (c *Config) FreezeSecretPaths() func()    { return c.Secrets.FreezePaths() }
func (c *Config) TokenPath() string            { return c.Secrets.TokenPath() }
func (c *Config) WithoutSecrets() *json5.Value { return c.Secrets.RedactedConfig() }
func (c *Config) Getenv(name string) string    { return c.Env.Get(name) }
func (c *Config) EnvFile() string              { return c.Env.File() }
func (c *Config) ChildEnviron() []string       { return c.Env.ForChild() }
func (c *Config) SkillEnviron(key string, declared []string, primary string) []string {
	return c.Env.ForSkill(key, declared, primary)
}
func (c *Config) ReservedVariables() func(string) bool { return c.Env.Reserved() }
func (c *Config) Lacks(shell *Config, keys ...string) (_, _ []string) {
	return c.Env.Lacks(shell.Env, keys...)
}
func (c *Config) Truthy(path string) bool            { return c.Source.Truthy(path) }
func (c *Config) ResolvePath(t Text) (string, error) { return c.Source.ResolvePath(t) }
func (c *Config) Unattended() Host                   { return c.Source.Unattended() }
func (c *Config) OpenClawDir(profile string) string  { return c.Source.OpenClawDir(profile) }
func (c *Config) CanReplace(old *Config) error       { return c.Source.CanReplace(old.Source) }
func (c *Config) DriftPaths() []string               { return drift.Paths(c.Source) }
func (c *Config) WrongValues() []error               { return c.Faults() }

func (c *Config) Section(dotPath string, into any) error {
	if n := c.Source.Root.Find(strings.Split(dotPath, ".")...); n != nil {
		return c.decode(n, into)
	}
	return nil
}

func (c *Config) AgentSection(a Agent, dotPath string, into any) error {
	if err := c.Section("agents.defaults."+dotPath, into); err != nil {
		return err
	}
	s, err := c.Agents.find(a.ID)
	if err != nil || s.entry == nil {
		return err
	}
	if n := s.entry.Find(strings.Split(dotPath, ".")...); n != nil {
		return c.decode(n, into)
	}
	return nil
}

type Entry[T any] = schema.Entry[T]

func Entries[T any](c *Config, dotPath string) (entries []Entry[T], err error) {
	var all schema.Members[T]
	err = c.Section(dotPath, &all)
	for _, n := range all {
		e := Entry[T]{Name: n.Name}
		e.Err = c.decode(n, &e.Value)
		entries = append(entries, e)
	}
	return entries, err
}

func (c *Config) PairedByFiles(dir string) (paired []Paired) {
	for at, senders := range c.readInherited(dir) {
		for _, s := range slices.Compact(senders) {
			paired = append(paired, Paired{Channel: at.channel, Account: at.id, ID: s.id})
		}
	}
	return paired
}

// What follows serves the files about owners and groups.

type forwarded struct {
	Providers map[string]Provider

	doc   *document
	root  struct{ children []*tree.Node }
	known knownSenders
}

func (c *Config) keepForwarders(doc *document) {
	c.Providers, c.doc, c.root.children = c.Models.Providers, doc, c.Source.Root.Children
}

type (
	node        = tree.Node
	rules       = schema.Rules
	allChannels map[string]channelSettings
)

func (allChannels) Forms() []reflect.Type { return nil }
func (senderRules) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[map[string]ToolPolicy]()}
}

func (s *senderRules) UnmarshalConfig(d *schema.Decoder, n *node, r rules) error {
	return s.decodeFrom(&Config{Source: &source.Source{Decoder: d}}, n, r)
}

func (c *Config) decode(n *node, into any) error { return c.Source.Decoder.Decode(n, into) }
func readTree(path string) (*node, error)        { return tree.ReadFile(path) }
func agentID(id string) string                   { return source.NormalizeID(id) }
func isNotIDRune(r rune) bool                    { return source.IsNotIDRune(r) }

func (c *Config) findAgent(id string) (*agentSettings, error) {
	s, err := c.Agents.find(id)
	return cmp.Or(s, new(agentSettings)), err
}
