package agent

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// statusCard returns what the session_status tool shows, given the next request.
func statusCard(s *Session, draft window.Draft, next llm.Request) tool.Status {
	return tool.Status{
		Now: s.now(), Zone: s.Agent.ZoneName, TwelveHour: twelveHour(s.Runtime.Config.Env, s.Agent),
		Key: s.Conversation.Key, Model: draft.Model.Ref(), Thinking: string(draft.Thinking), Reasoning: s.Reasoning(),
		ContextUsed: contextUsed(&s.Conversation.Window, draft.Model, next), Window: draft.Model.ContextWindow,
	}
}

// contextUsed returns the provider's own count if one still holds, and otherwise an estimate for the next request.
func contextUsed(w *window.Window, m llm.Model, next llm.Request) int {
	if counted := w.Counted(m.Ref()); counted > 0 {
		return counted
	}
	return w.State.Cache.Corrected(window.Estimate(next))
}

// twelveHour reads timeFormat, where "auto" follows the region of the host's locale.
func twelveHour(env *config.Environment, agent config.Agent) bool {
	if agent.TimeFormat != "auto" {
		return agent.TimeFormat == "12"
	}
	for _, name := range []string{"LC_ALL", "LC_TIME", "LANG"} {
		if locale, _, _ := strings.Cut(env.Get(name), "."); locale != "" {
			return slices.Contains([]string{"en_US", "en_CA", "en_AU", "en_NZ", "en_IN", "en_PH", "es_US"}, locale)
		}
	}
	return false
}
