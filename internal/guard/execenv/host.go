package execenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// A Host judges and starts those of a run's commands that have no container or sandbox round them.
type Host struct{ env *Environment }

// Host returns the host, as this run may use it.
func (e *Environment) Host() Host { return Host{e} }

// ContainsByDefault decides whether the run's commands are contained where the machine can do that. They are in a private
// run, unless a setting or an approvals file says where or whether commands run. It reads the approvals files.
func (e *Environment) ContainsByDefault() policy.Decision {
	if e.Policy.Shared {
		return policy.Decision{Reason: "others can read this conversation"}
	}
	rules, err := e.Host().Approvals()
	if err != nil { // The file may forbid commands.
		return policy.Decision{Reason: err.Error()}
	}
	settings := []config.Setting[string]{e.Agent.Sandbox.Mode, rules.Security, rules.Ask, rules.AskFallback}
	if e.Agent.Exec.Host.Value != "auto" {
		settings = append(settings, e.Agent.Exec.Host)
	}
	for _, setting := range settings {
		if setting.IsSet() {
			return policy.Decision{Reason: fmt.Sprintf("%s is %q", setting.Key, setting.Value)}
		}
	}
	return policy.Decision{Allowed: true, Reason: "no setting says otherwise"}
}

// Claims reports whether a command of a contained run is to run on the host although it is not elevated, because
// the user's own allowlist or a grant covers it. It asks nobody, and uses up no grant.
func (h Host) Claims(ctx context.Context, c Command) (bool, error) {
	host, err := h.prepare(ctx, c, true)
	if err != nil || len(host.command.Held) == 0 && !host.rules.HasAllowlist() {
		return false, err
	}
	return host.rules.Judge(host.command).Named, nil
}

// ByModelVariable is set for the model's commands on the host, so that chela's own can tell that it will read their output.
const ByModelVariable = "CHELA_EXEC"

// launch puts a command through the approval rules.
func (h Host) launch(ctx context.Context, c Command, gate Gate) (process.Spec, error) {
	host, err := h.prepare(ctx, c, h.env.isConfined())
	if err != nil {
		return process.Spec{}, err
	}
	command := host.command
	if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
		return process.Spec{}, fmt.Errorf("workdir %s is not a folder", command.Dir)
	}
	command.Alone = gate.Ask == nil
	outcome, err := host.rules.Decide(ctx, command, h.env.Grants)
	if err != nil {
		return process.Spec{}, err
	}
	keys, err := h.env.keyring().keysFor(ctx, c, false)
	if err != nil {
		return process.Spec{}, err
	}
	env := slices.Concat(h.env.keyring().environ(), keys.pairs(), c.variables(), []string{ByModelVariable + "=1"})
	observer, err := h.observe(ctx, c, host, keys)
	if err != nil {
		return process.Spec{}, err
	}
	if err := gate.Allowed(outcome); err != nil {
		return process.Spec{}, err
	}
	spec := process.Spec{Argv: process.Shell(outcome.Script), Dir: command.Dir, Env: env, Observer: observer}
	if gate.OpenClaw == nil || h.env.Self == "" {
		return spec, nil
	}
	observer.calls.openClaw = gate.OpenClaw
	return observer.calls.serveOnHost(spec, h.env.Self, standInPath(h.env.Config))
}

// isConfined reports whether the run's commands are, as a rule, contained or sandboxed.
func (e *Environment) isConfined() bool { return e.Policy.Sandboxed || e.IsContained() }

// A hostCommand is a command with the rules that decide whether it runs on the host.
type hostCommand struct {
	rules   *approval.Rules
	command approval.Command
}

// prepare gathers the rules and the grants for a command.
func (h Host) prepare(ctx context.Context, c Command, confined bool) (hostCommand, error) {
	opts := h.approvalOptions()
	opts.Contained, opts.Uncontainable = confined, !confined && h.env.WantsContainer()
	folders, err := h.env.Grants.Held(ctx, grant.Folder)
	if err != nil {
		return hostCommand{}, err
	}
	for _, folder := range folders {
		if !folder.ReadOnly {
			opts.Writable = append(opts.Writable, folder.Target)
		}
	}
	rules, err := approval.Load(opts)
	if err != nil {
		return hostCommand{}, policy.Refusal(err.Error())
	}
	command := approval.Command{
		Text: c.Text, Dir: h.env.Access.HostPath(c.Dir), Env: c.Env, Path: h.searchPath(), Shared: h.env.Policy.Shared, Stdin: c.Stdin,
	}
	if dir, mounted := h.env.sandboxing.mounts.ToHost(c.Dir); mounted && path.IsAbs(c.Dir) { // An elevated command may name a guest path.
		command.Dir = dir
	}
	command.Held, err = h.env.Grants.Held(ctx, grant.Command)
	return hostCommand{rules, command}, err
}

// Judge says what would become of a command on the host, and asks nobody.
func (h Host) Judge(ctx context.Context, c Command) (approval.Verdict, error) {
	host, err := h.prepare(ctx, c, h.env.isConfined())
	if err != nil {
		return approval.Verdict{}, err
	}
	return host.rules.Judge(host.command), nil
}

// CommandGrant returns the lasting grant for a command that an owner has written. See [approval.Rules.Grant].
func (h Host) CommandGrant(ctx context.Context, c Command) (grant.Grant, error) {
	host, err := h.prepare(ctx, c, h.env.isConfined())
	if err != nil {
		return grant.Grant{}, err
	}
	return host.rules.Grant(host.command)
}

// ClosedBy returns the setting of an approvals file that forbids every command of this run, or "".
func (e *Environment) ClosedBy() string {
	if e.Policy.Sandboxed || !approval.HasFile(e.Config.Home, e.Config.StateDir) {
		return ""
	}
	if rules, err := e.Host().Approvals(); err == nil && rules.Security.Value == "deny" {
		return rules.Security.Key
	}
	return ""
}

// Approvals reads the rules for commands on the host. They are read for each
// command, so that an entry which the owner removes stops counting at once.
func (h Host) Approvals() (*approval.Rules, error) { return approval.Load(h.approvalOptions()) }

func (h Host) approvalOptions() approval.Options {
	opts := approval.Options{
		Exec: h.env.Agent.Exec, Agent: h.env.Agent.ID, Home: h.env.Home, StateDir: h.env.Config.StateDir,
		Writable: append(h.env.Config.Agents.Workspaces(), h.env.Agent.Workspace), Self: h.env.Self, ReadOnly: h.readOnlyCommands(),
	}
	opts.Writable = append(opts.Writable, filepath.Join(h.env.Config.StateDir, container.ScratchName))
	if h.env.Self != "" {
		opts.OpenClaw = standInPath(h.env.Config)
	}
	if h.env.Policy.Unasked {
		opts.Exec = withoutApproval(opts.Exec)
	}
	if h.env.Config.Home != h.env.Config.StateDir {
		opts.OpenClawDir = h.env.Config.Home
	}
	if root := h.env.Agent.Sandbox.WorkspaceRoot; root != "" {
		opts.Writable = append(opts.Writable, root)
	}
	for _, skill := range h.env.Skills {
		opts.Skills = append(opts.Skills, filepath.Dir(skill.Path))
	}
	if !h.env.Policy.Sandboxed {
		opts.Files = h.env.Access
	}
	return opts
}

// withoutApproval returns the config's rules without their need for approval. A "deny"
// stands, and so does an approvals file, since the stricter applies.
func withoutApproval(rules config.Exec) config.Exec {
	if rules.Security.Value != "deny" {
		rules.Security = config.Setting[string]{Value: "full", Key: "/elevated"}
	}
	if rules.Ask.Value == "always" {
		rules.Ask = config.Setting[string]{}
	}
	return rules
}

// searchPath returns the PATH of a command on the host.
func (h Host) searchPath() string {
	searched := slices.Concat(h.env.Agent.Exec.PathPrepend, []string{cmp.Or(h.env.Config.Env.Get("PATH"), "/usr/local/bin:/usr/bin:/bin")})
	return strings.Join(searched, string(os.PathListSeparator))
}

// readOnlyCommands returns chela's own commands that need no approval: they change nothing, and show nothing that the
// run could not see anyway. The reports describe the default agent's main conversation, so other runs do not get them.
func (h Host) readOnlyCommands() []string {
	commands := []string{"status", "help", "--help", "--version"}
	if main, err := h.env.Config.Agents.Get(""); err != nil || main.ID != h.env.Agent.ID || h.env.Policy.Caller != nil {
		return commands
	}
	if h.env.Policy.Permits("memory_search").Allowed && h.env.Policy.Key.Kind == policy.Main {
		commands = append(commands, "memory search")
	}
	return append(commands, "prompt", "context", "skills list", "skills info", "hooks list", "grants list", "policy explain")
}
