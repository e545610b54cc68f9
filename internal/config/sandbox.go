package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// Sandbox is the agent's sandbox over agents.defaults.sandbox. With the mode
// off, nothing else is filled in.
type Sandbox struct {
	Mode Setting[string] // off, non-main or all
	// Backend is bubblewrap, docker, or the name of one that chela lacks.
	Backend         Setting[string]
	Scope           Setting[string] // session, agent or shared
	WorkspaceAccess Setting[string] // none, ro or rw
	WorkspaceRoot   string          // holds the scratch workspaces
	Docker          Docker
	// Unsupported are the keys that ask for a limit which Backend cannot
	// enforce. With any, the sandbox must not start.
	Unsupported []string
}

// Docker is sandbox.docker. What is unset and has no default is zero.
type Docker struct {
	Image, Workdir, Network string
	ReadOnlyRoot            bool
	// Env and Binds are those of the defaults with the agent's added.
	Env          map[string]Text
	Binds        []string // "host:container[:mode]", as written
	SetupCommand string
	User, Memory string
	CPUs         float64
	PidsLimit    int
}

type sandboxSettings struct {
	Mode            Text           `key:"mode" oneof:"off non-main all"`
	Backend         Text           `key:"backend"`
	Scope           Text           `key:"scope" oneof:"session agent shared"`
	PerSession      Setting[bool]  `key:"perSession"` // the older form of Scope
	WorkspaceAccess Text           `key:"workspaceAccess" oneof:"none ro rw"`
	WorkspaceRoot   Text           `key:"workspaceRoot"`
	Docker          dockerSettings `key:"docker"`
}

type dockerSettings struct {
	Image        Text             `key:"image"`
	Workdir      Text             `key:"workdir"`
	Network      Text             `key:"network"`
	ReadOnlyRoot *bool            `key:"readOnlyRoot"`
	Env          map[string]Text  `key:"env,secret,scalar"`
	Binds        []Text           `key:"binds"`
	SetupCommand Setting[script]  `key:"setupCommand"`
	User         Text             `key:"user,scalar"`
	Memory       Text             `key:"memory,scalar"`
	CPUs         Setting[float64] `key:"cpus"`
	PidsLimit    Setting[int]     `key:"pidsLimit,zero"`

	// These are read only to be reported.
	Seccomp    *node `key:"seccompProfile"`
	AppArmor   *node `key:"apparmorProfile"`
	Ulimits    *node `key:"ulimits"`
	MemorySwap *node `key:"memorySwap"`
	DNS        *node `key:"dns"`
	ExtraHosts *node `key:"extraHosts"`
}

// script is written as text, or as a list of lines.
type script string

func (s *script) decodeFrom(c *Config, n *node, _ rules) error {
	if n.kind != json5.Array {
		return c.decode(n, (*string)(s))
	}
	var lines []string
	err := c.decode(n, &lines)
	*s = script(strings.Join(lines, "\n"))
	return err
}

// sandbox resolves s, which is already laid over defaults.
func (r *resolver) sandbox(s, defaults sandboxSettings) Sandbox {
	box := Sandbox{Mode: r.setting(s.Mode, "off")}
	if box.Mode.Value == "off" {
		return box
	}
	box.Scope = r.setting(s.Scope, "agent")
	if !box.Scope.IsSet() && s.PerSession.Value {
		box.Scope = Setting[string]{"session", s.PerSession.Key}
	}
	box.Backend = r.backend(s)
	box.WorkspaceAccess = r.setting(s.WorkspaceAccess, "none")
	box.WorkspaceRoot = cmp.Or(r.keep(r.config.path(s.WorkspaceRoot)), filepath.Join(r.config.StateDir, "sandboxes"))
	box.Docker = r.docker(s.Docker, defaults.Docker)
	box.Unsupported = s.Docker.neverEnforced(box.Docker.Network)
	if box.Backend.Value == "bubblewrap" {
		box.Unsupported = append(box.Unsupported, s.Docker.onlyDockerEnforces(box.Docker.Network)...)
	}
	return box
}

func (r *resolver) backend(s sandboxSettings) Setting[string] {
	switch named := r.setting(s.Backend, ""); {
	case named.IsSet():
		return Setting[string]{strings.ToLower(named.Value), named.Key}
	case s.Docker.Image.IsSet():
		return Setting[string]{"docker", s.Docker.Image.at.key()}
	case s.Docker.SetupCommand.Value != "":
		return Setting[string]{"docker", s.Docker.SetupCommand.Key}
	}
	// In OpenClaw these limits go to Docker, and bubblewrap cannot keep them.
	if limits := s.Docker.onlyDockerEnforces(cmp.Or(r.text(s.Docker.Network), "none")); len(limits) > 0 {
		return Setting[string]{"docker", limits[0]}
	}
	return Setting[string]{Value: "bubblewrap"}
}

func (r *resolver) docker(s, defaults dockerSettings) Docker {
	d := Docker{
		Image:        cmp.Or(r.text(s.Image), "openclaw-sandbox:bookworm-slim"),
		Workdir:      cmp.Or(r.text(s.Workdir), "/workspace"),
		Network:      cmp.Or(r.text(s.Network), "none"),
		ReadOnlyRoot: s.ReadOnlyRoot == nil || *s.ReadOnlyRoot,
		Env:          map[string]Text{},
		SetupCommand: string(s.SetupCommand.Value),
		User:         r.text(s.User),
		Memory:       r.text(s.Memory),
		CPUs:         s.CPUs.Value,
		PidsLimit:    s.PidsLimit.Value,
	}
	maps.Copy(d.Env, defaults.Env)
	maps.Copy(d.Env, s.Env)
	for _, t := range slices.Concat(defaults.Binds, s.Binds) {
		if bind := r.text(t); bind != "" && !slices.Contains(d.Binds, bind) {
			d.Binds = append(d.Binds, bind)
		}
	}
	return d
}

// neverEnforced lists the keys that set a limit which no backend applies.
func (s dockerSettings) neverEnforced(network string) (keys []string) {
	limits := []*node{s.Seccomp, s.AppArmor, s.Ulimits, s.MemorySwap}
	if network != "none" {
		limits = append(limits, s.DNS, s.ExtraHosts)
	}
	for _, n := range limits {
		if n != nil && (len(n.children) > 0 || n.text != "" && n.text != "unconfined") {
			keys = append(keys, n.key())
		}
	}
	return keys
}

// onlyDockerEnforces lists the keys that set a limit which needs a container.
// A network with a name of its own may have a firewall.
func (s dockerSettings) onlyDockerEnforces(network string) (keys []string) {
	limits := []Text{s.User, s.Memory}
	if !slices.Contains([]string{"none", "bridge", "host"}, network) {
		limits = append(limits, s.Network)
	}
	for _, t := range limits {
		if t.IsSet() {
			keys = append(keys, t.at.key())
		}
	}
	if s.CPUs.Value > 0 {
		keys = append(keys, s.CPUs.Key)
	}
	if s.PidsLimit.Value > 0 {
		keys = append(keys, s.PidsLimit.Key)
	}
	return keys
}
