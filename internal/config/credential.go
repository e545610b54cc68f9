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

// SignInsDir is the folder in the state folder that holds the tokens of chela's own sign-ins. No tool may reach it.
const SignInsDir = "sign-ins"

// ErrNoCredential reports that nothing holds a usable key for a provider.
var ErrNoCredential = errors.New("no API key")

// Credential is a provider's key or token. Formatted, it shows only its Source.
type Credential struct {
	Secret string
	// Bearer marks a token, as against an API key.
	Bearer bool
	// OfPlan marks the token of a subscription to Claude or ChatGPT, which was issued to another program.
	OfPlan bool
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
//
// Unlike OpenClaw, it returns a plan's token only if there is no key anywhere.
func (cs *Credentials) Find(a Agent, provider string, now time.Time, envNames ...string) (Credential, error) {
	s := credentialSearch{Credentials: cs, agent: a, provider: strings.ToLower(provider), now: now}
	first, err := s.find(envNames)
	if err != nil || !first.OfPlan {
		return first, err
	}
	s.skipPlans = true
	key, err := s.find(envNames)
	if err != nil || key.OfPlan {
		return first, nil
	}
	return key, nil
}

// A credentialSearch is one pass over the places where a provider's key may be.
type credentialSearch struct {
	*Credentials
	agent     Agent
	provider  string
	now       time.Time
	skipPlans bool
}

func (s credentialSearch) find(envNames []string) (Credential, error) {
	credential, expired, err := s.fromProfiles()
	if err != nil || credential.Secret != "" {
		return credential, err
	}
	credential = s.fromVariables(envNames...)
	if credential.Secret != "" {
		return credential, nil
	}
	apiKey := s.providers[s.provider].APIKey
	key, err := apiKey.Value()
	if err != nil {
		return Credential{}, err
	}
	credential = s.fromVariables(key)
	switch {
	case source.IsVariableName(key) && credential.Secret != "":
		return credential, nil
	case isCredentialName(key):
		envNames = []string{key}
	case key != "":
		return s.credential(key, false, apiKey.Place().Key()+" in "+apiKey.Place().File), nil
	}
	return Credential{}, s.notFound(envNames, expired)
}

func (s credentialSearch) credential(secret string, bearer bool, where string) Credential {
	sellsPlans := slices.Contains([]string{"anthropic", "openai", "openai-codex"}, s.provider)
	isKey := !bearer || strings.HasPrefix(secret, "sk-")
	ofPlan := strings.HasPrefix(secret, "sk-ant-oat") || sellsPlans && !isKey
	return Credential{Secret: secret, Bearer: bearer, OfPlan: ofPlan, Source: where}
}

func (s credentialSearch) skips(c Credential) bool { return s.skipPlans && c.OfPlan }

func (s credentialSearch) fromVariables(names ...string) Credential {
	for _, name := range names {
		c := s.credential(strings.TrimSpace(s.source.Env.Get(name)), strings.HasSuffix(name, "_OAUTH_TOKEN"), name)
		if c.Secret != "" && !s.skips(c) {
			return c
		}
	}
	return Credential{}
}

// notFound returns the [ErrNoCredential] that says where to put a key, with notes on those that were passed over.
func (s credentialSearch) notFound(envNames, notes []string) error {
	database := filepath.Join(s.agent.AgentDir, "openclaw-agent.sqlite")
	if source.Exists(database) {
		notes = append(notes, "keys in "+database+" are not read")
	}
	if slices.ContainsFunc(envNames, func(name string) bool { return s.source.Env.Untrusted(name) != "" }) {
		notes = append(notes, "the working directory's .env is not trusted with it")
	}
	why := ""
	if len(notes) > 0 {
		why = " (" + strings.Join(notes, "; ") + ")"
	}
	fix := fmt.Sprintf("set models.providers.%s.apiKey in %s", s.provider, cmp.Or(s.source.File, s.source.OwnFile()))
	envNames = slices.DeleteFunc(slices.Clone(envNames), func(name string) bool { return name == "ANTHROPIC_OAUTH_TOKEN" })
	if len(envNames) > 0 {
		fix = fmt.Sprintf("set %s in the environment or in %s", strings.Join(envNames, " or "), s.source.Env.File)
	}
	return fmt.Errorf("%w for %s%s: %s", ErrNoCredential, s.provider, why, fix)
}
