package mcp

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
)

// settings are an entry of mcp.servers.
type settings config.MCPServer

func (s settings) off() bool { return s.Disabled || s.Enabled != nil && !*s.Enabled }

func (s settings) check() error {
	switch {
	case s.Command.IsSet():
		return nil
	case !s.URL.IsSet():
		return errors.New("its entry in mcp.servers needs a command or a url")
	case s.ClientCert.IsSet():
		return errors.New("clientCert is not supported; give a token in headers")
	case s.usesOAuth() && s.Identity == "per-requester":
		return errors.New(`oauth.identity "per-requester" is not supported; remove it to have one sign-in for all owners`)
	case s.usesOAuth() && s.AuthProfile != "":
		return errors.New("oauth.authProfileId is not supported; remove it, and sign in with `chela mcp login`")
	}
	return nil
}

func (s settings) usesOAuth() bool { return s.Auth == "oauth" && !s.Command.IsSet() }

func (s settings) connectTimeout() time.Duration {
	return timeout(s.ConnectMs, s.ConnectSeconds, 30*time.Second)
}

func (s settings) requestTimeout() time.Duration {
	return timeout(s.RequestMs, s.RequestSeconds, time.Minute)
}

func timeout(ms int, seconds float64, fallback time.Duration) time.Duration {
	return cmp.Or(time.Duration(ms)*time.Millisecond, time.Duration(min(seconds, 1e6)*float64(time.Second)), fallback)
}

// filter returns toolFilter as a test of a tool's name, as the server spells it.
func (s settings) filter() (func(name string) bool, error) {
	include, err := globs(s.Include)
	if err != nil {
		return nil, err
	}
	exclude, err := globs(s.Exclude)
	return func(name string) bool {
		matches := func(glob *regexp.Regexp) bool { return glob.MatchString(name) }
		return (len(include) == 0 || slices.ContainsFunc(include, matches)) && !slices.ContainsFunc(exclude, matches)
	}, err
}

// globs knows only the star, which unlike that of path.Match also takes a slash.
func globs(texts []config.Text) (compiled []*regexp.Regexp, err error) {
	patterns, err := values(texts)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		glob, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err != nil {
			return nil, err
		}
		compiled = append(compiled, glob)
	}
	return compiled, nil
}

func values(texts []config.Text) (all []string, err error) {
	all = make([]string, len(texts))
	for i, text := range texts {
		all[i], err = text.Value()
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
