package config

import "github.com/chela-agent/chela/internal/config/source"

// Skills is the skills section. What is unset is nil or zero.
type Skills struct {
	AllowBundled []string `key:"allowBundled"`
	// ExtraDirs is load.extraDirs, made absolute.
	ExtraDirs []string
	// Entries are by skill key or name.
	Entries map[string]SkillEntry `key:"entries"`
	Limits  SkillLimits           `key:"limits"`
}

// SkillEntry is the user's settings for one skill.
type SkillEntry struct {
	Enabled *bool           `key:"enabled"`
	APIKey  Text            `key:"apiKey,secret,scalar"`
	Env     map[string]Text `key:"env,secret,scalar"`
}

// SkillLimits bound the size of a skill's file and of the catalog.
type SkillLimits struct {
	MaxSkillsInPrompt    int `key:"maxSkillsInPrompt"`
	MaxSkillsPromptChars int `key:"maxSkillsPromptChars"`
	MaxSkillFileBytes    int `key:"maxSkillFileBytes"`
}

// withDirs returns the section with ExtraDirs filled in. A folder that cannot be resolved is skipped with a warning.
func (s Skills) withDirs(src *source.Source, written []Text) Skills {
	for _, t := range written {
		dir, err := src.ResolvePath(t)
		if err != nil {
			src.Warn(err.Error() + "; the folder is skipped")
		} else if dir != "" {
			s.ExtraDirs = append(s.ExtraDirs, dir)
		}
	}
	return s
}
