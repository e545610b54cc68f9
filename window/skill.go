package window

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
)

// skillRead returns the path of the skill that a tool's result holds, or "".
func (t transcript) skillRead(result llm.Message) string {
	if result.Role != llm.ToolResult || result.Failed {
		return ""
	}
	for _, e := range slices.Backward(t) {
		if e.Role == llm.ToolResult {
			continue
		}
		i := slices.IndexFunc(e.Calls, func(call llm.ToolCall) bool { return call.ID == result.CallID && call.Name == "read" })
		if i < 0 {
			return ""
		}
		return skillPath(e.Calls[i].Arguments)
	}
	return ""
}

func skillPath(arguments string) string {
	const file = "SKILL.md"
	var in struct {
		Path     string `json:"path"`
		FilePath string `json:"file_path"`
	}
	if !strings.Contains(arguments, file) || json.Unmarshal([]byte(arguments), &in) != nil {
		return ""
	}
	for _, path := range []string{in.Path, in.FilePath} {
		if strings.HasSuffix(path, file) {
			return path
		}
	}
	return ""
}

// holdsSkillFrom reports whether an entry, from the one with that number on, is the text of a skill that no outsider had a hand in.
func (e Entry) holdsSkillFrom(seq int64) bool {
	return e.Skill != "" && e.Outside == nil && e.Seq >= seq
}

// InUse reports whether an entry holds a skill that the model may still be following. Such an entry is not tidied.
func (s State) InUse(e Entry) bool { return e.holdsSkillFrom(s.Fold.Skills) }

// retireSkills lets skills be tidied, but for the one that was read last and those of the latest turns. Those
// stay as far as they fit in room. Like all tidying, it belongs to a rebuild.
func (s *State) retireSkills(entries transcript, room int) {
	recent, newest := entries.latestTurns(), true
	for i, e := range slices.Backward(entries) {
		if !s.InUse(e) {
			continue
		}
		room -= tokens.Estimate(e.Text)
		if room < 0 || i < recent && !newest {
			s.Fold.Skills = e.Seq + 1
			return
		}
		newest = false
	}
}

// withSkillsOf adds the skills that were read in some entries to a list of the latest few.
func withSkillsOf(entries []Entry, paths []string) []string {
	const most = 5
	paths = slices.Clone(paths)
	for _, e := range entries {
		if e.holdsSkillFrom(0) {
			paths = append(slices.DeleteFunc(paths, func(path string) bool { return path == e.Skill }), e.Skill)
		}
	}
	return paths[max(0, len(paths)-most):]
}
