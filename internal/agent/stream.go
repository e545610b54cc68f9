package agent

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A stream shows one attempt at a message as it arrives, through the reply filter.
type stream struct {
	events       *emitter
	showThinking bool
	filter       reply.Filter
	// whole says that nothing is shown before the end, as the start may turn out to be reasoning.
	whole bool
	held  strings.Builder
}

func (s *stream) write(delta provider.Delta) {
	switch {
	case delta.Text == "":
		s.show(reply.Update{Thinking: delta.Thinking})
	case s.whole:
		s.held.WriteString(delta.Text)
	default:
		s.show(s.filter.Write(delta.Text))
	}
}

func (s *stream) close() {
	s.show(s.filter.Write(s.held.String()))
	s.show(s.filter.Close())
}

func (s *stream) show(u reply.Update) {
	if u.Retract {
		s.events.emit(MessageRestart{})
	}
	if u.Thinking != "" && s.showThinking {
		s.events.emit(ThinkingDelta{u.Thinking})
	}
	if u.Text != "" {
		s.events.emit(TextDelta{u.Text})
	}
}

// thinksUnmarked reports whether the model's last message began with reasoning that only a closing tag gave away.
func thinksUnmarked(history []window.Entry) bool {
	for _, e := range slices.Backward(history) {
		if e.Role == llm.Assistant {
			return reply.Parse(e.Text).LateThinking
		}
	}
	return false
}
