package anthropic

import (
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

const minBudget = 1024

type thinkingConfig struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

type outputConfig struct {
	Effort llm.Thinking `json:"effort"`
}

// A thought is a thinking block, as it is stored for replay.
type thought struct {
	Type      string `json:"type"`
	Text      string `json:"text,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"` // of redacted thinking
}

// blocks returns the thought as it arrived, or nothing if it came in another wire format.
func (t *thought) blocks() []block {
	switch t.Type {
	case "thinking":
		return []block{{Type: t.Type, Thinking: &t.Text, Signature: &t.Signature}}
	case "redacted_thinking":
		return []block{{Type: t.Type, Data: t.Data}}
	}
	return nil
}

// think sets the level, which must be one that the model takes.
func (r *request) think(t wire.Target, level llm.Thinking) {
	switch {
	case level == "":
	case level == llm.ThinkOff:
		r.Thinking.Type = "disabled"
	case t.Has(wire.Adaptive):
		// Unless asked for a summary, newer models send their thinking as a signature alone.
		r.Thinking = thinkingConfig{Type: "adaptive", Display: "summarized"}
		if level != llm.ThinkAdaptive {
			r.Output.Effort = level
		}
	case r.MaxTokens >= 2*minBudget && !inRoundWithoutThinking(r.Messages):
		r.Thinking = thinkingConfig{Type: "enabled", Budget: min(budget(level), r.MaxTokens/2)}
	}
}

func (r *request) thinks() bool { return r.Thinking.Type == "adaptive" || r.Thinking.Type == "enabled" }

func budget(level llm.Thinking) int {
	switch level {
	case llm.ThinkMinimal:
		return minBudget
	case llm.ThinkLow:
		return 2048
	case llm.ThinkHigh:
		return 16384
	}
	return 8192
}

// inRoundWithoutThinking reports whether messages end inside a tool round that
// did not open with thinking, as when another model began it. A budget is then
// refused until the round is over.
func inRoundWithoutThinking(messages []message) bool {
	opener := -1
	for i := len(messages) - 1; i > 0 && messages[i].Content[0].Type == "tool_result"; i -= 2 {
		opener = i - 1
	}
	if opener < 0 {
		return false
	}
	first := messages[opener].Content[0].Type
	return first != "thinking" && first != "redacted_thinking"
}
