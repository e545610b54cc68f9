// Package skills finds an agent's skills on disk, as OpenClaw lays them out,
// and decides which of them the model is offered.
//
// A skill is a folder with a SKILL.md: front matter that names and describes
// it, then instructions that the model reads when the skill applies. [Load]
// lists every skill under some roots, and for each one that is not offered it
// says why. [Catalog] turns that list into what the prompt package renders.
package skills

import "github.com/chela-agent/chela/prompt"

// DefaultMaxFileBytes is the default of [Options.MaxFileBytes].
const DefaultMaxFileBytes = 256_000

// A Skill is one that was found, whether or not it can be used.
type Skill struct {
	Name        string // from the front matter, or else the folder's
	Description string // whole, on one line
	// Path is the absolute path of the skill's file as it was found, with no
	// link resolved; or that of the folder or link that could not be searched.
	Path   string
	Source Source

	// Eligible says that the model is offered the skill. If not, Reason says why.
	Eligible bool
	Reason   string
	// Broken says that Reason is a fault for the owner to mend, such as an
	// unreadable file, and not a gate doing its job.
	Broken bool
	// HeldBack says that the skill lacks only a variable that [Options.Reserved] keeps from it.
	HeldBack bool
	// UserOnly says that only disable-model-invocation keeps it from the model, so
	// that a user may still call for it. ModelOnly says that user-invocable forbids that.
	UserOnly, ModelOnly bool
	// Warning names a fault in the file that did not stop it from being read.
	Warning string

	Key        string   // its key in [Options.Entries]: skillKey, or else Name
	Env        []string // the variables that it declares: requires.env and primaryEnv
	PrimaryEnv string   // the variable that its entry's API key fills
}

// UserInvocable reports whether a user may call for the skill by its name.
func (s Skill) UserInvocable() bool { return (s.Eligible || s.UserOnly) && !s.ModelOnly }

// Options describe the host and the owner's settings. The zero value is this
// machine, with nothing configured.
type Options struct {
	// OS is the operating system that gates see, as [runtime.GOOS] spells it.
	OS string
	// Getenv reads the environment, PATH included. Nil means [os.Getenv].
	Getenv func(name string) string
	// Reserved reports whether a variable holds a key that a skill gets only from its
	// entry, and not by declaring it. Nil means that none does.
	Reserved func(name string) bool
	// ConfigOn reports whether the setting at a dotted path, such as
	// "browser.enabled", is truthy. Nil means that none is.
	ConfigOn func(path string) bool
	// Entries are the settings under skills.entries, by [Skill.Key].
	Entries map[string]Entry
	// AllowBundled, unless empty, lists the only [Bundled] skills to offer, by
	// name or key.
	AllowBundled []string
	// Allow, unless nil, names the only skills that this agent is offered. An
	// empty list allows none.
	Allow []string
	// MaxFileBytes is the size above which a skill's file is not read.
	MaxFileBytes int64
}

// An Entry is what the gates need to know of the owner's settings for one
// skill. It holds no secret.
type Entry struct {
	Disabled  bool
	Env       []string // the variables to which it gives a value
	HasAPIKey bool     // which supplies [Skill.PrimaryEnv]
}

// Catalog returns the eligible skills, in order, for [prompt.Params]. Each
// location is the skill's Path.
func Catalog(skills []Skill) []prompt.Skill {
	var catalog []prompt.Skill
	for _, s := range skills {
		if s.Eligible {
			catalog = append(catalog, prompt.Skill{Name: s.Name, Description: s.Description, Location: s.Path})
		}
	}
	return catalog
}
