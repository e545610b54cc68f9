package config

import (
	"cmp"
	"slices"
	"strings"
)

// ChildEnviron returns the environment of child processes as sorted NAME=value
// pairs: the process's, Home's .env and the config's env, less every variable
// that is named like a secret or holds one.
func (c *Config) ChildEnviron() []string {
	secrets := append(c.trustedSecrets(), c.serviceSecrets()...)
	pairs := []string{} // os/exec takes nil to mean all of chela's own
	for name, value := range sorted(c.env.trusted) {
		if name != "" && value != "" && !isSecretName(name) && !holdsAny(value, secrets) {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// SkillEnviron returns what one eligible skill adds to [Config.ChildEnviron]:
// the variables that it declares, and the env and apiKey of its entry, which
// fill only what the environment leaves unset. One of the
// [Config.ReservedVariables] comes from the entry or not at all.
func (c *Config) SkillEnviron(key string, declared []string, primaryEnv string) (pairs []string) {
	entry, given := c.Skills.Entries[key], map[string]string{}
	if !steersLoading(primaryEnv) {
		given[primaryEnv], _ = entry.APIKey.Value()
	}
	for name, t := range entry.Env {
		value, _ := t.Value()
		given[name] = cmp.Or(value, given[name])
	}
	names := slices.Clone(declared)
	for name, value := range given {
		if value != "" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	reserved := c.ReservedVariables()
	for _, name := range sortedSet(names) {
		inherited := c.Getenv(name)
		if reserved(name) || c.env.get(name) == "" && given[name] != "" {
			inherited = ""
		}
		if value := cmp.Or(inherited, given[name]); value != "" && name != "" && !strings.ContainsAny(name, "=\x00") {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// holdsAny looks for a short secret only as the whole value.
func holdsAny(value string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool {
		return value == secret || len(secret) >= shortestMasked && strings.Contains(value, secret)
	})
}

// steersLoading reports whether a shell or the loader takes a variable's value
// for a file of code, which a skill could then supply.
func steersLoading(name string) bool {
	return name == "ENV" || strings.HasSuffix(name, "PATH") ||
		strings.HasPrefix(name, "BASH") || strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_")
}
