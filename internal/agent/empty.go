package agent

import (
	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// A turn that ends in an empty message gets one more step, after this message. The same request would get the same answer.
const (
	nudgeTag = "retry"
	nudge    = "Your last message was empty, so nobody got an answer. Give it now."
)

// isEmpty reports whether a final message leaves its reader with nothing. After
// NO_REPLY, or a message or reaction that was just sent, the silence is meant.
func (t *turn) isEmpty(m llm.Message) bool {
	if calls := t.reply.Tools; len(calls) > 0 {
		if last := calls[len(calls)-1]; last.Tool == "message" && (last.Outcome == store.Done || last.Outcome == store.Pending) {
			return false
		}
	}
	parsed := reply.Parse(m.Text)
	return parsed.Text == "" && len(parsed.Media) == 0 && !parsed.Quiet
}
