package agent

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/skills"
	"github.com/chela-agent/chela/window"
)

// A plan is all that follows from the sources and the choice of a model. A turn
// and a preview make theirs with the same code, so what is shown is what is sent.
type plan struct {
	model   model
	policy  policy.Policy
	site    *execenv.Site
	skills  []skills.Skill // unusable ones too
	catalog []prompt.Skill
	box     *tool.Box
	draft   window.Draft
	faults  []string // in the settings of tools
}

func (s *Session) plan(src Sources, m model, thinking llm.Thinking, mode prompt.Mode, t *turn) *plan {
	p := &plan{model: m, skills: src.Skills, policy: policy.New(s.Config, s.Agent, s.Audience, m.ref)}
	p.policy.Elevate(s.Elevated(), t.message.Tag == "")
	eligible := usable(src.Skills, t.message.Skill)
	p.site = execenv.New(execenv.Params{
		Config: s.Config, Agent: s.Agent, Policy: p.policy, Home: s.Home, Self: s.Self,
		Files: src.Files, Skills: eligible, Docs: src.docs, Code: src.hooks.Code,
		Instructions: src.instructions, Mask: s.Mask, Warn: t.warn, LockFiles: sweeper(s).LockForWrite,
	})
	if setting := p.site.ClosedBy(); setting != "" {
		p.policy.Withhold("exec", setting)
	}
	if s.Apart() { // it is for what a user asks, and none is there
		p.policy.Withhold("gateway", "the rule for heartbeats and isolated jobs")
	}
	p.box = tool.NewBox(p.policy, s.tools(p, t)...)
	if p.box.Has("read") {
		p.catalog = append(skills.Catalog(eligible), s.heldBack(src.Skills)...)
		for i := range p.catalog {
			p.catalog[i].Location = p.site.Reach.Show(p.catalog[i].Location)
		}
	}
	p.draft = window.Draft{
		Model:     m.Model,
		Retention: window.Retention(m.params.CacheRetention),
		Thinking:  s.thinking(m, thinking),
		Budget:    window.Budget{Window: m.ContextWindow, Reserve: s.Agent.Compaction.ReserveTokens},
		Tools:     p.box.Definitions(),
	}
	p.draft = p.draft.Build(s.promptParams(src, p, mode))
	return p
}

// sharedContext spares the model from trying, and failing, to read private files.
const sharedContext = "People other than the owner can read this chat, so USER.md and memory are withheld."

func (s *Session) promptParams(src Sources, p *plan, mode prompt.Mode) prompt.Params {
	key, limits := s.Audience.Key, s.Config.Skills.Limits
	params := prompt.Params{
		Mode:       mode,
		Tools:      p.box.Lines(),
		Skills:     p.catalog,
		SkillIndex: skillsHandle,
		Files:      p.site.ShownFiles(),
		Limits: prompt.Limits{
			FileChars: s.Agent.BootstrapMaxChars, TotalChars: s.Agent.BootstrapTotalMaxChars,
			SkillChars: limits.MaxSkillsPromptChars, Skills: limits.MaxSkillsInPrompt,
		},
		Workspace: p.site.Workdir(),
		Sandbox:   p.site.Sandbox(),
		Owners:    s.Config.AllOwners(),
		TimeZone:  s.Agent.ZoneName,
		Reasoning: s.Reasoning(),
		Heartbeat: s.heartbeatPrompt(),
		Runtime: prompt.Runtime{
			Host: s.host(), OS: runtime.GOOS, Version: s.Version,
			Model: p.model.Ref(), Thinking: string(p.draft.Thinking),
		},
	}
	for _, alias := range s.Config.Aliases() {
		params.Aliases = append(params.Aliases, prompt.Alias{Name: alias.Name, Model: alias.Model.String()})
	}
	if src.docs != "" && p.box.Has("read") {
		params.Docs = prompt.Docs{Path: p.site.Reach.Show(src.docs), CanStatus: p.box.Has("exec") && !p.policy.Shared && !p.policy.Sandboxed}
	}
	if !p.policy.Sandboxed {
		params.Runtime.Repo = s.repoRoot()
	}
	if s.Audience.Shared {
		params.Extra, params.Owners = sharedContext, s.Config.Owners(key.Channel) // not their ids elsewhere, such as phone numbers
	}
	if s.Serving != nil {
		services := s.Serving.Services()
		params.Messaging = len(services) > 0
		params.ReplyTags = key.Kind == policy.Main && params.Messaging || slices.Contains(services, key.Channel)
	}
	params.Silent = key.Kind == policy.Group || s.Serving != nil
	if key.Kind == policy.Subagent {
		params.Extra += "\n" + subagentRole + "\nTask: " + cmp.Or(s.Conversation.Settings.Task, "the message below")
	}
	if key.Kind == policy.Group {
		params.Extra += "\n" + s.Mask(s.Config.GroupPrompt(key.Channel, key.Peer))
	}
	return params
}

// mode is the runtime's choice, and no setting.
func (s *Session) mode() prompt.Mode {
	if s.Audience.Key.Kind == policy.Subagent || s.apart.beat {
		return prompt.Minimal
	}
	return prompt.Full
}

// warnings tells the owner what the model does not get.
func (p *plan) warnings() (warnings []string) {
	built := p.draft.Prompt
	for _, f := range built.Files {
		if f.Cut != nil {
			warnings = append(warnings, describeCut(f))
		}
	}
	if built.Catalog.Omitted > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d skills do not fit in the prompt, so the model must look them up; `chela skills list` names them",
			built.Catalog.Omitted, len(p.catalog)))
	}
	warnings = append(warnings, p.policy.Typos(p.box.Known())...)
	if p.policy.Unenforced != "" {
		warnings = append(warnings, "exec is off: "+p.policy.Unenforced)
	}
	return append(warnings, p.faults...)
}

// fileFaults returns [Reply.FileFaults].
func (p *plan) fileFaults(src Sources) map[string]string {
	faults := map[string]string{}
	for _, f := range p.draft.Prompt.Files {
		faults[f.Name] = describeCut(f)
	}
	for _, problem := range src.problems {
		name := problem.Path
		if i := slices.IndexFunc(src.Files, func(f prompt.File) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
			name = src.Files[i].Name
		}
		faults[name] = problem.String()
	}
	return faults
}

// describeCut returns "" for a file that is whole.
func describeCut(f prompt.InjectedFile) string {
	if f.Cut == nil {
		return ""
	}
	headings := ""
	if len(f.Cut.Headings) > 0 {
		headings = " (" + strings.Join(f.Cut.Headings, "; ") + strings.Repeat("; …", min(f.Cut.MoreHeadings, 1)) + ")"
	}
	return fmt.Sprintf("%s: truncated by %s from %d to %d characters; lines %d-%d are left out%s",
		f.Name, f.Cut.Cap, f.RawChars, f.Chars, f.Cut.FirstLine, f.Cut.LastLine, headings)
}

// host is one word for all machines on a database, so that a conversation keeps its cache whichever of them has it.
func (s *Session) host() string {
	if s.Store.IsShared() {
		return "cluster"
	}
	return s.Hostname
}
