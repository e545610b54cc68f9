package needs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/mentions"
)

// OfJob returns what a job will need, judged by the commands, skills and paths that its text names.
// An address in its prose needs nothing, since the web tools fetch it. Tools are the names that are not programs.
func (f *Finder) OfJob(text string, tools []string) (grants []grant.Grant) {
	for _, line := range mentions.Commands(text, tools) {
		c := f.OfCommand(line, f.Workspace)
		for _, skill := range c.Skills {
			grants = appendNew(grants, f.OfSkill(skill)...)
		}
		for _, key := range c.NamedKeys() {
			need := grant.Grant{Kind: grant.Key, Target: key}
			if naming := c.SkillsNaming(key); len(naming) > 0 {
				need.Skill = naming[0].Name
			}
			grants = appendNew(grants, need)
		}
		grants = appendNew(grants, hostGrants(c.Named.Hosts)...)
		grants = appendNew(grants, f.existingFolders(c.Named.Paths)...)
	}
	if names := skillNamesIn(text); len(names) > 0 { // Most of many reminders name none, and need no look at each of many skills.
		for _, skill := range f.Skills {
			if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, skill.Name) }) {
				grants = appendNew(grants, f.OfSkill(skill)...)
			}
		}
	}
	return appendNew(grants, f.existingFolders(mentions.Paths(text, f.Home))...)
}

// existingFolders returns what would be asked for those of some paths, from "~/", whose folder exists.
func (f *Finder) existingFolders(paths []string) (grants []grant.Grant) {
	for _, named := range paths {
		path := filepath.Join(f.Home, named[1:])
		_, err := os.Stat(filepath.Dir(path))
		_, inSkill := f.skillAt(path)
		if err != nil || inSkill {
			continue
		}
		g, err := f.Folders.Need(path, !mentions.IsScript(path))
		if err == nil && !g.RunsLater && !f.inWorkspace(g.Target) {
			grants = append(grants, g)
		}
	}
	return grants
}

// skillNamesIn returns, in lower case, the words with which a text may call for a skill.
// One that may be an ordinary word counts only beside the word "skill".
func skillNamesIn(text string) (names []string) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	for i, word := range words {
		beside := words[max(0, i-1):min(len(words), i+2)]
		if strings.ContainsAny(word, "-_") || slices.Contains(beside, "skill") || slices.Contains(beside, "skills") {
			names = append(names, word)
		}
	}
	return names
}
