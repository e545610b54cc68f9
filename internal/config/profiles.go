package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

// profileStore is OpenClaw's auth-profiles.json.
type profileStore struct {
	Profiles schema.Members[authProfile] `key:"profiles"`
	Order    map[string][]string         `key:"order"`
}

type authProfile struct {
	id       string
	Type     string  `key:"type"`
	Key      Text    `key:"key,secret"`
	KeyRef   Text    `key:"keyRef,secret"`
	Token    Text    `key:"token,secret"`
	TokenRef Text    `key:"tokenRef,secret"`
	Access   Text    `key:"access,secret"`
	Expires  float64 `key:"expires"` // in Unix milliseconds; zero is never
}

// profileFiles returns an agent's own store, then the main agent's, which
// every agent may use.
func profileFiles(home, agentDir string) []string {
	const name = "auth-profiles.json"
	return slices.Compact([]string{filepath.Join(agentDir, name), filepath.Join(home, "agents", mainAgent, "agent", name)})
}

// fromProfiles returns the first usable profile, if there is one, or else a
// note on each that has expired.
func (s credentialSearch) fromProfiles() (_ Credential, expired []string, _ error) {
	for _, file := range profileFiles(s.source.Home, s.agent.AgentDir) {
		profiles, err := s.readProfiles(file, s.provider)
		if err != nil {
			return Credential{}, nil, err
		}
		for _, p := range profiles {
			source := fmt.Sprintf("profile %s in %s", p.id, file)
			secret, bearer := p.KeyRef.Or(p.Key), p.Type == "oauth" || p.Type == "token"
			if bearer {
				secret = p.TokenRef.Or(p.Token).Or(p.Access)
			}
			if bearer && p.Expires > 0 && p.Expires <= float64(s.now.UnixMilli()) {
				expired = append(expired, source+" has expired, and chela does not refresh it")
				continue
			}
			value, err := secret.Value()
			if c := s.credential(value, bearer, source); secret.IsSet() && !s.skips(c) {
				return c, nil, err
			}
		}
	}
	return Credential{}, expired, nil
}

// readProfiles returns a provider's profiles in the order to try them.
func (cs *Credentials) readProfiles(file, provider string) (profiles []authProfile, err error) {
	root, err := tree.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var store profileStore
	if err := cs.source.Decoder.Decode(root, &store); err != nil {
		return nil, err
	}
	for _, n := range store.Profiles {
		owner := n.Find("provider")
		if owner == nil || !strings.EqualFold(owner.Text, provider) {
			continue
		}
		profile := authProfile{id: n.Name}
		if err := cs.source.Decoder.Decode(n, &profile); err != nil {
			return nil, err
		}
		profiles = append(profiles, profile)
	}
	order, explicit := lowerKeys(store.Order)[provider]
	if !explicit {
		order = cs.order[provider]
	}
	return inOrder(profiles, order), nil
}

// inOrder keeps the profiles that order lists, in that order. With no order,
// subscriptions come before metered keys.
func inOrder(profiles []authProfile, order []string) []authProfile {
	rank := func(p authProfile) int { return slices.Index(order, p.id) }
	if order == nil {
		rank = func(p authProfile) int { return slices.Index([]string{"oauth", "token", "api_key"}, p.Type) }
	}
	profiles = slices.DeleteFunc(profiles, func(p authProfile) bool { return rank(p) < 0 })
	slices.SortStableFunc(profiles, func(a, b authProfile) int { return cmp.Compare(rank(a), rank(b)) })
	return profiles
}
