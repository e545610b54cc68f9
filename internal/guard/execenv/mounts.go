package execenv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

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

// sandboxing is the sandbox that the config asks for, as [containment] is the container that a run has by default.
type sandboxing struct {
	env    *Environment
	mounts sandbox.Mounts // nil on the host
	err    error          // why the sandbox cannot start
	// privatePaths are what a shared run's sandbox must not show. Finding them reads the mounts, so it is done once.
	privatePaths func() []string
}

func newSandboxing(e *Environment) *sandboxing {
	s := &sandboxing{env: e}
	s.privatePaths = sync.OnceValue(s.findPrivate)
	return s
}

// layOut mounts all that the prompt will name, for commands and file tools alike.
func (s *sandboxing) layOut() {
	settings := s.env.Agent.Sandbox
	work := sandbox.Mount{Host: s.scratchDir(), Guest: s.env.Workdir(), Writable: true}
	if settings.WorkspaceAccess.Value == "rw" {
		work.Host = s.env.Agent.Workspace
	}
	work.Host = fileaccess.RealPath(work.Host)
	s.mounts = sandbox.Mounts{work}

	files := agentMount
	if settings.WorkspaceAccess.Value != "none" {
		s.mountReadOnly(s.env.Agent.Workspace, agentMount)
		files = linkedMount
	}
	for _, name := range s.env.Access.Injected {
		s.mountReadOnly(filepath.Join(s.env.Agent.Workspace, name), path.Join(files, name))
	}
	if s.env.Docs != "" {
		s.mountReadOnly(s.env.Docs, docsMount)
	}
	s.mountSkills()
	s.mounts = append(s.mounts, attachmentsMountOf(s.env.Access))
	extra, err := binds(settings)
	s.mounts, s.err = append(s.mounts, extra...), err

	for i, readable := range s.env.Access.Readable {
		s.env.Access.Readable[i] = fileaccess.RealPath(readable)
	}
	s.env.Access.Mounts, s.env.Access.Workdir = s.mounts, work.Guest
}

// binds returns the mounts that docker.binds adds, and an error for each entry that is malformed.
func binds(settings config.Sandbox) (mounts sandbox.Mounts, errs error) {
	for _, bind := range settings.Docker.Binds {
		mount, err := sandbox.ParseBind(bind)
		if err != nil {
			errs = errors.Join(errs, err)
			continue
		}
		mount.Host = fileaccess.RealPath(mount.Host)
		mounts = append(mounts, mount)
	}
	return mounts, errs
}

// mountReadOnly mounts a file or folder read-only at guest, unless it is in view already.
func (s *sandboxing) mountReadOnly(host, guest string) {
	host = fileaccess.RealPath(host)
	if _, visible := s.mounts.ToGuest(host); !visible {
		s.mounts = append(s.mounts, sandbox.Mount{Host: host, Guest: guest})
	}
}

// mountSkills mounts each standard root whole, since a mount for every skill
// would slow each command. A skill kept elsewhere gets its own.
func (s *sandboxing) mountSkills() {
	folders := skills.Folders{Workspace: s.env.Agent.Workspace, Home: s.env.Home, State: s.env.Config.Home, Agent: s.env.Agent.AgentDir}
	for _, root := range folders.Roots() {
		if slices.ContainsFunc(s.env.Skills, func(skill skills.Skill) bool { return skill.Source == root.Source }) {
			s.mountReadOnly(root.Dir, path.Join(skillsMount, string(root.Source)))
		}
	}
	for _, skill := range s.env.Skills {
		dir := filepath.Dir(skill.Path)
		s.mountReadOnly(dir, s.unusedGuestPath(skillsMount, filepath.Base(dir)))
		s.mountReadOnly(skill.Path, s.unusedGuestPath(linkedMount, filepath.Base(dir)+".md"))
	}
}

// unusedGuestPath returns a path in dir that no mount has, by numbering the name if need be.
func (s *sandboxing) unusedGuestPath(dir, name string) string {
	isTaken := func(guest string) bool {
		return slices.ContainsFunc(s.mounts, func(m sandbox.Mount) bool { return m.Guest == guest })
	}
	guest := path.Join(dir, name)
	for n := 2; isTaken(guest); n++ {
		guest = path.Join(dir, strconv.Itoa(n)+"-"+name)
	}
	return guest
}

// scratchDir returns the working directory of a sandbox that cannot write to the workspace. Whatever the scope, shared
// runs never get the folder of private ones, which may have left notes there.
func (s *sandboxing) scratchDir() string {
	name := "shared"
	switch s.env.Agent.Sandbox.Scope.Value {
	case "agent":
		name = "agent-" + s.env.Agent.ID
	case "session":
		name = fmt.Sprintf("session-%.8x", sha256.Sum256([]byte(s.env.Policy.Key.String())))
	}
	audience := "private"
	if s.env.Policy.Shared {
		audience = "public"
	}
	return filepath.Join(s.env.Agent.Sandbox.WorkspaceRoot, audience, name)
}

// Prepare creates what the tools need before they run.
func (e *Environment) Prepare() error {
	if e.Access.DistrustLinks {
		sandbox.RemoveStalePlaceholders(e.Agent.Workspace)
	}
	if e.sandboxing.mounts == nil {
		return nil
	}
	return os.MkdirAll(e.sandboxing.mounts[0].Host, 0o700)
}

// Sandbox returns what the prompt says of the sandbox, or nil on the host.
func (e *Environment) Sandbox() *prompt.Sandbox {
	if e.sandboxing.mounts == nil {
		return nil
	}
	mount, _ := e.sandboxing.mounts.ToGuest(fileaccess.RealPath(e.Agent.Workspace))
	settings := e.Agent.Sandbox
	return &prompt.Sandbox{
		Workdir: e.Workdir(), Access: settings.WorkspaceAccess.Value, Mount: mount, Elevated: e.Policy.Elevates,
		Offline: settings.Backend.Value != string(sandbox.Docker) || settings.Docker.Network == "none",
	}
}
