package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/setup/install"
	"github.com/chela-agent/chela/skills"
)

// A SkillList has every skill that was found, usable or not.
type SkillList struct {
	Skills []ListedSkill `json:"skills"`
}

// A ListedSkill is in the prompt, or has the Reason why not.
type ListedSkill struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Location    string        `json:"location"`
	Source      skills.Source `json:"source"`
	Eligible    bool          `json:"eligible"`
	InPrompt    bool          `json:"inPrompt"`
	Reason      string        `json:"reason"`
}

// NewSkillList checks the skills against the prompt that was built from them.
func NewSkillList(p agent.Preview) SkillList {
	list, room := SkillList{Skills: []ListedSkill{}}, len(p.Draft.Prompt.Catalog.Entries)
	for _, s := range p.Skills {
		listed := ListedSkill{
			Name: s.Name, Description: s.Description, Location: s.Path, Source: s.Source, Eligible: s.Eligible, Reason: s.Reason,
		}
		switch {
		case !s.Eligible:
		case room > 0:
			listed.InPrompt, room = true, room-1
		case p.Draft.Prompt.Catalog.Omitted > 0:
			listed.Reason = "the catalog is full, so the model has to look it up"
		default:
			listed.Eligible, listed.Reason = false, "this run has no read tool to load it with"
		}
		list.Skills = append(list.Skills, listed)
	}
	return list
}

// Text returns the list as a table.
func (l SkillList) Text() string {
	t, offered := newTable("<<<<", "Skill", "Source", "Offered", ""), 0
	for _, s := range l.Skills {
		if !s.InPrompt {
			t.row(s.Name, string(s.Source), "no", s.Reason)
			continue
		}
		t.row(s.Name, string(s.Source), "yes", abridge(s.Description))
		offered++
	}
	return paragraphs(t.String(), fmt.Sprintf("%d of %d skills are in the prompt.\n", offered, len(l.Skills)))
}

// abridge fits a description in a table's row.
func abridge(description string) string {
	const maxChars = 72
	text := []rune(whitespace.Collapse(description))
	if len(text) > maxChars {
		return string(text[:maxChars-1]) + "…"
	}
	return string(text)
}

// A SkillInfo is one skill in full.
type SkillInfo struct {
	ListedSkill
	Key           string   `json:"skillKey"`
	Env           []string `json:"env"`
	InstalledFrom string   `json:"installedFrom,omitempty"`
	Version       string   `json:"version,omitempty"`
	Warning       string   `json:"warning,omitempty"`
}

// FindSkill returns the highest skill with that name or, failing that, in a folder of that name.
func FindSkill(p agent.Preview, name string) (info SkillInfo, found bool) {
	i := slices.IndexFunc(p.Skills, func(s skills.Skill) bool { return s.Name == name })
	if i < 0 {
		i = slices.IndexFunc(p.Skills, func(s skills.Skill) bool { return filepath.Base(filepath.Dir(s.Path)) == name })
	}
	if i < 0 {
		return SkillInfo{}, false
	}
	s := p.Skills[i]
	info = SkillInfo{ListedSkill: NewSkillList(p).Skills[i], Key: s.Key, Env: append([]string{}, s.Env...), Warning: s.Warning}
	info.InstalledFrom, info.Version = install.Origin(filepath.Dir(s.Path))
	return info, true
}

// Text returns a line for each fact that is known.
func (s SkillInfo) Text() string {
	t := newTable("<<")
	for _, fact := range [][]string{
		{"Skill", s.Name}, {"Description", s.Description}, {"Offered", pick(s.InPrompt, "yes", "no: "+s.Reason)},
		{"File", fmt.Sprintf("%s (%s)", s.Location, s.Source)}, {"Installed from", s.InstalledFrom}, {"Version", s.Version},
		{"Variables", strings.Join(s.Env, ", ")}, {"Settings", "skills.entries." + s.Key}, {"Warning", s.Warning},
	} {
		if fact[1] != "" {
			t.row(fact...)
		}
	}
	return t.String()
}
