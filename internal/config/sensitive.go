package config

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/json5"
)

const shortestMasked = 8

// DatabaseVariable names the PostgreSQL database. It is a secret, with or without a password in it.
const DatabaseVariable = "CHELA_DATABASE_URL"

// SecretValues returns every secret that chela knows of and that can be masked
// without hiding ordinary words, the longest first. Files are read anew.
func (c *Config) SecretValues() []string {
	values := c.trustedSecrets()
	for name, value := range c.env.local {
		if isSkillCredential(name) && isMaskable(value) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(values)
}

// trustedSecrets are the maskable secrets from everywhere but the working directory.
func (c *Config) trustedSecrets() []string {
	found := secretFinder{config: c}
	found.inTree(c.root)
	found.inVariables(isSecretName)
	found.inProfiles()
	found.inURLs()
	made, _ := readText(c.TokenPath())
	found.add(made.Content)
	return slices.DeleteFunc(found.values, func(value string) bool { return !isMaskable(value) })
}

// serviceSecrets are those, of any length, that let their holder command the
// gateway or speak as the bot.
func (c *Config) serviceSecrets() []string {
	found := secretFinder{config: c}
	for _, n := range []*node{c.root.find("gateway"), c.root.find("channels"), c.root.find("hooks", "token")} {
		if n != nil {
			found.inTree(n)
		}
	}
	found.inVariables(func(name string) bool { return isServiceName(name) && isSecretName(name) })
	return found.values
}

// secretFinder gathers secrets. One that cannot be resolved cannot leak either,
// so errors are left to whatever needs the value.
type secretFinder struct {
	config *Config
	values []string
}

func (f *secretFinder) add(value string) {
	value = strings.TrimSpace(value)
	if scheme, token, found := strings.Cut(value, " "); found && (strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic")) {
		value = strings.TrimSpace(token)
	}
	if value != "" {
		f.values = append(f.values, value)
	}
}

// inTree goes by the names of keys, so that it also covers the channels and
// plug-ins that chela does not run.
func (f *secretFinder) inTree(n *node) {
	switch {
	case n.kind == json5.Object && n.find("source") != nil && n.find("id") != nil:
		value, _ := f.config.secret(n)
		f.add(value)
	case n.kind == json5.String || n.kind == json5.Number:
		f.inSetting(n)
	}
	for _, child := range n.children {
		f.inTree(child)
	}
}

func (f *secretFinder) inSetting(n *node) {
	env := f.config.env
	switch {
	case isSecretName(n.name):
		value, _ := env.expand(n.text)
		// A provider's apiKey may name a variable.
		if isCredentialName(value) || isVariableName(value) && env.get(value) != "" {
			value = env.get(value)
		}
		f.add(value)
	case n.name == "tokenFile" || n.name == "passwordFile" || n.name == "secretFile":
		path, _ := env.expand(n.text)
		text, _ := readText(absolute(path, f.config.where.tilde, f.config.Home))
		f.add(text.Content)
	case strings.Contains(n.text, "://") && strings.Contains(n.text, "@"):
		value, _ := env.expand(n.text)
		if address, err := url.Parse(value); err == nil {
			password, _ := address.User.Password()
			f.add(password)
		}
	}
}

func (f *secretFinder) inVariables(wanted func(name string) bool) {
	for name, value := range f.config.env.trusted {
		if wanted(name) {
			f.add(value)
		}
	}
}

// inURLs finds the passwords in variables such as DATABASE_URL. A proxy's stays, as commands need it to work.
func (f *secretFinder) inURLs() {
	all := secretFinder{config: f.config}
	all.inVariables(func(name string) bool { return !strings.HasSuffix(strings.ToLower(name), "_proxy") })
	for _, value := range all.values {
		if _, rest, isURL := strings.Cut(value, "://"); isURL {
			user, _, hasUser := strings.Cut(rest, "@")
			if _, password, found := strings.Cut(user, ":"); hasUser && found && !strings.Contains(user, "/") {
				f.add(password)
			}
		}
	}
}

func (f *secretFinder) inProfiles() {
	for _, file := range f.config.allProfileFiles() {
		root, err := readTree(file)
		if err != nil || root.find("profiles") == nil {
			continue
		}
		f.inTree(root)
		for _, profile := range root.find("profiles").children {
			for _, n := range profile.children {
				if n.name == "key" || n.name == "access" || n.name == "refresh" {
					value, _ := f.config.env.expand(n.text)
					f.add(value)
				}
			}
		}
	}
}

// isMaskable leaves out what also stands in ordinary text: short values, plain
// words such as "postgres", and the paths of key files.
func isMaskable(value string) bool {
	isWord := len(value) < 12 && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
	isPath := filepath.IsAbs(value) && filepath.Dir(value) != value[:1] && exists(filepath.Dir(value))
	return len(value) >= shortestMasked && !isWord && !isPath
}

// isSecretName judges a variable, a header or a config key by its name.
func isSecretName(name string) bool {
	name = strings.ToUpper(name)
	last := name[strings.LastIndexAny(name, "_-")+1:]
	switch last {
	case "FILE", "PATH", "DIR", "SOCK", "URL":
		return name == DatabaseVariable
	}
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") { // git fails without it
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' }) {
		if isSecretWord(word, word == name) {
			return true
		}
	}
	return false
}

func isSecretWord(word string, alone bool) bool {
	switch word {
	case "KEY", "KEYS", "PASS", "PWD", "PAT", "AUTH", "CREDENTIALS":
		return !alone
	}
	return slices.ContainsFunc([]string{
		"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "AUTHORIZATION", "COOKIE",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "ENCRYPTKEY",
	}, func(ending string) bool { return strings.HasSuffix(word, ending) })
}
