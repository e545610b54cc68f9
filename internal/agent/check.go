package agent

import (
	"slices"

	"github.com/chela-agent/chela/internal/base/bundled"
	"github.com/chela-agent/chela/internal/config"
)

// CanCall returns what would stop a call to a model before it is sent, such as a missing key.
func (s *Session) CanCall(ref config.ModelRef) error {
	_, err := s.connect(s.describe(ref))
	return err
}

// SkillNames lists the skills, usable or not. Unlike [Session.Sources] it runs no hook.
func (s *Session) SkillNames() (names []string) {
	dirs, _ := bundled.Unpack(s.Config.StateDir) // without them there are still the others
	for _, skill := range s.loadSkills(dirs.Skills) {
		names = append(names, skill.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
