package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config/source"
)

// ErrNoCredential reports that nothing holds a usable key for a provider.
var ErrNoCredential = errors.New("no API key")

// Credential is a provider's key or token. Formatted, it shows only its Source.
type Credential struct {
	Secret string
	// Bearer marks a token, as against an API key.
	Bearer bool
	// Source says where it was found, for messages.
	Source string
}

// Format prints the Source.
func (c Credential) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, c.Source) }

// Credentials finds the keys of model providers.
type Credentials struct {
	source    *source.Source
	providers map[string]Provider
	order     map[string][]string // auth.order, by lower-case provider
}

// Find finds a provider's key as OpenClaw does: in the agent's auth
// profiles, in the variables envNames, then in the provider's apiKey, which may
// name a variable. Profiles that expired before now are passed over; chela does
// not refresh them. If nothing is found, the error is [ErrNoCredential].
func (cs *Credentials) Find(a Agent, provider string, now time.Time, envNames ...string) (Credential, error) {
	provider = strings.ToLower(provider)
	credential, expired, err := cs.fromProfiles(a, provider, now)
	if err != nil || credential.Secret != "" {
		return credential, err
	}
	credential = cs.fromVariables(envNames...)
	if credential.Secret != "" {
		return credential, nil
	}
	apiKey := cs.providers[provider].APIKey
	key, err := apiKey.Value()
	if err != nil {
		return Credential{}, err
	}
	credential = cs.fromVariables(key)
	switch {
	case source.IsVariableName(key) && credential.Secret != "":
		return credential, nil
	case isCredentialName(key):
		envNames = []string{key}
	case key != "":
		return Credential{Secret: key, Source: apiKey.Place().Key() + " in " + apiKey.Place().File}, nil
	}
	return Credential{}, cs.noCredential(a, provider, envNames, expired)
}

func (cs *Credentials) fromVariables(names ...string) Credential {
	for _, name := range names {
		secret := strings.TrimSpace(cs.source.Env.Get(name))
		if secret != "" {
			return Credential{Secret: secret, Bearer: strings.HasSuffix(name, "_OAUTH_TOKEN"), Source: name}
		}
	}
	return Credential{}
}

func (cs *Credentials) noCredential(a Agent, provider string, envNames, notes []string) error {
	database := filepath.Join(a.AgentDir, "openclaw-agent.sqlite")
	if source.Exists(database) {
		notes = append(notes, "keys in "+database+" are not read")
	}
	if slices.ContainsFunc(envNames, func(name string) bool { return cs.source.Env.Untrusted(name) != "" }) {
		notes = append(notes, "the working directory's .env is not trusted with it")
	}
	why := ""
	if len(notes) > 0 {
		why = " (" + strings.Join(notes, "; ") + ")"
	}
	fix := fmt.Sprintf("set models.providers.%s.apiKey in %s", provider, cmp.Or(cs.source.File, cs.source.OwnFile()))
	if len(envNames) > 0 {
		fix = fmt.Sprintf("set %s in the environment or in %s", strings.Join(envNames, " or "), cs.source.Env.File)
	}
	return fmt.Errorf("%w for %s%s: %s", ErrNoCredential, provider, why, fix)
}
