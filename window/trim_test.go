package window

import (
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/llm"
)

func TestTrimDropsOldTurnsBeforeTheStandingInstructions(t *testing.T) {
	var w Window
	w.Head.Summary = Summary{Text: "Notes.", Rules: []string{"Answer in Welsh."}}
	for i, text := range []string{strings.Repeat("old ", 2000), "Noted.", "And now?"} {
		role := []llm.Role{llm.User, llm.Assistant}[i%2]
		w.Entries = append(w.Entries, Entry{Seq: int64(i + 1), Message: llm.Message{Role: role, Text: text}})
	}
	for limit, want := range map[int][]string{
		10000: {"Welsh", "old", "Noted", "And now?"},
		1000:  {"Welsh", "And now?"},
		20:    {"And now?"},
	} {
		got := w.View().Trim(w.Request(), limit).Messages
		if !slices.EqualFunc(got, want, func(m llm.Message, part string) bool { return strings.Contains(m.Text, part) }) {
			t.Errorf("in %d tokens: got %d messages, want those with %q", limit, len(got), want)
		}
	}
}
