package workspaces

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/bundled"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/skills"
)

func loadSkills(w Workspace, allowed []string, bundledDir string) []skills.Skill {
	settings := w.Config.Skills
	entries := make(map[string]skills.Entry, len(settings.Entries))
	for key, configured := range settings.Entries {
		entry := skills.Entry{
			Disabled:  configured.Enabled != nil && !*configured.Enabled,
			HasAPIKey: hasValue(configured.APIKey.Value()),
		}
		for name, value := range configured.Env {
			if hasValue(value.Value()) {
				entry.Env = append(entry.Env, name)
			}
		}
		entries[key] = entry
	}
	folders := skillFolders(w.Config, w.Agent, w.Home)
	folders.Bundled = bundledDir
	return skills.Load(folders.Roots(), skills.Options{
		Getenv: w.Config.Env.Get, Reserved: w.Config.Env.Own(), ConfigOn: w.Config.IsOn, Entries: entries,
		AllowBundled: settings.AllowBundled, Allow: allowed,
		MaxFileBytes: int64(settings.Limits.MaxSkillFileBytes),
	})
}

func hasValue(value string, err error) bool { return value != "" && err == nil }

// withholdLinkedSkills withholds each skill whose file is a link to something that the model must
// not see, as its first lines would become the description. Loaded is when the reading of the skills began.
func withholdLinkedSkills(all []skills.Skill, rules *fileaccess.Rules, shared bool, loaded time.Time) {
	boundary, commandsLinks := sync.OnceValue(rules.Boundary), !rules.Links.Empty()
	for i, skill := range all {
		dir, inWorkspace := filepath.Dir(skill.Path), skill.Source == skills.Workspace || skill.Source == skills.Project
		withheld := skills.Skill{Name: filepath.Base(dir), Path: skill.Path, Source: skill.Source}
		if rules.DistrustLinks && inWorkspace && (!boundary().Holds(skill.Path) || !boundary().Holds(dir)) {
			withheld.Reason, withheld.Broken = fileaccess.ErrLeadsOut.Error(), true
			all[i] = withheld
		}
		if commandsLinks {
			if err := rules.CheckReadSince(skill.Path, loaded); err != nil {
				withheld.Reason, withheld.Broken = err.Error(), true
				all[i] = withheld
			}
		}
		if rules.LinksToSecret(skill.Path) {
			withheld.Reason, withheld.Broken = fileaccess.ErrLeadsToSecret.Error(), true
			all[i] = withheld
		}
		if !shared {
			continue
		}
		if info, err := os.Stat(skill.Path); err == nil && rules.Private().Has(info) {
			withheld.Reason = "its file is private, and this run is shared"
			all[i] = withheld
		}
	}
}

func skillFolders(cfg *config.Config, agent config.Agent, home string) skills.Folders {
	return skills.Folders{Workspace: agent.Workspace, Home: home, State: cfg.Home, Agent: agent.AgentDir, Extra: cfg.Skills.ExtraDirs}
}

// Skills lists the skills, usable or not. Unlike [Workspace.Load] it runs no hook and withholds no linked file, so it is not for the model.
func (w Workspace) Skills(audience policy.Audience) []skills.Skill {
	dirs, _ := bundled.Unpack(w.Config.StateDir) // Without those there are still the others.
	return loadSkills(w, audience.Skills(w.Config, w.Agent), dirs.Skills)
}

// SkillNames returns the sorted names of [Workspace.Skills].
func (w Workspace) SkillNames(audience policy.Audience) (names []string) {
	for _, skill := range w.Skills(audience) {
		names = append(names, skill.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Usable returns the skills that the model is offered, and the one that the user named, if it may be.
func (src *Sources) Usable(named string) []skills.Skill {
	return slices.DeleteFunc(slices.Clone(src.Skills), func(skill skills.Skill) bool {
		return !skill.Eligible && (!skill.UserOnly || !strings.EqualFold(skill.Name, named))
	})
}

// Catalog returns the prompt's entries for [Sources.Usable]. A private run also gets those that lack only a key
// which the owner has yet to give them, so that the model can say so and does not hunt for it.
func (src *Sources) Catalog(named string, shared bool) []prompt.Skill {
	entries := skills.Catalog(src.Usable(named))
	for _, skill := range src.Skills {
		if skill.HeldBack && !shared {
			description := "Unusable until the owner acts; tell them if it is wanted: it " + skill.Reason + ". " + skill.Description
			entries = append(entries, prompt.Skill{Name: skill.Name, Description: description, Location: skill.Path})
		}
	}
	return entries
}

// A SkillError says why a skill that a user named cannot be used, in words fit for the run's audience.
type SkillError string

func (e SkillError) Error() string { return string(e) }

// maxSkillBytes is only a backstop: the file has passed maxSkillFileBytes, and must fit the window.
const maxSkillBytes = 8 << 20

// ReadSkill returns the skill that a user named, with the text of its file.
func (src *Sources) ReadSkill(name string, shared bool) (skills.Skill, string, error) {
	skill, err := src.namedSkill(name, shared)
	if err != nil {
		return skill, "", err
	}
	text, err := textfile.ReadFile(skill.Path, maxSkillBytes)
	if err != nil {
		return skill, "", fmt.Errorf("%s: %w", skill.Path, err)
	}
	return skill, strings.TrimSpace(text.Content), nil
}

func (src *Sources) namedSkill(name string, shared bool) (skills.Skill, error) {
	i := slices.IndexFunc(src.Skills, func(skill skills.Skill) bool { return strings.EqualFold(skill.Name, name) })
	if i < 0 {
		return skills.Skill{}, SkillError(fmt.Sprintf("there is no skill %.80q; `chela skills list` names them", name))
	}
	skill := src.Skills[i] // the first of a name shadows the others
	var reason string
	switch {
	case skill.UserInvocable():
		return skill, nil
	case skill.ModelOnly:
		reason = "its file sets user-invocable to false"
	case shared: // a reason can name paths and settings
		reason = "`chela skills list` says why"
	default:
		reason = skill.Reason
	}
	return skill, SkillError(fmt.Sprintf("the skill %s cannot be used: %s", skill.Name, reason))
}
