package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/skills"
)

// maxSkillBytes is only a backstop: the file has passed maxSkillFileBytes, and must fit the window.
const maxSkillBytes = 8 << 20

// A SkillError says why a [Message.Skill] cannot be used, in words fit for the run's audience.
type SkillError string

func (e SkillError) Error() string { return string(e) }

// usable returns the skills that the model is offered, and the one that the user named, if it may be.
func usable(all []skills.Skill, named string) []skills.Skill {
	return slices.DeleteFunc(slices.Clone(all), func(skill skills.Skill) bool {
		return !skill.Eligible && (!skill.UserOnly || !strings.EqualFold(skill.Name, named))
	})
}

// heldBack returns catalog entries for the skills that lack only a key which the owner has yet to give
// them, so that the model can say so and does not hunt for it. A shared chat is told of no setting.
func (s *Session) heldBack(all []skills.Skill) (entries []prompt.Skill) {
	for _, skill := range all {
		if skill.HeldBack && !s.Audience.Shared {
			description := "Unusable until the owner acts; tell them if it is wanted: it " + skill.Reason + ". " + skill.Description
			entries = append(entries, prompt.Skill{Name: skill.Name, Description: description, Location: skill.Path})
		}
	}
	return entries
}

// What starts a message that names a skill, and what starts the user's own words in it.
const skillLead, inputLead = "Follow the skill ", "\n\nMy input: "

// Typed returns the user's own words in a stored message, without the file of a skill that it named.
func Typed(message string) string {
	if at := strings.LastIndex(message, inputLead); at >= 0 && strings.HasPrefix(message, skillLead) {
		return message[at+len(inputLead):]
	}
	return message
}

// opening returns the user's message, after the skill that it names. With the
// text in hand, the model needs no step to read it.
func (t *turn) opening() (llm.Message, error) {
	m := t.message.forModel()
	if t.message.Skill == "" {
		return m, nil
	}
	skill, err := t.namedSkill()
	if err != nil {
		return m, err
	}
	text, err := textfile.ReadFile(skill.Path, maxSkillBytes)
	if err != nil {
		return m, fmt.Errorf("%s: %w", skill.Path, err)
	}
	m.Text = fmt.Sprintf(skillLead+"%q. Its folder is %s, and its file reads:\n\n%s"+inputLead+"%s",
		skill.Name, t.site.Reach.Show(filepath.Dir(skill.Path)), t.Mask(strings.TrimSpace(text.Content)), cmp.Or(m.Text, "(none)"))
	return m, nil
}

func (t *turn) namedSkill() (skills.Skill, error) {
	i := slices.IndexFunc(t.skills, func(skill skills.Skill) bool { return strings.EqualFold(skill.Name, t.message.Skill) })
	if i < 0 {
		return skills.Skill{}, SkillError(fmt.Sprintf("there is no skill %.80q; `chela skills list` names them", t.message.Skill))
	}
	skill := t.skills[i] // the first of a name shadows the others
	var reason string
	switch {
	case skill.ModelOnly:
		reason = "its file sets user-invocable to false"
	case skill.Eligible || skill.UserOnly:
		return skill, nil
	case t.Audience.Shared: // a reason can name paths and settings
		reason = "`chela skills list` says why"
	default:
		reason = skill.Reason
	}
	return skill, SkillError(fmt.Sprintf("the skill %s cannot be used: %s", skill.Name, reason))
}
