// Package execenv sets up where a run's tools work, on the host or in a sandbox:
// which files they can access, under which paths, and how a command is started.
package execenv

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/people"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/folders"
	"github.com/chela-agent/chela/internal/guard/links"
	"github.com/chela-agent/chela/internal/guard/needs"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/attachments"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/skills"
)

// Params describe a run.
type Params struct {
	Config *config.Config
	Agent  config.Agent
	Policy policy.Policy
	Home   string // the user's home folder
	Self   string // the running binary

	Files  []prompt.File
	Skills []skills.Skill // the eligible ones
	Docs   string
	Code   []string // where hooks are loaded from

	// Instructions and Mask are those of [fileaccess.Rules].
	Instructions func() ([]string, error)
	Mask         func(string) string
	// Exposure is what the turn has read of outsiders' text, and JobTexts returns what the scheduled jobs say.
	Exposure *outsider.Exposure
	JobTexts func(context.Context) []string
	// Tell has the owner shown a line with the reply. It may be called from any goroutine.
	Tell func(ctx context.Context, line string)
	// Warn tells the owner something. It may be called from any goroutine.
	Warn func(...string)
	// LockFiles is [fileaccess.Rules.Lock].
	LockFiles func() (unlock func(), err error)
	// Grants is what the run may reach beyond its container, and asks for more.
	Grants *approval.Granter
	// Servers are those of the conversation's commands, where these outlive a turn. With nil, the run has its own.
	Servers *netgate.Servers
}

// An Environment is where one run's tools work.
type Environment struct {
	Params
	// Access confines the file tools, and gives paths as the model must write them.
	Access *fileaccess.Rules
	// Folders judges the paths that are granted, and Needs finds what skills, commands and jobs name.
	Folders *folders.Layout
	Needs   *needs.Finder

	containment *containment
	sandboxing  *sandboxing
	// instructionPaths is [fileaccess.InstructionFiles.Paths], looked up once and from any goroutine.
	instructionPaths func() ([]string, error)
}

// New lays out an environment. It creates nothing, so that a preview can use it.
func New(p Params) *Environment {
	e := &Environment{Params: p, Access: HostAccess(p.Config, p.Agent, p.Home)}
	e.Access.Shared, e.Access.NonOwner, e.Access.Code = p.Policy.Shared, !p.Policy.Owner, p.Code
	e.Access.Instructions, e.Access.Mask, e.Access.Lock = p.Instructions, p.Mask, p.LockFiles
	e.Access.Attachments = AttachmentsOf(p.Config, p.Policy.Audience).Path()
	e.Folders = newLayout(p, e.Access)
	e.Needs = &needs.Finder{Env: p.Config.Env, Skills: p.Skills, Folders: e.Folders, Home: p.Home, Workspace: p.Agent.Workspace}
	e.containment = newContainment(e)
	e.Access.Scratch = e.containment.scratchForFileTools
	e.instructionPaths = sync.OnceValues(e.Access.InstructionFiles().Paths)
	e.sandboxing = newSandboxing(e)
	if p.Policy.Shared { // another workspace inside this one has private files of its own
		e.Access.Closed = slices.Concat(e.Access.Closed, p.Config.Agents.Workspaces(), []string{filepath.Join(p.Config.Home, "workspace")})
	}
	for _, f := range p.Files {
		if !f.Missing && !f.Virtual {
			e.Access.Injected = append(e.Access.Injected, f.Path)
		}
	}
	if p.Docs != "" {
		e.Access.Readable = append(e.Access.Readable, p.Docs)
	}
	for _, skill := range p.Skills {
		e.Access.Readable = append(e.Access.Readable, filepath.Dir(skill.Path), skill.Path)
	}
	if p.Policy.Sandboxed {
		e.sandboxing.layOut()
	}
	return e
}

// HostAccess returns the file access rules that hold for an agent in every run.
func HostAccess(cfg *config.Config, agent config.Agent, home string) *fileaccess.Rules {
	return &fileaccess.Rules{
		Workspace: agent.Workspace,
		Home:      home,
		Anywhere:  !agent.WorkspaceOnly.Value,
		Closed: []string{
			cfg.StateDir, filepath.Join(cfg.StateDir, attachments.DirName),
			cfg.Home, filepath.Join(home, ".openclaw"), filepath.Join(cfg.Home, "agents"), agent.AgentDir,
		},
		Secrets: secretPaths(cfg, agent),

		DistrustLinks: agent.Sandbox.WorkspaceAccess.Value == "rw",
		Links:         links.Ledger{Dir: filepath.Join(cfg.StateDir, undo.DirName)},
	}
}

// secretPaths returns the files and folders that no tool may access. Most lie in closed folders, and are
// listed for the case that a workspace is one of those folders, or that a link leads into one.
func secretPaths(cfg *config.Config, agent config.Agent) []string {
	paths := cfg.Secrets.Paths()
	add := func(dir string, names ...string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	add(agent.AgentDir, "openclaw-agent.sqlite", "models.json")
	paths = append(paths, cfg.Secrets.TokenPath())
	add(cfg.StateDir, "chela.json", approval.FileName, store.FileName, store.FileName+"-wal", store.FileName+"-shm")
	add(cfg.StateDir, store.LocksName, store.BlobsName, people.PairingDir, config.SignInsDir, config.IndexDir, undo.DirName, standInsDir)
	add(cfg.StateDir, approval.ImportedName, config.BrowserDir)
	add(cfg.Home, ".env", "openclaw.json", approval.FileName, "credentials", "identity", "state")
	return paths
}

// ShownFiles returns the bootstrap files with the paths at which the tools find them.
func (e *Environment) ShownFiles() []prompt.File {
	files := slices.Clone(e.Files)
	for i, f := range files {
		if !f.Missing && !f.Virtual {
			files[i].Path = e.Access.Show(filepath.Join(e.Agent.Workspace, f.Path))
		}
	}
	return files
}

// Workdir is the working directory, as the tools see it.
func (e *Environment) Workdir() string {
	if e.Policy.Sandboxed {
		return e.Agent.Sandbox.Docker.Workdir
	}
	return e.Agent.Workspace
}

// WritesWorkspace reports whether what the tools write lands in the user's workspace.
func (e *Environment) WritesWorkspace() bool {
	return !e.Policy.Sandboxed || e.Agent.Sandbox.WorkspaceAccess.Value == "rw"
}
