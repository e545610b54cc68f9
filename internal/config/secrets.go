package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

// Secrets knows every secret that chela has and the files that hold them, so that they can be masked and guarded.
type Secrets struct {
	source   *source.Source
	settings *secretsSection
	agents   *Agents
	channels source.ChannelSpecs

	frozenPaths atomic.Pointer[[]string]
}

// Values returns every secret that can be masked without hiding ordinary words, the longest first. Files are read anew.
func (s *Secrets) Values() []string {
	values := s.trusted()
	for name, value := range s.source.Env.AllUntrusted() {
		if isSkillCredential(name, s.channels) && isMaskable(value) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(values)
}

// Detector reads the secrets, and returns a test for a text that is one or has one in it.
func (s *Secrets) Detector() func(text string) bool {
	secrets := append(s.trusted(), s.ofServices()...)
	return func(text string) bool { return holdsAny(text, secrets) }
}

// trusted returns the maskable secrets from everywhere but the working directory.
func (s *Secrets) trusted() []string {
	found := secretFinder{Secrets: s}
	found.inTree(s.source.Root)
	found.inChannelKeys()
	found.inVariables(IsSecretName)
	found.inProfiles()
	found.inURLs()
	found.inTokenFile()
	return found.maskable()
}

// ofServices returns the secrets, of any length, that let their holder command the gateway or speak as the bot.
func (s *Secrets) ofServices() []string {
	found := secretFinder{Secrets: s}
	found.inSections("gateway", "channels", "hooks.token")
	found.inChannelKeys()
	found.inVariables(func(name string) bool { return IsSecretName(name) && isServiceName(name, s.channels) })
	return found.values
}

// ofProviders returns the keys for models and embeddings, wherever they are kept. A placeholder such as "ollama" is left out.
func (s *Secrets) ofProviders() []string {
	found := secretFinder{Secrets: s}
	found.inSections("models", "memory")
	found.inMemorySearch(s.source.Root.Find("agents"))
	found.inProfiles()
	found.inVariables(func(name string) bool { return isProviderName(name) && IsSecretName(name) })
	return found.maskable()
}

// TokenPath is where the gateway keeps the token that it makes if none is configured.
func (s *Secrets) TokenPath() string { return filepath.Join(s.source.StateDir, "gateway-token") }

// Paths lists the existing files that may hold keys: the config and its includes, .env files, secret
// files and auth profiles. A file that is reached through a link is listed under both of its paths.
func (s *Secrets) Paths() []string {
	if frozen := s.frozenPaths.Load(); frozen != nil {
		return slices.Clone(*frozen)
	}
	src := s.source
	candidates := slices.Concat(src.Paths(), src.Originals, src.Env.Files, s.agents.profileFiles(), []string{s.TokenPath()})
	for _, provider := range s.settings.Providers {
		path, err := src.ResolvePath(provider.Path)
		if err == nil && path != "" {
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

// FreezePaths has [Secrets.Paths], which looks at each agent's folder, give its present result until thaw is called.
// It is for a pass over all agents that runs no turn.
func (s *Secrets) FreezePaths() (thaw func()) {
	paths := s.Paths()
	s.frozenPaths.Store(&paths)
	return func() { s.frozenPaths.Store(nil) }
}

// RedactedConfig returns the config as written, with includes and variables resolved. It leaves out each env
// and headers object, and each value that is named like a secret, holds one or refers to one.
func (s *Secrets) RedactedConfig() *json5.Value { return s.redacted(s.source.Root, s.Detector()) }

func (s *Secrets) redacted(n *tree.Node, holdsSecret func(string) bool) *json5.Value {
	v := &json5.Value{Kind: n.Kind, Text: n.Text}
	if n.Kind == json5.String {
		if text, err := s.source.Env.Expand(n.Text); err == nil {
			v.Text = text
		}
	}
	for _, child := range n.Children {
		kept := s.redacted(child, holdsSecret)
		switch {
		case isForSecrets(child) || child.Kind == json5.String && holdsSecret(kept.Text):
		case child.IsItem:
			v.Items = append(v.Items, kept)
		default:
			v.Members = append(v.Members, json5.Member{Key: child.Name, Value: kept})
		}
	}
	return v
}

func isForSecrets(n *tree.Node) bool {
	switch n.Kind {
	case json5.Object:
		return n.Name == "env" || n.Name == "headers" || n.Name == "secrets" || isSecretRef(n)
	case json5.Array: // The name is a plural, such as apiKeys.
		return len(n.Name) > 1 && IsSecretName(n.Name[:len(n.Name)-1])
	}
	return n.Kind != json5.Bool && IsSecretName(n.Name)
}
