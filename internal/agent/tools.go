package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// skillsHandle is where the model finds the skills that its catalog had no room for.
const skillsHandle = tool.HandlePrefix + "skills"

// tools returns every tool that there is; the policy then narrows them.
func (s *Session) tools(p *plan, t *turn) []tool.Tool {
	shell := tool.Shell{Jobs: &t.jobs, Timeout: s.Agent.Exec.Timeout, Elevates: p.policy.Elevates, Sandboxed: p.policy.Sandboxed}
	if p.policy.Offers("process").Allowed {
		shell.Yield = s.Agent.Exec.Background
	}
	shell.Launch = func(ctx context.Context, c execenv.Command) (process.Spec, error) {
		return p.site.Launch(ctx, c, execenv.Gate{Ask: s.Asker, Allowed: func(o approval.Outcome) error { return t.recordApproval(ctx, o) }})
	}
	files := t.files.tools(s, p)
	return slices.Concat([]tool.Tool{
		s.readTool(p, files), tool.Write(files), tool.Edit(files), tool.ApplyPatch(files),
		tool.Exec(shell), tool.Process(shell),
		tool.SessionStatus(func() tool.Status { return s.status(p) }),
	}, s.memoryTools(p, files), s.webTools(p), s.sessionTools(t), s.gatewayTools(p.site.Reach), s.operatorTools(), s.mcpTools(p))
}

func (s *Session) gatewayTools(files *fileaccess.Rules) []tool.Tool {
	if s.Tools == nil {
		return nil
	}
	return s.Tools(s, files)
}

func (s *Session) readTool(p *plan, files tool.Files) tool.Tool {
	return tool.Read(files, func(ctx context.Context, handle string) (window.Entry, error) {
		if seq, ok := window.ParseHandle(handle); ok {
			return s.Store.Entry(ctx, s.Conversation, seq)
		}
		if handle != skillsHandle {
			return window.Entry{}, fmt.Errorf("there is no %.80s", handle)
		}
		// Those that the prompt left out come first, as they are what the model is after.
		listed := len(p.draft.Prompt.Catalog.Entries)
		var index strings.Builder
		for _, skill := range slices.Concat(p.catalog[listed:], p.catalog[:listed]) {
			fmt.Fprintf(&index, "%s (%s): %s\n", skill.Name, skill.Location, skill.Description)
		}
		return window.Entry{Message: llm.Message{Text: index.String()}}, nil
	})
}

func (s *Session) status(p *plan) tool.Status {
	w := &s.Conversation.Window
	return tool.Status{
		Now: s.now(), Zone: s.Agent.ZoneName, TwelveHour: s.twelveHour(),
		Key: s.Conversation.Key, Model: p.model.Ref(), Thinking: string(p.draft.Thinking), Reasoning: s.Reasoning(),
		ContextUsed: contextUsed(w, p.model.Model, w.Request()), Window: p.model.ContextWindow,
	}
}

// contextUsed returns the provider's own count if one still holds, and otherwise an estimate for the next request.
func contextUsed(w *window.Window, m llm.Model, next llm.Request) int {
	if counted := w.Counted(m.Ref()); counted > 0 {
		return counted
	}
	return w.Corrected(window.Estimate(next))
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
