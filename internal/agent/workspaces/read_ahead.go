package workspaces

import (
	"reflect"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/bundled"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/skills"
)

// maxReadAheadAge keeps a turn that had to wait, as for another in its conversation, from using skills that may have changed since.
const maxReadAheadAge = 20 * time.Millisecond

// A readAhead is a reading of an agent's skills that began before a turn asked for them.
type readAhead struct {
	agent  string
	began  time.Time
	skills func() []skills.Skill // It waits for the reading to end.
}

// ReadAhead begins to read the skills in the background, for a [Workspace.Load] that is about to follow.
func (w Workspace) ReadAhead() {
	if w.isMissing() {
		return
	}
	ahead := &readAhead{agent: w.Agent.ID, began: time.Now(), skills: sync.OnceValue(func() []skills.Skill {
		dirs, _ := bundled.Unpack(w.Config.StateDir) // Load reports a failure.
		return loadSkills(w, w.Agent.Skills, dirs.Skills)
	})}
	w.set.ahead.Store(ahead)
	w.set.reading.Go(func() { ahead.skills() })
}

// takeSkills returns the skills for an audience, and when the reading of them began.
func (w Workspace) takeSkills(audience policy.Audience, bundledDir string) ([]skills.Skill, time.Time) {
	allowed, now := audience.Skills(w.Config, w.Agent), time.Now()
	ahead := w.set.ahead.Swap(nil)
	// An empty list allows no skill and a nil one allows all, which slices.Equal would not tell apart.
	if ahead != nil && ahead.agent == w.Agent.ID && now.Sub(ahead.began) < maxReadAheadAge && reflect.DeepEqual(allowed, w.Agent.Skills) {
		return ahead.skills(), ahead.began
	}
	return loadSkills(w, allowed, bundledDir), now
}
