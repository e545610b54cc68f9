package config

import "github.com/chela-agent/chela/internal/base/json5"

// Hooks is hooks.internal.
type Hooks struct {
	Enabled *bool `key:"enabled"`
	// Entries are by hook key or name.
	Entries  map[string]HookEntry `key:"entries"`
	Handlers []HookHandler        `key:"handlers"`
	// ExtraDirs is load.extraDirs, made absolute.
	ExtraDirs []string
}

// HookEntry is the user's settings for one hook.
type HookEntry struct {
	Enabled        *bool           `key:"enabled"`
	Env            map[string]Text `key:"env,secret,scalar"`
	TimeoutSeconds float64         `key:"timeoutSeconds"`
}

// A HookHandler is a module that listens to an event without a HOOK.md.
type HookHandler struct {
	Event  string `key:"event"`
	Module string `key:"module"`
	Export string `key:"export"`
}

// Hooks reads hooks.internal.
func (c *Config) Hooks() (Hooks, error) {
	var section struct {
		Hooks
		Dirs []Text `key:"load.extraDirs"`
	}
	if err := c.Section("hooks.internal", &section); err != nil {
		return Hooks{}, err
	}
	for _, t := range section.Dirs {
		if dir, err := c.path(t); err != nil {
			return Hooks{}, err
		} else if dir != "" {
			section.ExtraDirs = append(section.ExtraDirs, dir)
		}
	}
	return section.Hooks, nil
}

// WithoutSecrets returns the config as written, with includes and variables
// resolved, less each env and headers object, and each value that is named like
// a secret, holds one or refers to one.
func (c *Config) WithoutSecrets() *json5.Value {
	return c.withoutSecrets(c.root, append(c.trustedSecrets(), c.serviceSecrets()...))
}

func (c *Config) withoutSecrets(n *node, secrets []string) *json5.Value {
	v := &json5.Value{Kind: n.kind, Text: n.text}
	if n.kind == json5.String {
		if text, err := c.env.expand(n.text); err == nil {
			v.Text = text
		}
	}
	for _, child := range n.children {
		switch kept := c.withoutSecrets(child, secrets); {
		case child.isForSecrets() || child.kind == json5.String && holdsAny(kept.Text, secrets):
		case child.isItem:
			v.Items = append(v.Items, kept)
		default:
			v.Members = append(v.Members, json5.Member{Key: child.name, Value: kept})
		}
	}
	return v
}

func (n *node) isForSecrets() bool {
	switch n.kind {
	case json5.Object:
		return n.name == "env" || n.name == "headers" || n.name == "secrets" || n.find("source") != nil && n.find("id") != nil
	case json5.Array: // such as apiKeys
		return len(n.name) > 1 && isSecretName(n.name[:len(n.name)-1])
	}
	return n.kind != json5.Bool && isSecretName(n.name)
}
