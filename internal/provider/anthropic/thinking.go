package anthropic

import (
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

const minBudget = 1024

const (
	// With displayUpdates, a thinking block has text only if that is what the model says to the user before a call.
	displayUpdates = "updates"
	updatesBeta    = "thinking-display-updates-2026-08-18"
	// cutUpdate is the service's own text for an update that the output limit cut off.
	cutUpdate = "This part of the response was interrupted before it finished."
)

// ThinkingFields are the fields of a request that set how Claude thinks, wherever it is served.
type ThinkingFields struct {
	Thinking thinkingConfig `json:"thinking,omitzero"`
	Output   outputConfig   `json:"output_config,omitzero"`
}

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

// Think returns the fields for a request's level. withoutBudget says that the
// request continues a tool round that did not open with thinking.
func Think(t wire.Target, req llm.Request, maxTokens int, withoutBudget bool) (f ThinkingFields) {
	switch level := t.Level(req.Thinking); {
	case level == "":
	case level == llm.ThinkOff:
		f.Thinking.Type = "disabled"
	case t.Has(wire.Adaptive):
		f.Thinking = thinkingConfig{Type: "adaptive", Display: display(t, req)}
		if level != llm.ThinkAdaptive && !t.Has(wire.NoEffort) {
			f.Output.Effort = level
		}
	case maxTokens >= 2*minBudget && !withoutBudget:
		f.Thinking = thinkingConfig{Type: "enabled", Budget: min(budget(level), maxTokens/2)}
	}
	return f
}

// display says what the thinking blocks are to hold. Unasked, newer models send a signature alone. A summary has the
// updates in it, but nothing tells them from the thinking, so it serves only a user who sees that.
func display(t wire.Target, req llm.Request) string {
	switch {
	case !t.Has(wire.Claude):
		return ""
	case t.Has(wire.Updates) && !t.Has(wire.NoBetas) && !req.ShowThinking:
		return displayUpdates
	}
	return "summarized"
}

// Thinks reports whether the fields turn thinking on.
func (f ThinkingFields) Thinks() bool {
	return f.Thinking.Type == "adaptive" || f.Thinking.Type == "enabled"
}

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
