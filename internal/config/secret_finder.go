package config

import (
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

// secretFinder gathers secrets. One that cannot be resolved cannot leak either,
// so errors are left to whatever needs the value.
type secretFinder struct {
	*Secrets
	values []string
}

func (f *secretFinder) add(value string) {
	value = strings.TrimSpace(value)
	scheme, token, found := strings.Cut(value, " ")
	if found && (strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic")) {
		value = strings.TrimSpace(token)
	}
	if value != "" {
		f.values = append(f.values, value)
	}
}

// inTree goes by the names of keys, so that it also covers the channels and
// plug-ins that chela does not run.
func (f *secretFinder) inTree(n *tree.Node) {
	switch {
	case isSecretRef(n):
		value, _ := f.resolve(n)
		f.add(value)
	case n.Kind == json5.String || n.Kind == json5.Number:
		f.inSetting(n)
	}
	for _, child := range n.Children {
		f.inTree(child)
	}
}

func (f *secretFinder) inSetting(n *tree.Node) {
	env := f.source.Env
	switch {
	case IsSecretName(n.Name):
		value, _ := env.Expand(n.Text)
		// A provider's apiKey may name a variable.
		if isCredentialName(value) || source.IsVariableName(value) && env.Get(value) != "" {
			value = env.Get(value)
		}
		f.add(value)
	case n.Name == "tokenFile" || n.Name == "passwordFile" || n.Name == "secretFile":
		path, _ := env.Expand(n.Text)
		text, _ := tree.ReadText(source.Absolute(path, f.source.Tilde, f.source.Home))
		f.add(text.Content)
	case strings.Contains(n.Text, "://") && strings.Contains(n.Text, "@"):
		value, _ := env.Expand(n.Text)
		if address, err := url.Parse(value); err == nil {
			password, _ := address.User.Password()
			f.add(password)
		}
	}
}

func (f *secretFinder) inVariables(wanted func(name string) bool) {
	for name, value := range f.source.Env.All() {
		if wanted(name) {
			f.add(value)
		}
	}
}

// inURLs finds the passwords in variables such as DATABASE_URL. A proxy's stays, as commands need it to work.
func (f *secretFinder) inURLs() {
	all := secretFinder{Secrets: f.Secrets}
	all.inVariables(func(name string) bool { return !strings.HasSuffix(strings.ToLower(name), "_proxy") })
	for _, value := range all.values {
		_, rest, _ := strings.Cut(value, "://")
		user, _, hasUser := strings.Cut(rest, "@")
		_, password, hasPassword := strings.Cut(user, ":")
		if hasUser && hasPassword && !strings.Contains(user, "/") {
			f.add(password)
		}
	}
}

func (f *secretFinder) inTokenFile() {
	token, _ := tree.ReadText(f.TokenPath()) // The gateway may not have made one.
	f.add(token.Content)
}

func (f *secretFinder) inProfiles() {
	for _, file := range f.agents.profileFiles() {
		root, err := tree.ReadFile(file)
		if err != nil || root.Find("profiles") == nil {
			continue
		}
		f.inTree(root)
		for _, profile := range root.Find("profiles").Children {
			for _, n := range profile.Children {
				if n.Name == "key" || n.Name == "access" || n.Name == "refresh" {
					value, _ := f.source.Env.Expand(n.Text)
					f.add(value)
				}
			}
		}
	}
}

// inMemorySearch searches each memorySearch block under n, which may be nil.
func (f *secretFinder) inMemorySearch(n *tree.Node) {
	switch {
	case n == nil:
	case n.Name == "memorySearch":
		f.inTree(n)
	default:
		for _, child := range n.Children {
			f.inMemorySearch(child)
		}
	}
}

// inChannelKeys finds the values of the keys that the chat services declare to be secrets.
func (f *secretFinder) inChannelKeys() {
	for _, spec := range f.channels {
		if spec.Keys == nil || f.source.Root.Find("channels", spec.Name) == nil {
			continue
		}
		ownKeys := schema.New(channelMounts(spec.Name, reflect.TypeOf(spec.Keys))...)
		for _, text := range f.source.Checker(ownKeys).SecretTexts() {
			f.add(text)
		}
	}
}

// inSections searches the sections of the config that have these dotted keys.
func (f *secretFinder) inSections(keys ...string) {
	for _, key := range keys {
		if n := f.source.Root.Find(strings.Split(key, ".")...); n != nil {
			f.inTree(n)
		}
	}
}

// maskable returns those of the secrets found that can be masked without hiding ordinary words.
func (f *secretFinder) maskable() []string {
	return slices.DeleteFunc(f.values, func(value string) bool { return !isMaskable(value) })
}
