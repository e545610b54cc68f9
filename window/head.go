package window

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// A Head is the large part of a window, which seldom changes. Its JSON form is stored.
type Head struct {
	Model    string           `json:"model"`
	Images   bool             `json:"images"` // the model takes them
	Tools    []llm.Tool       `json:"tools"`
	Sections []prompt.Section `json:"sections"`
	told
	Summary Summary `json:"summary,omitzero"`
	// Prepared is a fold's summary that is not sent yet. It replaces Summary when the first turn that it covers leaves.
	Prepared *Summary `json:"prepared,omitempty"`
	// Withheld is what the provider has turned down. See [Window.Withhold].
	Withheld []Withheld `json:"withheld,omitempty"`
}

// told outlines what the model has been told, by the head and the notices since. It is stored, but is no part of the API.
type told struct {
	Seen []part `json:"seen"`
}

// System returns the system prompt.
func (h Head) System() string {
	texts := make([]string, len(h.Sections))
	for i, s := range h.Sections {
		texts[i] = s.Text
	}
	return strings.Join(texts, "\n\n")
}

// text returns all that a provider caches of a head, with a line for each tool.
func (h Head) text() string {
	lines := []string{h.System()}
	for _, t := range h.Tools {
		if saved, err := json.Marshal(t.Schema); err == nil { // Saving a window changes a schema's spacing.
			t.Schema = saved
		}
		lines = append(lines, SchemaText(t))
	}
	return strings.Join(lines, "\n")
}

// size returns the estimated tokens of the system prompt and the tools.
func (h Head) size() int { return Estimate(llm.Request{System: h.System(), Tools: h.Tools}) }

func sameTool(a, b llm.Tool) bool {
	return a.Name == b.Name && a.Description == b.Description && sameJSON(a.Schema, b.Schema)
}

// sameJSON ignores the white space and escapes that change when a head is saved and restored.
func sameJSON(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) {
		return true
	}
	savedA, errA := json.Marshal(a)
	savedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(savedA, savedB)
}
