package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/approval"
	"github.com/chela-agent/chela/internal/process"
	"github.com/chela-agent/chela/internal/reach"
	"github.com/chela-agent/chela/internal/site"
	"github.com/chela-agent/chela/internal/tools"
	"github.com/chela-agent/chela/internal/window"
)

// skillsHandle is where the model finds the skills that its catalog had no room for.
const skillsHandle = tools.HandlePrefix + "skills"

// tools returns every tool that there is; the policy then narrows them.
func (s *Session) tools(p *plan, t *turn) []tools.Tool {
	shell := tools.Shell{Jobs: &t.jobs, Timeout: s.Agent.Exec.Timeout, Elevates: p.policy.Elevates}
	if p.policy.Offers("process").Allowed {
		shell.Yield = s.Agent.Exec.Background
	}
	shell.Launch = func(ctx context.Context, c site.Command) (process.Spec, error) {
		return p.site.Launch(ctx, c, site.Gate{Ask: s.Asker, Allowed: func(o approval.Outcome) error { return t.recordApproval(ctx, o) }})
	}
	files := p.site.Reach
	return slices.Concat([]tools.Tool{
		s.readTool(p), tools.Write(files, false), tools.Edit(files), tools.ApplyPatch(files),
		tools.Exec(shell), tools.Process(shell),
		tools.SessionStatus(func() tools.Status { return s.status(p) }),
	}, s.memoryTools(p), s.webTools(p), s.sessionTools(t), s.gatewayTools(files), s.operatorTools(), s.mcpTools(p))
}

func (s *Session) gatewayTools(files *reach.Rules) []tools.Tool {
	if s.Tools == nil {
		return nil
	}
	return s.Tools(s, files)
}

func (s *Session) readTool(p *plan) tools.Tool {
	return tools.Read(p.site.Reach, func(ctx context.Context, handle string) (tools.Result, error) {
		if seq, ok := window.ParseHandle(handle); ok {
			e, err := s.Store.Entry(ctx, s.Conversation, seq)
			return tools.Result{Text: e.Text, Images: e.Images}, err
		}
		if handle != skillsHandle {
			return tools.Result{}, fmt.Errorf("there is no %.80s", handle)
		}
		// Those that the prompt left out come first, as they are what the model is after.
		listed := len(p.draft.Prompt.Catalog.Entries)
		var index strings.Builder
		for _, skill := range slices.Concat(p.catalog[listed:], p.catalog[:listed]) {
			fmt.Fprintf(&index, "%s (%s): %s\n", skill.Name, skill.Location, skill.Description)
		}
		return tools.Result{Text: index.String()}, nil
	})
}

func (s *Session) status(p *plan) tools.Status {
	w := &s.Conversation.Window
	return tools.Status{
		Now: s.now(), Zone: s.Agent.ZoneName, TwelveHour: s.twelveHour(),
		Key: s.Conversation.Key, Model: p.model.Ref(), Thinking: string(p.draft.Thinking), Reasoning: s.Reasoning(),
		ContextUsed: w.Corrected(window.Estimate(w.Request())), Window: p.model.ContextWindow,
	}
}

// twelveHour reads timeFormat, where "auto" follows the region of the host's locale.
func (s *Session) twelveHour() bool {
	if s.Agent.TimeFormat != "auto" {
		return s.Agent.TimeFormat == "12"
	}
	for _, name := range []string{"LC_ALL", "LC_TIME", "LANG"} {
		if locale, _, _ := strings.Cut(s.Config.Getenv(name), "."); locale != "" {
			return slices.Contains([]string{"en_US", "en_CA", "en_AU", "en_NZ", "en_IN", "en_PH", "es_US"}, locale)
		}
	}
	return false
}
