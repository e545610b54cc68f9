package command

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/skills"
)

const (
	maxName    = 32
	maxSummary = 60 // A phone's menu shows no more.
)

var notInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^a-z0-9]+`) })

// A skillCommand is a skill under the name that calls it, which has no slash.
type skillCommand struct {
	skills.Skill
	command string
}

// commandName spells a name as the chat services allow.
func commandName(name string) string {
	name = strings.Trim(notInName().ReplaceAllString(strings.ToLower(name), "_"), "_")
	return cmp.Or(name[:min(len(name), maxName)], "skill")
}

// skillCommands names the skills that a user may call for, those that cannot be used last. A name that is taken gets a number.
func skillCommands(s *agent.Session) (usable, others []skillCommand) {
	taken, seen := map[string]bool{}, map[string]bool{}
	for _, e := range table() {
		for name := range strings.FieldsSeq(e.names) {
			taken[name[1:]] = true
		}
	}
	for _, skill := range s.Workspace().Skills(s.Audience) {
		if seen[skill.Name] { // The first of a name shadows the others.
			continue
		}
		seen[skill.Name] = true
		base := commandName(skill.Name)
		name := base
		for n := 2; taken[name]; n++ {
			suffix := fmt.Sprint("_", n)
			name = base[:min(len(base), maxName-len(suffix))] + suffix
		}
		taken[name] = true
		if skill.UserInvocable() {
			usable = append(usable, skillCommand{skill, name})
		} else {
			others = append(others, skillCommand{skill, name})
		}
	}
	return usable, others
}

func (c call) skills() (string, error) {
	if c.session.Audience.Shared {
		return "", Misuse("others can read this chat; ask in a private one")
	}
	usable, _ := skillCommands(c.session)
	lines := make([]string, len(usable))
	for i, skill := range usable {
		lines[i] = fmt.Sprintf("- `/%s`: %s", skill.command, skill.summary(c.session))
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no skills to call for."), nil
}

func (c skillCommand) summary(s *agent.Session) string {
	letters := []rune(s.Runtime.Mask(cmp.Or(c.Description, c.Name)))
	if len(letters) > maxSummary {
		return string(letters[:maxSummary-1]) + "…"
	}
	return string(letters)
}

// Menu returns the commands for an owner's private conversation, and then its skills. It is empty if the config wants no menu.
func Menu(s *agent.Session) (items []channel.MenuItem) {
	settings, err := s.Runtime.Config.Menu.Get()
	if err != nil || settings.Commands == "false" {
		return nil
	}
	for _, e := range table() {
		name := strings.Fields(e.names)[0][1:]
		items = append(items, channel.MenuItem{Name: name, Summary: e.summary, Input: e.arguments != "", Anyone: e.anyone})
	}
	if settings.Skills == "false" {
		return items
	}
	usable, _ := skillCommands(s)
	slices.SortFunc(usable, func(a, b skillCommand) int { return cmp.Compare(a.command, b.command) })
	for _, skill := range usable {
		items = append(items, channel.MenuItem{Name: skill.command, Summary: skill.summary(s), Input: true, Private: true})
	}
	return items
}
