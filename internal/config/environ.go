package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

// Environment decides which variables chela itself, a command and a skill get to see.
type Environment struct {
	source  *source.Source
	secrets *Secrets
	skills  map[string]SkillEntry
}

// Get returns a variable from the process, Home's .env or the config's env, in that order.
// Failing those, the working directory's .env may supply a credential for a skill, and nothing else.
func (e *Environment) Get(name string) string {
	value := e.source.Env.Get(name)
	if value == "" && isSkillCredential(name, e.secrets.channels) {
		return e.source.Env.Untrusted(name)
	}
	return value
}

// File is the .env file whose variables count as the process's. It may not exist.
func (e *Environment) File() string { return e.source.Env.File }

// ForChild returns the environment of child processes as NAME=value pairs, sorted by name: the process's,
// Home's .env and the config's env, less every variable that is named like a secret or holds one.
func (e *Environment) ForChild() []string {
	holdsSecret := e.secrets.Detector()
	pairs := []string{} // os/exec would take nil to mean all of chela's own.
	for name, value := range sorted(maps.Collect(e.source.Env.All())) {
		if name != "" && value != "" && !IsSecretName(name) && !holdsSecret(value) {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// Withheld returns, sorted, the names of the variables that are set, that [Environment.ForChild] leaves out, and that a grant can give.
func (e *Environment) Withheld() (names []string) {
	holdsSecret, isOwn := e.secrets.Detector(), e.Own()
	for name, value := range e.source.Env.All() {
		if name != "" && value != "" && (IsSecretName(name) || holdsSecret(value)) {
			names = append(names, name)
		}
	}
	for name := range e.source.Env.AllUntrusted() {
		if e.source.Env.Get(name) == "" && e.Get(name) != "" {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(sortedSet(names), isOwn)
}

// OfEntry returns the variables that a skill's entry in the config gives it: its env, and its apiKey as primaryEnv. The
// environment's value comes before that of env, unless it is [Environment.Reserved]. It never comes before apiKey, since
// the skill chooses primaryEnv, and could name any key with it.
func (e *Environment) OfEntry(key, primaryEnv string) map[string]string {
	entry, found := e.skills[key]
	if !found {
		return nil
	}
	given, reserved := map[string]string{}, e.Reserved()
	if !steersLoading(primaryEnv) {
		given[primaryEnv], _ = entry.APIKey.Value()
	}
	for name, t := range entry.Env {
		value, _ := t.Value()
		if inherited := e.source.Env.Get(name); value != "" && inherited != "" && !reserved(name) {
			value = inherited
		}
		given[name] = cmp.Or(value, given[name])
	}
	maps.DeleteFunc(given, func(name, value string) bool { return value == "" || name == "" || strings.ContainsAny(name, "=\x00") })
	return given
}

// Own returns a test for the variables that no grant can give, as they let their holder command the gateway or open the database.
func (e *Environment) Own() func(name string) bool {
	secrets := sync.OnceValue(func() []string {
		found := secretFinder{Secrets: e.secrets}
		found.inSections("gateway", "hooks.token")
		found.inVariables(isOwnSecretName)
		found.inTokenFile()
		return found.values
	})
	return func(name string) bool {
		value := strings.TrimSpace(e.Get(name))
		return isOwnSecretName(name) || value != "" && holdsAny(value, secrets())
	}
}

func isOwnSecretName(name string) bool { return IsSecretName(name) && isServiceName(name, nil) }

// steersLoading reports whether a shell or the loader takes a variable's value
// for a file of code, which a skill could then supply.
func steersLoading(name string) bool {
	return name == "ENV" || strings.HasSuffix(name, "PATH") ||
		strings.HasPrefix(name, "BASH") || strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_")
}

// Reserved returns a test for the variables that are named for, or hold, a key of a model provider, a channel or the gateway.
// The test reads the secrets on its first use.
func (e *Environment) Reserved() func(name string) bool {
	secrets := sync.OnceValue(func() []string { return append(e.secrets.ofServices(), e.secrets.ofProviders()...) })
	return func(name string) bool {
		if IsSecretName(name) && (isServiceName(name, e.secrets.channels) || isProviderName(name)) {
			return true
		}
		value := strings.TrimSpace(e.Get(name))
		return value != "" && holdsAny(value, secrets())
	}
}

// Lacks names the variables that shell has and e does not. Needed are those in keys, those that the config
// names, and the gateway's and channels' own. Others look like secrets, which a skill may want.
func (e *Environment) Lacks(shell *Environment, keys ...string) (needed, others []string) {
	for name, value := range sorted(maps.Collect(shell.source.Env.All())) {
		isSecret := IsSecretName(name)
		switch {
		case value == "" || e.source.Env.Get(name) != "":
		case slices.Contains(keys, name) || mentions(e.source.Root, name) || isSecret && isServiceName(name, e.secrets.channels):
			needed = append(needed, name)
		case isSecret || source.IsProxyVariable(name):
			others = append(others, name)
		}
	}
	return needed, others
}

// mentions reports whether any value at or below n takes in a variable, or is its name where a secret belongs.
func mentions(n *tree.Node, variable string) bool {
	return strings.Contains(n.Text, "${"+variable+"}") || n.Text == variable && (n.Name == "id" || IsSecretName(n.Name)) ||
		slices.ContainsFunc(n.Children, func(child *tree.Node) bool { return mentions(child, variable) })
}
