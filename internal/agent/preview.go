package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// A Preview is the next request, short of the user's message.
type Preview struct {
	Sources
	Policy   policy.Policy
	Site     *execenv.Site
	Tools    []prompt.Tool // those offered
	AllTools []string
	// Draft is the head as the files stand now.
	Draft window.Draft
	// Sections are those of Request.System, which is older than Draft's while
	// the cache is warm; Notices then carry the difference.
	Sections []prompt.Section
	Notices  []string
	Request  llm.Request
	// Cause says why the request will miss the cache, if it will.
	Cause string
	// Diff is how its head differs from the last request's.
	Diff string
}

// Status returns the card of the session_status tool, for the request that a preview shows.
func (s *Session) Status(p Preview) tool.Status {
	card := s.status(&plan{model: model{Model: p.Draft.Model}, draft: p.Draft})
	card.ContextUsed = contextUsed(&s.Conversation.Window, p.Draft.Model, p.Request)
	return card
}

// Preview shows what a turn would send now, and changes nothing. A mode other
// than "" shows what a new run in that mode would get. Unsaved texts stand in
// for the files of their names, unless a hook has the last word on those.
func (s *Session) Preview(ctx context.Context, mode prompt.Mode, unsaved ...prompt.File) (Preview, error) {
	refs, err := s.Models("")
	if err != nil {
		return Preview{}, err
	}
	viewed, w := *s, s.Conversation.Window
	if mode != "" && mode != s.mode() {
		w = window.Window{}
	}
	if mode == prompt.Minimal {
		viewed.Audience.Key.Kind = policy.Subagent
	}

	src, err := viewed.Sources(ctx)
	if err != nil {
		return Preview{}, err
	}
	src.suppose(unsaved)
	p := viewed.plan(src, s.describe(refs[0]), "", cmp.Or(mode, s.mode()), new(turn))
	src.Warnings = append(src.Warnings, p.warnings()...)
	for _, err := range []error{p.model.unsupported, p.draft.Check(llm.Message{})} {
		if err != nil {
			src.warnf("%v", err)
		}
	}

	pending := w.Refresh(p.draft, s.now())
	preview := Preview{
		Sources: src, Policy: p.policy, Site: p.site, Tools: p.box.Lines(), AllTools: p.box.Known(), Draft: p.draft,
		Sections: w.Head.Sections, Notices: w.Notices(), Request: w.Request(), Cause: w.State.Cause, Diff: w.State.Diff,
	}
	if pending != "" {
		preview.Notices = append(preview.Notices, pending)
		preview.Request.Messages = slices.Concat(preview.Request.Messages, []llm.Message{{Role: llm.User, Text: prompt.Tag("notice", pending)}})
	}
	return preview, nil
}
