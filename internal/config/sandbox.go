package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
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
	// HostBrowser lets a run use the browser's profiles, and OwnBrowser a browser without their logins.
	HostBrowser, OwnBrowser bool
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
	HostBrowser     bool           `key:"browser.allowHostControl"`
	OwnBrowser      bool           `key:"browser.enabled"`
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
	Seccomp    *tree.Node `key:"seccompProfile"`
	AppArmor   *tree.Node `key:"apparmorProfile"`
	Ulimits    *tree.Node `key:"ulimits"`
	MemorySwap *tree.Node `key:"memorySwap"`
	DNS        *tree.Node `key:"dns"`
	ExtraHosts *tree.Node `key:"extraHosts"`
}

// script is written as text, or as a list of lines.
type script string

func (script) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[string](), reflect.TypeFor[[]string]()}
}

func (s *script) UnmarshalConfig(d *schema.Decoder, n *tree.Node, _ schema.Rules) error {
	if n.Kind != json5.Array {
		return d.Decode(n, (*string)(s))
	}
	var lines []string
	err := d.Decode(n, &lines)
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
		box.Scope = Setting[string]{Value: "session", Key: s.PerSession.Key}
	}
	box.Backend = r.backend(s)
	box.HostBrowser, box.OwnBrowser = s.HostBrowser, s.OwnBrowser
	box.WorkspaceAccess = r.setting(s.WorkspaceAccess, "none")
	box.WorkspaceRoot = cmp.Or(r.path(s.WorkspaceRoot), filepath.Join(r.source.StateDir, "sandboxes"))
	box.Docker = r.docker(s.Docker, defaults.Docker)
	box.Unsupported = s.Docker.neverEnforced(box.Docker.Network)
	if box.Backend.Value == "bubblewrap" {
		box.Unsupported = append(box.Unsupported, s.Docker.onlyDockerEnforces(box.Docker.Network)...)
	}
	return box
}

func (r *resolver) backend(s sandboxSettings) Setting[string] {
	named := r.setting(s.Backend, "")
	switch {
	case named.IsSet():
		return Setting[string]{Value: strings.ToLower(named.Value), Key: named.Key}
	case s.Docker.Image.IsSet():
		return Setting[string]{Value: "docker", Key: s.Docker.Image.Place().Key()}
	case s.Docker.SetupCommand.Value != "":
		return Setting[string]{Value: "docker", Key: s.Docker.SetupCommand.Key}
	}
	// In OpenClaw these limits go to Docker, and bubblewrap cannot keep them.
	limits := s.Docker.onlyDockerEnforces(cmp.Or(r.text(s.Docker.Network), "none"))
	if len(limits) > 0 {
		return Setting[string]{Value: "docker", Key: limits[0]}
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
		bind := r.text(t)
		if bind != "" && !slices.Contains(d.Binds, bind) {
			d.Binds = append(d.Binds, bind)
		}
	}
	return d
}

// neverEnforced lists the keys that set a limit which no backend applies.
func (s dockerSettings) neverEnforced(network string) (keys []string) {
	limits := []*tree.Node{s.Seccomp, s.AppArmor, s.Ulimits, s.MemorySwap}
	if network != "none" {
		limits = append(limits, s.DNS, s.ExtraHosts)
	}
	for _, n := range limits {
		if n != nil && (len(n.Children) > 0 || n.Text != "" && n.Text != "unconfined") {
			keys = append(keys, n.Key())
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
			keys = append(keys, t.Place().Key())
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
