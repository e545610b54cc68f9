package execenv

import (
	"context"
	"strings"

	"github.com/chela-agent/chela/internal/guard/mentions"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// Outsiders returns the guard for a tool's acts, as things stand at this step of the turn.
func (e *Environment) Outsiders(tool string) outsider.Guard {
	g := outsider.Guard{Exposure: e.Exposure, Grants: e.Grants, Instructions: e.ownerTexts().instructions, Mask: e.Mask}
	if source := e.Exposure.Source(); source != "" && !e.exempts(tool) {
		g.Source = source
	}
	return g
}

// exempts reports whether the config lets a tool act unasked whatever the model has read. A wrong value exempts none.
func (e *Environment) exempts(tool string) bool {
	settings, err := e.Config.Outsiders.Get()
	return err == nil && policy.Matches(settings.Allow, tool)
}

// A Standing says what a file is to later runs.
type Standing int

// The standings.
const (
	// Ordinary files are data, as the daily notes are.
	Ordinary Standing = iota
	// Followed files are obeyed or run: injected files, skills, and the scripts that those or a job name.
	Followed
	// LongTermMemory is MEMORY.md, which is followed but may be added to.
	LongTermMemory
)

// StandingOf returns what a file is to later runs, by its path on the host. A file that cannot be judged is [Followed].
// In a shared run, so is any file that the instructions name, since a private run may act on a list as it would on a script.
func (e *Environment) StandingOf(ctx context.Context, path string) Standing {
	followed, err := e.Access.InstructionFiles().IsFollowed(path)
	switch {
	case err != nil:
		return Followed
	case followed && e.Access.InstructionFiles().IsLongTermMemory(path):
		return LongTermMemory
	case followed:
		return Followed
	case (e.Policy.Shared || isScript(path)) && e.ownerTexts().isNamed(ctx, path):
		return Followed
	}
	return Ordinary
}

func isScript(name string) bool { return mentions.IsScript(strings.ToLower(name)) }
