package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/llm"
)

const (
	// skillPrefix starts a message that names a skill, and inputPrefix starts the user's own words in it.
	skillPrefix = "Follow the skill "
	inputPrefix = "\n\nMy input: "
)

// Typed returns the user's own words in a stored message, without the file of a skill that it named.
func Typed(message string) string {
	if at := strings.LastIndex(message, inputPrefix); at >= 0 && strings.HasPrefix(message, skillPrefix) {
		return message[at+len(inputPrefix):]
	}
	return message
}

// withSkill returns the user's message, after the skill that it names. With the
// text in hand, the model needs no step to read it.
func withSkill(p *plan, message Message) (llm.Message, error) {
	m := message.forModel()
	if message.Skill == "" {
		return m, nil
	}
	skill, text, err := p.sources.ReadSkill(message.Skill, p.run.Policy.Shared)
	if err != nil {
		return m, err
	}
	m.Text = fmt.Sprintf(skillPrefix+"%q. Its folder is %s, and its file reads:\n\n%s"+inputPrefix+"%s",
		skill.Name, p.run.Env.Access.Show(filepath.Dir(skill.Path)), p.run.Mask(text), cmp.Or(m.Text, "(none)"))
	return m, nil
}
