package execenv

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/sandbox"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/skills"
)

// Where things appear in a sandbox, other than its working directory.
const (
	agentMount  = "/agent"
	docsMount   = "/docs"
	skillsMount = "/skills"
	linkedMount = "/linked"
)

// layOutSandbox mounts all that the prompt will name, for commands and file tools alike.
func (e *Environment) layOutSandbox() {
	settings := e.Agent.Sandbox
	work := sandbox.Mount{Host: e.scratch(), Guest: e.Workdir(), Writable: true}
	if settings.WorkspaceAccess.Value == "rw" {
		work.Host = e.Agent.Workspace
	}
	work.Host = fileaccess.RealPath(work.Host)
	e.mounts = sandbox.Mounts{work}

	files := agentMount
	if settings.WorkspaceAccess.Value != "none" {
		e.show(e.Agent.Workspace, agentMount)
		files = linkedMount
	}
	for _, name := range e.Access.Injected {
		e.show(filepath.Join(e.Agent.Workspace, name), path.Join(files, name))
	}
	if e.Docs != "" {
		e.show(e.Docs, docsMount)
	}
	e.showSkills()
	extra, err := binds(settings)
	e.mounts, e.fault = append(e.mounts, extra...), err

	for i, readable := range e.Access.Readable {
		e.Access.Readable[i] = fileaccess.RealPath(readable)
	}
	e.Access.Mounts, e.Access.Workdir = e.mounts, work.Guest
}

// binds returns the mounts that the config adds, and the faults of any that it cannot.
func binds(settings config.Sandbox) (mounts sandbox.Mounts, faults error) {
	for _, bind := range settings.Docker.Binds {
		mount, err := sandbox.ParseBind(bind)
		if faults = errors.Join(faults, err); err == nil {
			mount.Host = fileaccess.RealPath(mount.Host)
			mounts = append(mounts, mount)
		}
	}
	return mounts, faults
}

// show mounts a file or folder read-only at guest, unless it is in view already.
func (e *Environment) show(host, guest string) {
	host = fileaccess.RealPath(host)
	if _, visible := e.mounts.ToGuest(host); !visible {
		e.mounts = append(e.mounts, sandbox.Mount{Host: host, Guest: guest})
	}
}

// showSkills mounts each standard root whole, since a mount for every skill
// would slow each command. A skill kept elsewhere gets its own.
func (e *Environment) showSkills() {
	for _, root := range (skills.Folders{Workspace: e.Agent.Workspace, Home: e.Home, State: e.Config.Home, Agent: e.Agent.AgentDir}).Roots() {
		if slices.ContainsFunc(e.Skills, func(skill skills.Skill) bool { return skill.Source == root.Source }) {
			e.show(root.Dir, path.Join(skillsMount, string(root.Source)))
		}
	}
	for _, skill := range e.Skills {
		dir := filepath.Dir(skill.Path)
		e.show(dir, e.freeName(skillsMount, filepath.Base(dir)))
		e.show(skill.Path, e.freeName(linkedMount, filepath.Base(dir)+".md"))
	}
}

func (e *Environment) freeName(dir, name string) string {
	guest := path.Join(dir, name)
	for n := 2; slices.ContainsFunc(e.mounts, func(m sandbox.Mount) bool { return m.Guest == guest }); n++ {
		guest = path.Join(dir, strconv.Itoa(n)+"-"+name)
	}
	return guest
}

// scratch is the working directory of a sandbox that cannot write to the
// workspace. Whatever the scope, shared runs never get that of private ones,
// which may have left notes there.
func (e *Environment) scratch() string {
	name := "shared"
	switch e.Agent.Sandbox.Scope.Value {
	case "agent":
		name = "agent-" + e.Agent.ID
	case "session":
		name = fmt.Sprintf("session-%.8x", sha256.Sum256([]byte(e.Policy.Key.String())))
	}
	audience := "private"
	if e.Policy.Shared {
		audience = "public"
	}
	return filepath.Join(e.Agent.Sandbox.WorkspaceRoot, audience, name)
}

// Prepare creates what the tools need before they run.
func (e *Environment) Prepare() error {
	if e.Access.DistrustLinks {
		sandbox.RemoveStalePlaceholders(e.Agent.Workspace)
	}
	if e.mounts == nil {
		return nil
	}
	return os.MkdirAll(e.mounts[0].Host, 0o700)
}

// Sandbox returns what the prompt says of the sandbox, or nil on the host.
func (e *Environment) Sandbox() *prompt.Sandbox {
	if e.mounts == nil {
		return nil
	}
	mount, _ := e.mounts.ToGuest(fileaccess.RealPath(e.Agent.Workspace))
	settings := e.Agent.Sandbox
	return &prompt.Sandbox{
		Workdir: e.Workdir(), Access: settings.WorkspaceAccess.Value, Mount: mount, Elevated: e.Policy.Elevates,
		Offline: settings.Backend.Value != string(sandbox.Docker) || settings.Docker.Network == "none",
	}
}

// sandboxed returns a command in the sandbox. It gets none of the host's environment.
func (e *Environment) sandboxed(c Command) (process.Spec, error) {
	spec, err := emptySandbox(e.Agent.Sandbox)
	if err != nil {
		return process.Spec{}, err
	} else if e.fault != nil {
		return process.Spec{}, &sandbox.Error{Cause: e.fault}
	}
	spec.Mounts, spec.Workdir, spec.Env = e.mounts, e.Access.GuestPath(c.Dir), append(spec.Env, c.Env...)
	spec.Hide, spec.Protect = e.hidden(), e.Access.CodePaths()
	if e.Policy.Shared && e.writesHost() {
		return e.sharedCommand(spec, c.Text)
	}
	return spec.Command(c.Text)
}

func emptySandbox(settings config.Sandbox) (sandbox.Spec, error) {
	docker := settings.Docker
	spec := sandbox.Spec{
		Backend: sandbox.Backend(settings.Backend.Value),
		Docker: sandbox.DockerOptions{
			Image: docker.Image, Network: docker.Network, WritableRoot: !docker.ReadOnlyRoot, SetupCommand: docker.SetupCommand,
			User: docker.User, Memory: docker.Memory, CPUs: docker.CPUs, PidsLimit: docker.PidsLimit,
		},
	}
	for name, text := range docker.Env {
		value, err := text.Value()
		if err != nil {
			return spec, err
		}
		spec.Env = append(spec.Env, name+"="+value)
	}
	slices.Sort(spec.Env)
	return spec, nil
}

// TrySandbox runs a command that does nothing in a sandbox with these settings. It
// mounts only their binds, so it leaves no folder behind.
func TrySandbox(ctx context.Context, settings config.Sandbox) error {
	const patience = 15 * time.Second
	spec, err := emptySandbox(settings)
	if err != nil {
		return err
	}
	if spec.Mounts, err = binds(settings); err != nil {
		return &sandbox.Error{Cause: err}
	}
	command, err := spec.Command(":")
	if err != nil {
		return err
	}
	command.Timeout = patience
	var jobs process.Table
	defer jobs.Close()
	job, err := jobs.Start(command)
	if err != nil {
		return err
	}
	if status := job.Wait(ctx, 0); !status.OK() {
		return cmp.Or[error](status.Err, &sandbox.Error{Cause: errors.New(status.String())})
	}
	return nil
}

// hidden lists what the file tools refuse, in case a mount holds it.
func (e *Environment) hidden() []string {
	own := fileaccess.RealPath(e.Agent.Workspace)
	paths := slices.DeleteFunc(slices.Clone(e.Access.Closed), func(dir string) bool { return fileaccess.RealPath(dir) == own })
	paths = append(paths, e.Access.Secrets...)
	for _, path := range e.Config.SecretPaths() {
		if filepath.Ext(path) != "" {
			backups, _ := filepath.Glob(path + ".*") // a path that is no pattern has none
			paths = append(paths, backups...)
		}
	}
	if e.Policy.Shared {
		for _, name := range append([]string{".git"}, e.Access.Private().Names()...) {
			paths = append(paths, filepath.Join(e.Agent.Workspace, name))
		}
		paths = append(paths, e.privatePaths()...)
	}
	return paths
}
