package source

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// The variables that a service takes over from the shell. Any other may be a secret.
var (
	carriedPaths = []string{
		"OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR",
		"CLAWDBOT_STATE_DIR", "CLAWDBOT_CONFIG_PATH", "SSL_CERT_FILE",
	}
	carriedSettings = []string{"OPENCLAW_PROFILE", "OPENCLAW_GATEWAY_PORT", "TZ", "LANG", "LC_ALL", "LC_TIME", "NO_PROXY", "no_proxy"}
	carriedProxies  = []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"}
)

// Unattended returns the host for a process that finds the same files from any
// working directory, with no shell behind it. It holds no secret.
func (s *Source) Unattended() Host {
	shell := newEnv(s.Host.Environ)
	folders := slices.DeleteFunc(filepath.SplitList(shell.Get("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	vars := map[string]string{
		"HOME": s.Host.Home, "CHELA_STATE_DIR": s.StateDir, "PATH": strings.Join(folders, string(filepath.ListSeparator)),
	}
	for _, name := range carriedPaths {
		vars[name] = strings.TrimSpace(shell.Get(name))
		if vars[name] != "" && vars[name][0] != '~' {
			vars[name] = Absolute(vars[name], "", s.Host.WorkDir)
		}
	}
	for _, name := range carriedSettings {
		vars[name] = shell.Get(name)
	}
	for _, name := range carriedProxies {
		if !strings.Contains(shell.Get(name), "@") {
			vars[name] = shell.Get(name)
		}
	}
	host := Host{Home: s.Host.Home, Profile: s.Host.Profile, Channels: s.Host.Channels}
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if vars[name] != "" {
			host.Environ = append(host.Environ, name+"="+vars[name])
		}
	}
	return host
}

// IsProxyVariable reports whether a variable names an HTTP proxy. [Source.Unattended] leaves out one with a password in it.
func IsProxyVariable(name string) bool { return slices.Contains(carriedProxies, name) }
