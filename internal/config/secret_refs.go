package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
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

// isSecretRef reports whether n has the form of a [secretRef].
func isSecretRef(n *tree.Node) bool {
	return n.Kind == json5.Object && n.Find("source") != nil && n.Find("id") != nil
}

// resolve returns the secret that n refers to, reading its file anew.
func (s *Secrets) resolve(n *tree.Node) (string, error) {
	var ref secretRef
	if err := s.source.Decoder.Decode(n, &ref); err != nil {
		return "", err
	}
	ref.Provider = cmp.Or(ref.Provider, s.settings.Defaults[ref.Source], "default")
	value, err := s.lookUp(ref)
	value = strings.TrimSpace(value)
	if err == nil && value == "" {
		err = errors.New("the secret is empty")
	}
	if err != nil {
		return "", n.Errorf("%w", err)
	}
	return value, nil
}

func (s *Secrets) lookUp(ref secretRef) (string, error) {
	provider := s.settings.Providers[ref.Provider]
	switch {
	case ref.Source == "file" && !provider.Path.IsSet():
		return "", fmt.Errorf("expected secrets.providers.%s.path to name the file of this secret", ref.Provider)
	case ref.Source == "file":
		return s.fileSecret(provider, ref.ID)
	case ref.Source != "env":
		return "", fmt.Errorf("%s secrets are not supported; use an env or a file secret", ref.Source)
	case !source.IsVariableName(ref.ID):
		return "", errors.New("expected id to be the name of a variable, in capitals")
	case provider.Allowlist != nil && !slices.Contains(provider.Allowlist, ref.ID):
		return "", fmt.Errorf("%s is not in secrets.providers.%s.allowlist", ref.ID, ref.Provider)
	}
	return s.source.Env.Require(ref.ID)
}

func (s *Secrets) fileSecret(provider secretProvider, pointer string) (string, error) {
	path, err := s.source.ResolvePath(provider.Path)
	if err != nil {
		return "", err
	}
	if provider.Mode == "singleValue" {
		text, err := tree.ReadText(path)
		return text.Content, err
	}
	if !strings.HasPrefix(pointer, "/") {
		return "", errors.New(`expected id to be a JSON pointer, such as "/openai/apiKey"`)
	}
	root, err := tree.ReadFile(path)
	if err != nil {
		return "", err
	}
	names := strings.Split(pointer[1:], "/")
	for i, name := range names {
		names[i] = strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")
	}
	n := root.Find(names...)
	if n == nil || n.Kind != json5.String {
		return "", fmt.Errorf("%s has no text at %s", path, pointer)
	}
	return n.Text, nil
}
