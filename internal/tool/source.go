package tool

import (
	"context"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/prompt"
)

// A Source gives a run its tools, of which the policy then offers some. It is
// called for every turn and preview, so it starts nothing and reads no file.
type Source func(*Run) []Tool

// A Run is what the tools of one turn have to work with.
type Run struct {
	Config *config.Config
	Store  *store.Store
	Now    func() time.Time    // in the user's zone
	Mask   func(string) string // hides secrets, and is applied to every result

	Agent        config.Agent
	Conversation *store.Conversation
	Policy       policy.Policy
	Env          *execenv.Environment
	// Isolated is set for a heartbeat or an isolated job, and Heartbeat only for the former.
	Isolated, Heartbeat bool
	// Ask puts a question to an owner. It is nil if there is nobody to ask.
	Ask approval.Asker

	State *State
	Turn  Turn
	// Tools is set by [Gather], so a [Source] must not use it yet.
	Tools *Set
	// Sessions is nil for a sub-agent that may start no other.
	Sessions Sessions

	// Faults is where a source says why a tool that the run could have had is missing.
	Faults []string
}

// NoteOff adds to Faults why a tool is missing, unless err is nil or the policy would not have offered it anyway.
func (r *Run) NoteOff(name string, err error) {
	if err != nil && r.Policy.Offers(name).Allowed {
		r.Faults = append(r.Faults, fmt.Sprintf("%s is off: %v", name, err))
	}
}

// A Turn is what tools can ask of the turn that calls them. Its prompt lists the tools, so a [Source] must not use it yet.
type Turn interface {
	Prompt() prompt.Prompt
	// Skills returns all that the model may use, those in the prompt's catalog first.
	Skills() []prompt.Skill
	Status() Status
	// RecordApproval stores why a call may do something, before it does.
	RecordApproval(ctx context.Context, tool, input, reason string) error
	// Charge adds what a tool spent at a provider to the turn's account. It sets the call's Account.
	Charge(ctx context.Context, call store.Call) error
}

// Gather returns the tools of all the sources.
func Gather(run *Run, sources ...Source) *Set {
	var all []Tool
	for _, source := range sources {
		all = append(all, source(run)...)
	}
	run.Tools = NewSet(run.Policy, all...)
	return run.Tools
}

// HandlePrefix starts the paths that name no file, but something that the runtime keeps.
const HandlePrefix = "chela:"

// SkillsHandle is where the model finds the skills that its catalog had no room for.
const SkillsHandle = HandlePrefix + "skills"
