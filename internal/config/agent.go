package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/chela-agent/chela/prompt"
)

// Agent is one agent's settings: its entry over agents.defaults over chela's
// defaults. Paths are absolute.
type Agent struct {
	ID        string
	Name      string // "" if it has none
	Workspace string
	AgentDir  string // holds its auth profiles
	RepoRoot  string // "" if it is to be detected

	SkipBootstrap          bool
	BootstrapMaxChars      int
	BootstrapTotalMaxChars int

	Zone       *time.Location
	ZoneName   string // IANA, or "" if the host's zone cannot be named
	TimeFormat string // auto, 12 or 24

	Model     ModelRef
	Fallbacks []ModelRef
	// Thinking is off, minimal, low, medium, high, xhigh, max, adaptive, or "".
	Thinking      string
	Timeout       time.Duration
	ContextTokens int // a cap on the model's window, or zero
	Compaction    Compaction
	// MaxSteps bounds the model calls that answer one message.
	MaxSteps int
	// LoopDetection says that a turn whose calls bring nothing new is stopped.
	LoopDetection bool

	Skills []string // the skills allowed: nil means all, and empty none
	// Tools is the entry's tools, and SandboxTools its tools.sandbox.tools.
	Tools, SandboxTools ToolPolicy

	Exec     Exec
	Sandbox  Sandbox
	Elevated Elevated
	// WorkspaceOnly is tools.fs.workspaceOnly, which is true unless set.
	WorkspaceOnly Setting[bool]
	bySender      senderRules
	params        ownParams // see [Models.Params]

	Heartbeat Part[Heartbeat]
	Subagents Part[Subagents]
	Memory    Memory
	GroupChat Part[GroupChat]
	// BootstrapFiles are the files to inject, or nil for the usual ones.
	BootstrapFiles Part[[]string]

	// Warnings are the faults in the config and .env that were worked round.
	Warnings []string
}

// Compaction says when and how a long conversation is summarised.
type Compaction struct {
	// ReserveTokens is the room to keep free. It may exceed a small window.
	ReserveTokens int
	// Fold replaces old turns by a summary whenever that pays, and not only when the window is full.
	Fold bool
	// MemoryFlush gives the model a silent turn to save notes first, with
	// FlushPrompt if that is not "".
	MemoryFlush bool
	FlushPrompt string
}

const (
	defaultTimeoutSeconds = 600
	defaultMaxSteps       = 50
	defaultReserveTokens  = 20_000
)

func (r *resolver) agent(s *agentSettings, global *document) Agent {
	a := Agent{
		ID:                     s.ID,
		Name:                   r.text(s.Name.Or(s.IdentityName)),
		AgentDir:               r.agentDir(s),
		RepoRoot:               r.path(s.RepoRoot),
		SkipBootstrap:          s.SkipBootstrap,
		BootstrapMaxChars:      cmp.Or(s.BootstrapMaxChars, prompt.DefaultFileChars),
		BootstrapTotalMaxChars: cmp.Or(s.BootstrapTotalMaxChars, prompt.DefaultTotalChars),
		TimeFormat:             cmp.Or(r.text(s.TimeFormat), "auto"),
		Model:                  r.model(s.Model.Primary),
		Thinking:               r.text(s.Thinking),
		Timeout:                time.Duration(cmp.Or(s.TimeoutSeconds, defaultTimeoutSeconds)) * time.Second,
		MaxSteps:               cmp.Or(s.MaxSteps, defaultMaxSteps),
		ContextTokens:          s.ContextTokens,
		Compaction:             r.compaction(&s.sharedSettings),
		Warnings:               slices.Clone(r.source.Warnings),
		Heartbeat:              s.heartbeat,
		Subagents:              s.subagents,
		Memory:                 s.Memory,
		GroupChat:              s.GroupChat,
		BootstrapFiles:         s.BootstrapFiles,
		params:                 s.ownParams,
	}
	if a.Thinking == "ultra" { // This is above any level that chela sends.
		a.Thinking = "max"
	}
	for _, fallback := range s.Model.Fallbacks {
		if fallback.IsSet() {
			a.Fallbacks = append(a.Fallbacks, r.model(fallback))
		}
	}
	if s.Skills != nil {
		a.Skills = make([]string, len(s.Skills))
		for i, skill := range s.Skills {
			a.Skills[i] = r.text(skill)
		}
	}
	r.setZone(&a, s.Zone)
	a.Heartbeat.Value.Hours.setDefaultZone(a.Zone)
	r.setLimits(&a, s, global)
	return a
}

func (r *resolver) agentDir(s *agentSettings) string {
	return cmp.Or(r.path(s.AgentDir), filepath.Join(r.source.Home, "agents", s.ID, "agent"))
}

// setLimits fills in what the agent's tools may do.
func (r *resolver) setLimits(a *Agent, s *agentSettings, global *document) {
	a.Tools, a.SandboxTools, a.bySender = s.Tools, s.SandboxTools, s.BySender
	r.err = cmp.Or(r.err, s.Tools.err, s.SandboxTools.err, global.Tools.err, global.SandboxTools.err, global.SubagentTools.err)
	a.Exec = r.exec(s.Exec, global.Exec)
	a.Sandbox = r.sandbox(s.Sandbox, global.Agents.Defaults.Sandbox)
	a.Elevated = Elevated{global: global.Elevated, own: s.Elevated}
	a.WorkspaceOnly = s.WorkspaceOnly.Or(global.WorkspaceOnly).Or(Setting[bool]{Value: true})
	a.LoopDetection = s.LoopDetection.Or(global.LoopDetection).Or(Setting[bool]{Value: true}).Value
}

func (r *resolver) compaction(s *sharedSettings) Compaction {
	reserve := s.ReserveTokens
	if s.ReserveTokensFloor != nil {
		reserve = max(reserve, *s.ReserveTokensFloor)
	}
	return Compaction{
		ReserveTokens: cmp.Or(reserve, defaultReserveTokens),
		Fold:          s.Fold == nil || *s.Fold,
		MemoryFlush:   s.MemoryFlush == nil || *s.MemoryFlush,
		FlushPrompt:   r.text(s.FlushPrompt),
	}
}

func (r *resolver) setZone(a *Agent, t Text) {
	name := r.text(t)
	if zone := r.zones.named(name); zone != nil {
		a.Zone, a.ZoneName = zone, name
		return
	}
	a.Zone, a.ZoneName = r.zones.host(r.source.Env.Get("TZ"))
	if name != "" {
		warning := t.Place().Errorf("expected an IANA zone such as Europe/Berlin, found %q; using the host's zone", name)
		a.Warnings = append(a.Warnings, warning.Error())
	}
}
