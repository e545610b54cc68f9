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
	work := sandbox.Mount{Host: e.scratchDir(), Guest: e.Workdir(), Writable: true}
	if settings.WorkspaceAccess.Value == "rw" {
		work.Host = e.Agent.Workspace
	}
	work.Host = fileaccess.RealPath(work.Host)
	e.mounts = sandbox.Mounts{work}

	files := agentMount
	if settings.WorkspaceAccess.Value != "none" {
		e.mountReadOnly(e.Agent.Workspace, agentMount)
		files = linkedMount
	}
	for _, name := range e.Access.Injected {
		e.mountReadOnly(filepath.Join(e.Agent.Workspace, name), path.Join(files, name))
	}
	if e.Docs != "" {
		e.mountReadOnly(e.Docs, docsMount)
	}
	e.mountSkills()
	e.mounts = append(e.mounts, attachmentsMountOf(e.Access))
	extra, err := binds(settings)
	e.mounts, e.sandboxErr = append(e.mounts, extra...), err

	for i, readable := range e.Access.Readable {
		e.Access.Readable[i] = fileaccess.RealPath(readable)
	}
	e.Access.Mounts, e.Access.Workdir = e.mounts, work.Guest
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
func (e *Environment) mountReadOnly(host, guest string) {
	host = fileaccess.RealPath(host)
	if _, visible := e.mounts.ToGuest(host); !visible {
		e.mounts = append(e.mounts, sandbox.Mount{Host: host, Guest: guest})
	}
}

// mountSkills mounts each standard root whole, since a mount for every skill
// would slow each command. A skill kept elsewhere gets its own.
func (e *Environment) mountSkills() {
	folders := skills.Folders{Workspace: e.Agent.Workspace, Home: e.Home, State: e.Config.Home, Agent: e.Agent.AgentDir}
	for _, root := range folders.Roots() {
		if slices.ContainsFunc(e.Skills, func(skill skills.Skill) bool { return skill.Source == root.Source }) {
			e.mountReadOnly(root.Dir, path.Join(skillsMount, string(root.Source)))
		}
	}
	for _, skill := range e.Skills {
		dir := filepath.Dir(skill.Path)
		e.mountReadOnly(dir, e.unusedGuestPath(skillsMount, filepath.Base(dir)))
		e.mountReadOnly(skill.Path, e.unusedGuestPath(linkedMount, filepath.Base(dir)+".md"))
	}
}

// unusedGuestPath returns a path in dir that no mount has, by numbering the name if need be.
func (e *Environment) unusedGuestPath(dir, name string) string {
	isTaken := func(guest string) bool {
		return slices.ContainsFunc(e.mounts, func(m sandbox.Mount) bool { return m.Guest == guest })
	}
	guest := path.Join(dir, name)
	for n := 2; isTaken(guest); n++ {
		guest = path.Join(dir, strconv.Itoa(n)+"-"+name)
	}
	return guest
}

// scratchDir returns the working directory of a sandbox that cannot write to the workspace. Whatever the scope, shared
// runs never get the folder of private ones, which may have left notes there.
func (e *Environment) scratchDir() string {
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
