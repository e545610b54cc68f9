// Package config turns chela's or OpenClaw's JSON5 configuration into typed values, which [Load] decodes and checks once.
// The supported keys follow from the same types: see [Schema].
//
// A wrong value in a [Part] switches off only what uses that part; anywhere else it fails [Load]. An unset variable or a
// broken secret reference fails only what needs that value, so that a prompt can be previewed without keys.
// Errors have the form "file:line: dotted.key: cause".
//
// The packages below this one find and read the files (source), hold them as written (tree), decode them (schema),
// compare them with OpenClaw's (drift) and say who the owners are (people). Package edit changes them.
package config

import (
	"errors"
	"reflect"
	"slices"

	"github.com/chela-agent/chela/internal/config/drift"
	"github.com/chela-agent/chela/internal/config/people"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

// These types are defined lower down, and named here because most users of the config need them.
type (
	// Host is what [Load] may know about the process.
	Host = source.Host
	// A ChannelSpec is what the config must know of a chat service.
	ChannelSpec = source.ChannelSpec
	// Text is a setting that may hold variables or refer to a secret, and so may fail when it is needed.
	Text = schema.Text
	// A Setting is a value and the dotted key that gave it.
	Setting[T any] = schema.Setting[T]
	// A Part is a group of settings with an error of its own.
	Part[T any] = schema.Part[T]
)

// Config is a loaded configuration. It is safe for concurrent reading.
// Each field stands by itself, so hand a function only the ones that it needs.
type Config struct {
	// StateDir is chela's own folder. It may not exist yet.
	StateDir string
	// Path is the file that was read, or "" if there is none.
	Path string
	// Home is the folder of .env, managed skills, auth profiles and pairing
	// files, and the base of relative paths: StateDir, or OpenClaw's folder.
	Home string
	// Source is the files as they were read, and the host that they were read for.
	Source *source.Source

	Agents      *Agents
	Models      *Models
	Credentials *Credentials
	Secrets     *Secrets
	Env         *Environment
	People      *people.People
	Groups      *Groups

	// Budget limits all agents together.
	Budget Budget
	Skills Skills
	// Tools is tools; SubagentTools is tools.subagents.tools; SandboxTools is tools.sandbox.tools.
	Tools, SubagentTools, SandboxTools ToolPolicy
	Sections

	checker      schema.Checker
	driftWarning string
}

// document is all that chela reads of a config file, but for env and the chat services' own keys.
type document struct {
	hostSettings
	Sections
	Budget         Budget              `key:"budget"`
	Agents         agentsSection       `key:"agents"`
	Providers      map[string]Provider `key:"models.providers"`
	AuthOrder      map[string][]string `key:"auth.order"`
	Secrets        secretsSection      `key:"secrets"`
	Skills         Skills              `key:"skills"`
	SkillDirs      []Text              `key:"skills.load.extraDirs"`
	Tools          ToolPolicy          `key:"tools"`
	SubagentTools  ToolPolicy          `key:"tools.subagents.tools"`
	SandboxTools   ToolPolicy          `key:"tools.sandbox.tools"`
	OwnerAllowFrom []Text              `key:"commands.ownerAllowFrom,scalar"`
	Channels       allChannels         `key:"channels,loose"`
	Links          Part[identityLinks] `key:"session"`
}

type identityLinks struct {
	ByName map[string][]Text `key:"identityLinks,scalar"`
}

// Schema returns the keys that a config can have on a host.
func Schema(host Host) *schema.Schema {
	mounts := []schema.Mount{
		{Path: ".", Type: reflect.TypeFor[document]()},
		{Path: ".", Type: reflect.TypeFor[agentBase]()},
		{Path: ".", Type: reflect.TypeFor[source.EnvSection]()},
	}
	for _, spec := range host.ChannelSpecs() {
		types := append(declaredTypes(spec), reflect.TypeFor[channelSettings]())
		mounts = append(mounts, channelMounts(spec.Name, types...)...)
	}
	return schema.New(mounts...)
}

// CurrentSchema is [Schema] with the keys of the bridges that the host's config names now, if that can be read.
func CurrentSchema(host Host) *schema.Schema {
	if src, err := source.Read(host, nil); err == nil {
		host = src.Host
	}
	return Schema(host)
}

// Load finds, reads and decodes the configuration. With no file, all is at its default.
func Load(host Host) (*Config, error) {
	src, err := source.Read(host, nil)
	if err != nil {
		return nil, err
	}
	c, err := Decode(src)
	if err != nil {
		return nil, err
	}
	c.driftWarning = c.Drift().Notice()
	if c.driftWarning != "" {
		src.Warn(c.driftWarning)
	}
	return c, nil
}

// Decode makes a config of files that have been read, and takes them over. Beside an error it returns a config
// that serves only to put the error right: its Secrets work, and so do the methods of Config itself.
func Decode(src *source.Source) (*Config, error) {
	doc := &document{Sections: defaultSections()}
	c := &Config{StateDir: src.StateDir, Path: src.File, Home: src.Home, Source: src, checker: src.Checker(Schema(src.Host))}
	c.Models = new(Models)
	c.Agents = &Agents{source: src, models: c.Models, global: doc}
	c.Secrets = &Secrets{source: src, settings: &doc.Secrets, agents: c.Agents, channels: src.Host.ChannelSpecs()}
	src.Decoder.Secret = c.Secrets.resolve
	if err := c.load(doc); err != nil {
		return c, err
	}
	c.Skills = doc.Skills.withDirs(src, doc.SkillDirs)
	c.Tools, c.SubagentTools, c.SandboxTools = doc.Tools, doc.SubagentTools, doc.SandboxTools
	c.Sections, c.Budget = doc.Sections, doc.Budget
	c.Hooks.resolveDirs(src)
	c.Env = &Environment{source: src, secrets: c.Secrets, skills: c.Skills.Entries}
	c.Credentials = &Credentials{source: src, providers: c.Models.Providers, order: lowerKeys(doc.AuthOrder)}
	c.Groups = &Groups{channels: doc.Channels, bySender: doc.BySender}
	c.People = people.New(src, people.Settings{
		Owners: doc.OwnerAllowFrom, AllowFrom: doc.Channels.allowFrom(),
		Links: doc.Links.Value.ByName, // A link that cannot be read merges no conversations.
	})
	return c, nil
}

// load fills doc, and then the models and the agents, which depend on it.
func (c *Config) load(doc *document) error {
	src := c.Source
	if err := src.DefineVariables(); err != nil {
		return err
	}
	if err := src.CheckIneffective(c.checker.Schema); err != nil {
		return err
	}
	if err := doc.Agents.Defaults.inherit(src); err != nil {
		return err
	}
	if err := src.Decoder.Decode(src.Root, doc); err != nil {
		return err
	}
	if err := c.Models.load(src, doc); err != nil {
		return err
	}
	return c.Agents.load()
}

// Faults lists each wrong value once. The config loaded in spite of them, but what uses one is switched off.
func (c *Config) Faults() []error {
	seen := map[*tree.Place]bool{}
	return slices.DeleteFunc(append(c.checker.WrongValues(), c.Source.Decoder.Faults...), func(fault error) bool {
		located, ok := errors.AsType[*tree.Error](fault)
		if !ok {
			return false
		}
		repeated := seen[located.At]
		seen[located.At] = true
		return repeated
	})
}

// Unsupported lists the config's keys that chela does not read, in the order written.
func (c *Config) Unsupported() []schema.UnsupportedKey { return c.checker.Unsupported() }

// Drift compares OpenClaw's files as they now are with this config. It reads nothing unless chela.json is a copy.
func (c *Config) Drift() drift.Drift { return drift.Find(c.Source, c.checker.Schema) }

// IsDriftWarning reports whether one of an [Agent]'s warnings is the [drift.Drift.Notice] from when the config was loaded.
func (c *Config) IsDriftWarning(warning string) bool { return warning == c.driftWarning }
