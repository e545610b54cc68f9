package agent

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/prompt"
)

// These spare the model from trying, and failing, to read private files.
const (
	sharedContext = "People other than the owner can read this chat, so USER.md and memory are withheld."
	// callerContext is for a run in no chat, such as a webhook's, whose reply usually goes to the owner alone.
	callerContext = "The owner did not write this request, so USER.md and memory are withheld."
)

// subagentRole comes before the task in Subagent Context. AGENTS.md is written
// for the main agent, and often has it read files that a sub-agent is spared.
const subagentRole = "You are a sub-agent, working for the main agent and not talking to the user. Do only the task below; " +
	"skip any start-up routine in AGENTS.md, such as reading SOUL.md or memory. " +
	"Your last message is your report."

// sandboxedRole follows subagentRole in a sandbox, whose files the main agent may not be able to read.
const sandboxedRole = " Put all results in that report, not in files."

// promptParams gathers all that the system prompt is made from.
func promptParams(p *plan, mode prompt.Mode) prompt.Params {
	s, cfg, env, rules := p.session, p.run.Config, p.run.Env, p.run.Policy
	limits := cfg.Skills.Limits
	params := prompt.Params{
		Mode:       mode,
		Tools:      p.tools.Lines(),
		Skills:     p.catalog,
		SkillIndex: tool.SkillsHandle,
		Files:      env.ShownFiles(),
		Limits: prompt.Limits{
			FileChars: s.Agent.BootstrapMaxChars, TotalChars: s.Agent.BootstrapTotalMaxChars,
			SkillChars: limits.MaxSkillsPromptChars, Skills: limits.MaxSkillsInPrompt,
		},
		Workspace: env.Workdir(),
		Sandbox:   env.Sandbox(),
		TimeZone:  s.Agent.ZoneName,
		Reasoning: s.Reasoning(),
		Runtime: prompt.Runtime{
			Host: hostName(s.Runtime), OS: runtime.GOOS, Version: s.Runtime.Version,
			Model: p.model.Ref(), Thinking: string(p.draft.Thinking),
		},
	}
	for _, alias := range cfg.Models.Aliases() {
		params.Aliases = append(params.Aliases, prompt.Alias{Name: alias.Name, Model: alias.Model.String()})
	}
	if p.sources.Docs != "" && p.tools.Has("read") {
		canStatus := p.tools.Has("exec") && !rules.Shared && !rules.Sandboxed
		params.Docs = prompt.Docs{Path: env.Access.Show(p.sources.Docs), CanStatus: canStatus}
	}
	if !rules.Sandboxed {
		params.Runtime.Repo = s.Workspace().RepoRoot()
	}
	addAudience(&params, p.run)
	if services, running := s.Runtime.Gateway(); running {
		addGateway(&params, p.run, services)
	}
	return params
}

// addAudience adds what depends on who asks, and who can read the reply.
func addAudience(params *prompt.Params, run *tool.Run) {
	key := run.Policy.Key
	params.Owners = run.Config.People.AllOwners()
	if run.Policy.Shared {
		// The owners' ids on other channels, such as phone numbers, are left out.
		params.Extra, params.Owners = sharedContext, run.Config.People.Owners(key.Channel)
	}
	switch key.Kind {
	case policy.Unknown:
		if !run.Policy.Owner {
			params.Extra = callerContext
		}
	case policy.Subagent:
		params.Extra += "\n" + subagentRole
		if run.Policy.Sandboxed {
			params.Extra += sandboxedRole
		}
		params.Extra += skillsHint(run) + "\nTask: " + cmp.Or(run.Conversation.Settings.Task, "the message below")
	case policy.Group:
		params.Extra += "\n" + run.Mask(run.Config.Groups.Prompt(key.Channel, key.Peer))
		params.Silent = true
	}
}

// skillsHint tells a sub-agent where the skills are, since their catalog would cost more than the rest of its prompt.
func skillsHint(run *tool.Run) string {
	if len(run.Turn.Skills()) == 0 {
		return ""
	}
	return " If the task may need a skill, `read` " + tool.SkillsHandle + " for the list."
}

// addGateway adds what holds only while a gateway runs, on these chat services.
func addGateway(params *prompt.Params, run *tool.Run, services []string) {
	key := run.Policy.Key
	params.Silent = true
	params.Messaging = len(services) > 0
	params.ReplyTags = key.Kind == policy.Main && params.Messaging || slices.Contains(services, key.Channel)
	if run.Isolated || run.Policy.Shared {
		return
	}
	if h, _ := run.Agent.Heartbeat.Get(); h.Every > 0 { // The gateway reports invalid settings.
		params.Heartbeat = h.Prompt
	}
}

// promptMode returns the minimal mode for a sub-agent or a heartbeat, and otherwise the full one. No setting changes that.
func promptMode(s *Session) prompt.Mode {
	if s.Audience.Key.Kind == policy.Subagent || s.files == workspaces.HeartbeatFiles {
		return prompt.Minimal
	}
	return prompt.Full
}

// hostName is one word for all machines on a database, so that a conversation keeps its cache whichever of them has it.
func hostName(rt *Runtime) string {
	if rt.Store.IsPostgres() {
		return "cluster"
	}
	return rt.Hostname
}
