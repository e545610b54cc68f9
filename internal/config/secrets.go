package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

type secretsSection struct {
	Providers map[string]secretProvider `key:"providers"`
	// Defaults names the provider of each source, for references that name none.
	Defaults map[string]string `key:"defaults"`
}

type secretProvider struct {
	Source    string   `key:"source"`    // accepted; the reference's own decides
	Allowlist []string `key:"allowlist"` // of an env provider; nil allows all
	Path      Text     `key:"path"`      // of a file provider
	Mode      string   `key:"mode"`
}

type secretRef struct {
	Source   string `key:"source" oneof:"env file exec store"`
	Provider string `key:"provider"`
	ID       string `key:"id"`
}

// secret resolves the reference at n, reading its file anew.
func (c *Config) secret(n *node) (string, error) {
	var ref secretRef
	if err := c.decode(n, &ref); err != nil {
		return "", err
	}
	ref.Provider = cmp.Or(ref.Provider, c.doc.Secrets.Defaults[ref.Source], "default")
	value, err := c.lookUp(ref)
	if value = strings.TrimSpace(value); err == nil && value == "" {
		err = errors.New("the secret is empty")
	}
	if err != nil {
		return "", n.errorf("%w", err)
	}
	return value, nil
}

func (c *Config) lookUp(ref secretRef) (string, error) {
	provider := c.doc.Secrets.Providers[ref.Provider]
	switch {
	case ref.Source == "file" && !provider.Path.IsSet():
		return "", fmt.Errorf("expected secrets.providers.%s.path to name the file of this secret", ref.Provider)
	case ref.Source == "file":
		return c.fileSecret(provider, ref.ID)
	case ref.Source != "env":
		return "", fmt.Errorf("%s secrets are not supported; use an env or a file secret", ref.Source)
	case !isVariableName(ref.ID):
		return "", errors.New("expected id to be the name of a variable, in capitals")
	case provider.Allowlist != nil && !slices.Contains(provider.Allowlist, ref.ID):
		return "", fmt.Errorf("%s is not in secrets.providers.%s.allowlist", ref.ID, ref.Provider)
	}
	return c.env.require(ref.ID)
}

func (c *Config) fileSecret(provider secretProvider, pointer string) (string, error) {
	path, err := c.path(provider.Path)
	if err != nil {
		return "", err
	}
	if provider.Mode == "singleValue" {
		text, err := readText(path)
		return text.Content, err
	}
	if !strings.HasPrefix(pointer, "/") {
		return "", errors.New(`expected id to be a JSON pointer, such as "/openai/apiKey"`)
	}
	root, err := readTree(path)
	if err != nil {
		return "", err
	}
	names := strings.Split(pointer[1:], "/")
	for i, name := range names {
		names[i] = strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")
	}
	n := root.find(names...)
	if n == nil || n.kind != json5.String {
		return "", fmt.Errorf("%s has no text at %s", path, pointer)
	}
	return n.text, nil
}
