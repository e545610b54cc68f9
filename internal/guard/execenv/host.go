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

// ContainsByDefault decides whether the run's commands are contained where the machine can do that. They are in a private
// run, unless a setting or an approvals file says where or whether commands run. It reads the approvals files.
func (e *Environment) ContainsByDefault() policy.Decision {
	if e.Policy.Shared {
		return policy.Decision{Reason: "others can read this conversation"}
	}
	rules, err := e.Approvals()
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

// BelongsOnHost reports whether a command of a contained run is to run on the host although it is not elevated, because
// the user's own allowlist or a grant covers it. It asks nobody, and uses up no grant.
func (e *Environment) BelongsOnHost(ctx context.Context, c Command) (bool, error) {
	host, err := e.onHost(ctx, c, true)
	if err != nil || len(host.command.Held) == 0 && !host.rules.HasAllowlist() {
		return false, err
	}
	return host.rules.Judge(host.command).Named, nil
}

// ByModelVariable is set for the model's commands on the host, so that chela's own can tell that it will read their output.
const ByModelVariable = "CHELA_EXEC"

// launchOnHost puts a command through the approval rules.
func (e *Environment) launchOnHost(ctx context.Context, c Command, gate Gate) (process.Spec, error) {
	host, err := e.onHost(ctx, c, e.isWalled())
	if err != nil {
		return process.Spec{}, err
	}
	command := host.command
	if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
		return process.Spec{}, fmt.Errorf("workdir %s is not a folder", command.Dir)
	}
	command.Alone = gate.Ask == nil
	outcome, err := host.rules.Decide(ctx, command, e.Grants)
	if err != nil {
		return process.Spec{}, err
	}
	keys, err := e.KeysFor(ctx, c, false)
	if err != nil {
		return process.Spec{}, err
	}
	env := slices.Concat(e.environ(), keys.Pairs(), c.variables(), []string{ByModelVariable + "=1"})
	observer, err := e.observeOnHost(ctx, c, host, keys)
	if err != nil {
		return process.Spec{}, err
	}
	if err := gate.Allowed(outcome); err != nil {
		return process.Spec{}, err
	}
	spec := process.Spec{Argv: process.Shell(outcome.Script), Dir: command.Dir, Env: env, Observer: observer}
	if gate.OpenClaw == nil || e.Self == "" {
		return spec, nil
	}
	observer.calls.openClaw = gate.OpenClaw
	return observer.calls.serveOnHost(spec, e.Self, standInPath(e.Config))
}

// isWalled reports whether the run's commands are, as a rule, contained or sandboxed.
func (e *Environment) isWalled() bool { return e.Policy.Sandboxed || e.IsContained() }

// A hostCommand is a command with the rules that decide whether it runs on the host.
type hostCommand struct {
	rules   *approval.Rules
	command approval.Command
}

// onHost gathers the rules and the grants for a command.
func (e *Environment) onHost(ctx context.Context, c Command, walled bool) (hostCommand, error) {
	opts := e.approvalOptions()
	opts.Contained, opts.Uncontainable = walled, !walled && e.WantsContainer()
	folders, err := e.Grants.Held(ctx, grant.Folder)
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
		Text: c.Text, Dir: e.Access.HostPath(c.Dir), Env: c.Env, Path: e.searchPath(), Shared: e.Policy.Shared, Stdin: c.Stdin,
	}
	if dir, mounted := e.mounts.ToHost(c.Dir); mounted && path.IsAbs(c.Dir) { // An elevated command may name a guest path.
		command.Dir = dir
	}
	command.Held, err = e.Grants.Held(ctx, grant.Command)
	return hostCommand{rules, command}, err
}

// Judge says what would become of a command on the host, and asks nobody.
func (e *Environment) Judge(ctx context.Context, c Command) (approval.Verdict, error) {
	host, err := e.onHost(ctx, c, e.isWalled())
	if err != nil {
		return approval.Verdict{}, err
	}
	return host.rules.Judge(host.command), nil
}

// CommandGrant returns the lasting grant for a command that an owner has written. See [approval.Rules.Grant].
func (e *Environment) CommandGrant(ctx context.Context, c Command) (grant.Grant, error) {
	host, err := e.onHost(ctx, c, e.isWalled())
	if err != nil {
		return grant.Grant{}, err
	}
	return host.rules.Grant(host.command)
}

// ClosedBy returns the setting of an approvals file that forbids every command of this run, or "".
func (e *Environment) ClosedBy() string {
	hasFile := slices.ContainsFunc([]string{e.Config.Home, e.Config.StateDir}, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, approval.FileName))
		return err == nil
	})
	if !hasFile || e.Policy.Sandboxed {
		return ""
	}
	if rules, err := e.Approvals(); err == nil && rules.Security.Value == "deny" {
		return rules.Security.Key
	}
	return ""
}

// Approvals reads the rules for commands on the host. They are read for each
// command, so that an entry which the owner removes stops counting at once.
func (e *Environment) Approvals() (*approval.Rules, error) { return approval.Load(e.approvalOptions()) }

func (e *Environment) approvalOptions() approval.Options {
	opts := approval.Options{
		Exec: e.Agent.Exec, Agent: e.Agent.ID, Home: e.Home, StateDir: e.Config.StateDir,
		Writable: append(e.Config.Agents.Workspaces(), e.Agent.Workspace), Self: e.Self, ReadOnly: e.readOnlyCommands(),
	}
	opts.Writable = append(opts.Writable, filepath.Join(e.Config.StateDir, container.ScratchName))
	if e.Self != "" {
		opts.OpenClaw = standInPath(e.Config)
	}
	if e.Policy.Unasked {
		opts.Exec = withoutApproval(opts.Exec)
	}
	if e.Config.Home != e.Config.StateDir {
		opts.OpenClawDir = e.Config.Home
	}
	if root := e.Agent.Sandbox.WorkspaceRoot; root != "" {
		opts.Writable = append(opts.Writable, root)
	}
	for _, skill := range e.Skills {
		opts.Skills = append(opts.Skills, filepath.Dir(skill.Path))
	}
	if !e.Policy.Sandboxed {
		opts.Files = e.Access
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
func (e *Environment) searchPath() string {
	searched := slices.Concat(e.Agent.Exec.PathPrepend, []string{cmp.Or(e.Config.Env.Get("PATH"), "/usr/local/bin:/usr/bin:/bin")})
	return strings.Join(searched, string(os.PathListSeparator))
}

// readOnlyCommands returns chela's own commands that need no approval: they change nothing, and show nothing that the
// run could not see anyway. The reports describe the default agent's main conversation, so other runs do not get them.
func (e *Environment) readOnlyCommands() []string {
	commands := []string{"status", "help", "--help", "--version"}
	if main, err := e.Config.Agents.Get(""); err != nil || main.ID != e.Agent.ID || e.Policy.Caller != nil {
		return commands
	}
	if e.Policy.Permits("memory_search").Allowed && e.Policy.Key.Kind == policy.Main {
		commands = append(commands, "memory search")
	}
	return append(commands, "prompt", "context", "skills list", "skills info", "hooks list", "grants list", "policy explain")
}
