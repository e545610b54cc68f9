package execenv

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/folders"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/sandbox"
)

// A containment starts one run's commands in a container.
type containment struct {
	env     *Environment
	proof   container.Proof
	servers *netgate.Servers
	// These are looked up once, when they are first needed.
	byDefault  func() bool
	programs   func() []string
	hidden     func() []string
	gitConfigs sync.Map // It has git's identity for each folder in which a command has started.
}

// NewServers returns an empty set of the servers that contained commands start.
func NewServers(cfg *config.Config) *netgate.Servers {
	// A command that took the port of a gateway which is down would be sent its token. Settings that are wrong start no gateway.
	network, _ := cfg.Gateway.Network.Get()
	port, _ := network.PortIn(cfg.Env)
	return &netgate.Servers{Reserved: []uint16{port}}
}

func newContainment(e *Environment) *containment {
	servers := e.Servers
	if servers == nil {
		servers = NewServers(e.Config)
	}
	return &containment{
		env:       e,
		servers:   servers,
		proof:     container.ProofIn(e.Config.StateDir),
		byDefault: sync.OnceValue(func() bool { return !e.Policy.Sandboxed && e.ContainsByDefault().Allowed }),
		hidden:    sync.OnceValue(func() []string { return realPaths(e.sandboxing.hiddenPaths()) }),
		programs: sync.OnceValue(func() []string {
			return container.Programs(e.Home, e.Config.Env.Get, e.Host().searchPath(), e.containment.mayFollow)
		}),
	}
}

// WantsContainer reports whether the run's commands go to a container on a machine that can make one.
func (e *Environment) WantsContainer() bool { return e.containment.byDefault() }

// IsContained reports whether the run's commands go to a container, as far as is known without starting one.
func (e *Environment) IsContained() bool {
	return e.containment.byDefault() && e.containment.proof.IsLikely()
}

// isProved reports whether the run's commands go to a container, and probes if that is not known yet.
func (c *containment) isProved(ctx context.Context) bool {
	if !c.byDefault() {
		return false
	}
	isNew, err := c.proof.Check(ctx)
	if isNew {
		const format = "commands cannot be contained here (%v), so most need your approval; to mend that, %s"
		c.env.Warn(fmt.Sprintf(format, err, container.Remedy(err)))
	}
	return err == nil
}

// scratch returns the conversation's scratch folder, which its sub-agents share.
func (c *containment) scratch() container.Scratch {
	return container.ScratchOf(c.env.Config.StateDir, c.env.Policy.Root().Key.String())
}

// scratchForFileTools is [fileaccess.Rules.Scratch].
func (c *containment) scratchForFileTools() string {
	if !container.HasOwnTemp() || !c.env.IsContained() {
		return ""
	}
	return c.scratch().Temp()
}

// layout returns what a command sees with the grants that the run holds now.
func (c *containment) layout(ctx context.Context) (container.Layout, error) {
	e := c.env
	workspace := fileaccess.RealPath(e.Agent.Workspace)
	l := container.Layout{
		Home: e.Home, Scratch: c.scratch(), Writable: []string{e.Agent.Workspace}, Hidden: slices.Clone(c.hidden()),
		Protected: append([]string{filepath.Join(workspace, "hooks"), e.Self}, e.Code...),
	}
	for _, path := range slices.Concat(c.programs(), container.SkillFolders(e.Access.Readable)) {
		if c.mayFollow(path) {
			l.Readable = append(l.Readable, path)
		}
	}
	l.Readable = append(l.Readable, e.Access.Attachments)
	// A linked bootstrap file or memory folder is the workspace's own, wherever it lies.
	for _, name := range append([]string{"memory"}, e.Access.Injected...) {
		path := filepath.Join(e.Agent.Workspace, name)
		if !c.leadsIntoWorkspace(path) && c.mayFollow(path) && e.Access.CanWrite(path) {
			l.Writable = append(l.Writable, path)
		}
	}
	l.Protected = slices.DeleteFunc(l.Protected, func(path string) bool { return !filepath.IsAbs(path) })
	granted, err := c.grantedFolders(ctx)
	for _, folder := range granted {
		if _, shown := l.Shows(folder.Grant.Target); shown && folder.Grant.NoUndo { // As a mount, it could not be deleted.
			continue
		}
		if folder.Grant.ReadOnly {
			l.Readable = append(l.Readable, folder.Grant.Target)
		} else {
			l.Writable = append(l.Writable, folder.Grant.Target)
		}
		l.Hidden, l.Protected = append(l.Hidden, folder.Hidden...), append(l.Protected, folder.ReadOnly...)
	}
	return l, err
}

func realPaths(paths []string) (resolved []string) {
	for _, path := range paths {
		resolved = append(resolved, fileaccess.RealPath(path))
	}
	return resolved
}

func (c *containment) leadsIntoWorkspace(path string) bool {
	return subpath.Within(fileaccess.RealPath(path), fileaccess.RealPath(c.env.Agent.Workspace))
}

func (c *containment) gitConfig(ctx context.Context, layout container.Layout, dir string) string {
	config, known := c.gitConfigs.Load(dir)
	if !known {
		config = container.GitConfig(ctx, layout, dir, c.env.Config.Env.ForChild())
		c.gitConfigs.Store(dir, config)
	}
	return config.(string)
}

// mayFollow reports whether a path leaves the workspace by no link that a command has made.
func (c *containment) mayFollow(path string) bool {
	_, trusted := c.env.Access.Follow(path)
	return trusted
}

// launch returns a command in its container, after asking for what its text shows that it lacks.
func (c *containment) launch(ctx context.Context, command Command, gate Gate) (process.Spec, error) {
	e := c.env
	keys, err := e.keyring().guardedKeys(ctx, command) // It may be granted folders too, so it comes first.
	if err != nil {
		return process.Spec{}, err
	}
	followed, command, err := guardFollowed(ctx, e, command)
	if err != nil {
		return process.Spec{}, err
	}
	monitor := newMonitor(ctx, c, command)
	monitor.keys, monitor.followed = newKeyNotes(e, keys), followed
	layout, err := monitor.askBeforehand(ctx)
	if err != nil {
		return process.Spec{}, err
	}
	monitor.given, err = c.heldGrants(ctx, keys)
	if err != nil {
		return process.Spec{}, err
	}
	if err := container.SweepScratch(e.Config.StateDir, time.Now()); err != nil {
		e.Warn("old temporary files could not be removed: " + err.Error())
	}
	layout.GitConfig = c.gitConfig(ctx, layout, monitor.dir)
	spec, err := layout.Spec(monitor.dir, slices.Concat(e.keyring().environ(), keys.pairs(), command.variables()))
	if err != nil {
		return process.Spec{}, err
	}
	return c.start(ctx, monitor, layout, spec, gate)
}

// start gives a container its gate and its guards, and returns the command whose end releases them.
func (c *containment) start(
	ctx context.Context, monitor *monitor, layout container.Layout, spec sandbox.Spec, gate Gate,
) (process.Spec, error) {
	script := monitor.command.Text
	spec.Gate, spec.Answer = c.newGate(monitor), ownCommands{c.env, gate, monitor}.answer
	monitor.gate, monitor.calls.openClaw = spec.Gate, gate.OpenClaw
	if err := monitor.undo.start(ctx, gate.Journal, layout, &spec); err != nil {
		return process.Spec{}, err
	}
	spec.Protect = append(spec.Protect, monitor.followed.protected()...)
	if err := gate.Allowed(approval.Outcome{Script: script, By: approval.ByRule, Reason: "it runs contained"}); err != nil {
		monitor.undo.end()
		return process.Spec{}, err
	}
	started, err := spec.Command(container.AllowForCreated(script, monitor.dir, layout.Home, monitor.created))
	if err != nil {
		monitor.undo.end()
		return process.Spec{}, err
	}
	release, explain := started.Cleanup, started.LaunchError
	started.Observer = monitor
	started.Cleanup = func() {
		release()
		monitor.reviewFollowed()
		monitor.undo.end()
		monitor.close()
	}
	started.LaunchError = func(output string) error {
		c.proof.Forget() // If the machine has changed, the next command falls back.
		return explain(output)
	}
	return started, nil
}

func (c *containment) newGate(m *monitor) *netgate.Gate {
	cfg := c.env.Config
	// A web setting that is wrong is reported where web_fetch is.
	fetch, _ := cfg.Web.Fetch.Get()
	variable := func(name string) string { return cmp.Or(cfg.Env.Get(name), cfg.Env.Get(strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: variable("HTTP_PROXY"), HTTPSProxy: variable("HTTPS_PROXY"), NoProxy: variable("NO_PROXY")}
	return &netgate.Gate{Allow: m.allowAndCopy, Addresses: address.Guard(fetch.Guard), Proxy: proxies.ProxyFunc(), Servers: c.servers}
}

// grantedFolders returns the folders and files that commands are to see beyond the workspace.
func (c *containment) grantedFolders(ctx context.Context) ([]folders.Mount, error) {
	held, err := c.env.Grants.Held(ctx, grant.Folder)
	return c.env.Folders.Mounts(held), err
}
