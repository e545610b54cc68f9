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
func (s *Site) layOutSandbox() {
	settings := s.Agent.Sandbox
	work := sandbox.Mount{Host: s.scratch(), Guest: s.Workdir(), Writable: true}
	if settings.WorkspaceAccess.Value == "rw" {
		work.Host = s.Agent.Workspace
	}
	work.Host = fileaccess.RealPath(work.Host)
	s.mounts = sandbox.Mounts{work}

	files := agentMount
	if settings.WorkspaceAccess.Value != "none" {
		s.show(s.Agent.Workspace, agentMount)
		files = linkedMount
	}
	for _, name := range s.Reach.Injected {
		s.show(filepath.Join(s.Agent.Workspace, name), path.Join(files, name))
	}
	if s.Docs != "" {
		s.show(s.Docs, docsMount)
	}
	s.showSkills()
	extra, err := binds(settings)
	s.mounts, s.fault = append(s.mounts, extra...), err

	for i, readable := range s.Reach.Readable {
		s.Reach.Readable[i] = fileaccess.RealPath(readable)
	}
	s.Reach.Mounts, s.Reach.Workdir = s.mounts, work.Guest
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
func (s *Site) show(host, guest string) {
	host = fileaccess.RealPath(host)
	if _, visible := s.mounts.ToGuest(host); !visible {
		s.mounts = append(s.mounts, sandbox.Mount{Host: host, Guest: guest})
	}
}

// showSkills mounts each standard root whole, since a mount for every skill
// would slow each command. A skill kept elsewhere gets its own.
func (s *Site) showSkills() {
	for _, root := range (skills.Folders{Workspace: s.Agent.Workspace, Home: s.Home, State: s.Config.Home, Agent: s.Agent.AgentDir}).Roots() {
		if slices.ContainsFunc(s.Skills, func(skill skills.Skill) bool { return skill.Source == root.Source }) {
			s.show(root.Dir, path.Join(skillsMount, string(root.Source)))
		}
	}
	for _, skill := range s.Skills {
		dir := filepath.Dir(skill.Path)
		s.show(dir, s.freeName(skillsMount, filepath.Base(dir)))
		s.show(skill.Path, s.freeName(linkedMount, filepath.Base(dir)+".md"))
	}
}

func (s *Site) freeName(dir, name string) string {
	guest := path.Join(dir, name)
	for n := 2; slices.ContainsFunc(s.mounts, func(m sandbox.Mount) bool { return m.Guest == guest }); n++ {
		guest = path.Join(dir, strconv.Itoa(n)+"-"+name)
	}
	return guest
}

// scratch is the working directory of a sandbox that cannot write to the
// workspace. Whatever the scope, shared runs never get that of private ones,
// which may have left notes there.
func (s *Site) scratch() string {
	name := "shared"
	switch s.Agent.Sandbox.Scope.Value {
	case "agent":
		name = "agent-" + s.Agent.ID
	case "session":
		name = fmt.Sprintf("session-%.8x", sha256.Sum256([]byte(s.Policy.Key.String())))
	}
	audience := "private"
	if s.Policy.Shared {
		audience = "public"
	}
	return filepath.Join(s.Agent.Sandbox.WorkspaceRoot, audience, name)
}

// Prepare creates what the tools need before they run.
func (s *Site) Prepare() error {
	if s.Reach.DistrustLinks {
		sandbox.RemoveStalePlaceholders(s.Agent.Workspace)
	}
	if s.mounts == nil {
		return nil
	}
	return os.MkdirAll(s.mounts[0].Host, 0o700)
}

// Sandbox returns what the prompt says of the sandbox, or nil on the host.
func (s *Site) Sandbox() *prompt.Sandbox {
	if s.mounts == nil {
		return nil
	}
	mount, _ := s.mounts.ToGuest(fileaccess.RealPath(s.Agent.Workspace))
	settings := s.Agent.Sandbox
	return &prompt.Sandbox{
		Workdir: s.Workdir(), Access: settings.WorkspaceAccess.Value, Mount: mount, Elevated: s.Policy.Elevates,
		Offline: settings.Backend.Value != string(sandbox.Docker) || settings.Docker.Network == "none",
	}
}

// sandboxed returns a command in the sandbox. It gets none of the host's environment.
func (s *Site) sandboxed(c Command) (process.Spec, error) {
	spec, err := emptySandbox(s.Agent.Sandbox)
	if err != nil {
		return process.Spec{}, err
	} else if s.fault != nil {
		return process.Spec{}, &sandbox.Error{Cause: s.fault}
	}
	spec.Mounts, spec.Workdir, spec.Env = s.mounts, s.Reach.GuestPath(c.Dir), append(spec.Env, c.Env...)
	spec.Hide, spec.Protect = s.hidden(), s.Reach.CodePaths()
	if s.Policy.Shared && s.writesHost() {
		return s.sharedCommand(spec, c.Text)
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
func (s *Site) hidden() []string {
	own := fileaccess.RealPath(s.Agent.Workspace)
	paths := slices.DeleteFunc(slices.Clone(s.Reach.Closed), func(dir string) bool { return fileaccess.RealPath(dir) == own })
	paths = append(paths, s.Reach.Secrets...)
	for _, path := range s.Config.SecretPaths() {
		if filepath.Ext(path) != "" {
			backups, _ := filepath.Glob(path + ".*") // a path that is no pattern has none
			paths = append(paths, backups...)
		}
	}
	if s.Policy.Shared {
		for _, name := range append([]string{".git"}, s.Reach.Private().Names()...) {
			paths = append(paths, filepath.Join(s.Agent.Workspace, name))
		}
		paths = append(paths, s.privatePaths()...)
	}
	return paths
}
