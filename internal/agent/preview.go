package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// A Preview is the next request, short of the user's message.
type Preview struct {
	workspaces.Sources
	Policy   policy.Policy
	Env      *execenv.Environment
	Tools    []prompt.Tool // those offered
	AllTools []string
	// Draft is the system prompt and the tools, as the files stand now.
	Draft window.Draft
	// Sections are those of Request.System, which is older than Draft's while
	// the cache is warm; Notices then carry the difference.
	Sections []prompt.Section
	Notices  []string
	Request  llm.Request
	// Cause says why the request will miss the cache, if it will.
	Cause string
	// Diff is how its system prompt and tools differ from the last request's.
	Diff string
	// Window is the conversation as the request has it, with any turns folded that the next message would fold.
	Window *window.Window
	// Outsiders are the sources of the outsiders' text in the request, the latest first.
	Outsiders []string
	// Status is the card of the session_status tool, for this request.
	Status tool.Status
}

// Preview shows what a turn would send now, and changes nothing. A mode other
// than "" shows what a new run in that mode would get. Unsaved texts stand in
// for the files of their names, unless a hook has the last word on those.
func (s *Session) Preview(ctx context.Context, mode prompt.Mode, unsaved ...prompt.File) (Preview, error) {
	viewed, w := *s, s.Conversation.Window
	if mode != "" && mode != promptMode(s) {
		w = window.Window{}
	}
	if mode == prompt.Minimal {
		viewed.Audience.Key.Kind = policy.Subagent
	}
	p, err := dryPlan(ctx, &viewed, cmp.Or(mode, promptMode(s)), unsaved)
	if err != nil {
		return Preview{}, err
	}
	src := p.sources
	src.Warnings = append(src.Warnings, p.warnings()...)
	for _, err := range []error{p.model.Unsupported, p.draft.Check(llm.Message{})} {
		if err != nil {
			src.Warnings = append(src.Warnings, err.Error())
		}
	}

	pending := w.Refresh(p.draft, s.now())
	preview := Preview{
		Sources: src, Policy: p.run.Policy, Env: p.run.Env, Tools: p.tools.Lines(), AllTools: p.tools.Known(), Draft: p.draft,
		Sections: w.Head.Sections, Notices: w.View().Notices(), Request: w.Request(), Cause: w.State.Cause, Diff: w.State.Diff,
		Window: &w,
	}
	if pending != "" {
		preview.Notices = append(preview.Notices, pending)
		notice := llm.Message{Role: llm.User, Text: prompt.Tag("notice", pending)}
		preview.Request.Messages = slices.Concat(preview.Request.Messages, []llm.Message{notice})
	}
	preview.Outsiders = p.run.TranscriptOf(&w).Sources()
	preview.Status = statusCard(s, p.draft, preview.Request)
	return preview, nil
}

// ToolRun returns what the tools of the conversation's next turn would have, for a command that does a tool's work.
func (s *Session) ToolRun(ctx context.Context) (*tool.Run, error) {
	p, err := dryPlan(ctx, s, promptMode(s), nil)
	if err != nil {
		return nil, err
	}
	return p.run, nil
}

// dryPlan plans a turn that will not take place.
func dryPlan(ctx context.Context, s *Session, mode prompt.Mode, unsaved []prompt.File) (*plan, error) {
	m, err := s.nextModel("")
	if err != nil {
		return nil, err
	}
	src, err := s.Workspace().Load(ctx, s.reader())
	if err != nil {
		return nil, err
	}
	src.Suppose(unsaved)
	in := planInput{mode: mode, state: new(tool.State), sessions: new(sessionTools), warn: func(...string) {}}
	return newPlan(s, src, m, in), nil
}
