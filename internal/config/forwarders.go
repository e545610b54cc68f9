//nolint:revive // These are the former names, which stay only until their callers use the new ones.
package config

import (
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/drift"
	"github.com/chela-agent/chela/internal/config/people"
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
		return c.Source.Decoder.Decode(n, into)
	}
	return nil
}

type forwarded struct {
	People *people.People
	Groups *Groups
}

func (c *Config) keepForwarders(doc *document) {
	c.Groups = &Groups{channels: doc.Channels, bySender: doc.BySender}
	c.People = people.New(c.Source, people.Settings{Owners: doc.OwnerAllowFrom, AllowFrom: doc.Channels.allowFrom(), Links: doc.Links.Value.ByName})
}

type Paired = people.Paired

const InDoctor = people.InDoctor

func (c *Config) Owners(channel string) []string  { return c.People.Owners(channel) }
func (c *Config) AllOwners() []string             { return c.People.AllOwners() }
func (c *Config) IsOwner(channel, id string) bool { return c.People.IsOwner(channel, id) }
func (c *Config) SenderIDs(entries []Text, channel string) []string {
	return c.People.SenderIDs(entries, channel)
}
func (c *Config) Paired() ([]Paired, error) { return c.People.Pairings.List() }
func (c *Config) IsPaired(channel, account, id string) bool {
	return c.People.Pairings.Has(channel, account, id)
}
func (c *Config) PairedPath() string                        { return c.People.Pairings.Path() }
func (c *Config) PairedByFiles(dir string) []Paired         { return c.People.Pairings.ListOpenClaw(dir) }
func (c *Config) FirstOwners() ([]people.FirstOwner, error) { return c.People.FirstOwners.List() }
func (c *Config) UnshownOwners(in people.Place) []people.FirstOwner {
	return c.People.FirstOwners.Unshown(in)
}
func (c *Config) GroupPrompt(channel, id string) string { return c.Groups.Prompt(channel, id) }
