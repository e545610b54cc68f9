package approval

import (
	"slices"

	"github.com/chela-agent/chela/internal/guard/grant"
)

// An Inheritance is what a turn's grants give to a sub-agent that runs apart from it. Its JSON form is stored.
type Inheritance struct {
	Holder grant.Holder `json:"holder"`
	// Once are the folders, hosts and keys that were granted for the turn.
	Once []grant.Grant `json:"once,omitempty"`
}

// Inheritance returns what the turn passes on, as things stand.
func (g *Granter) Inheritance() Inheritance {
	g.turn.mu.Lock()
	defer g.turn.mu.Unlock()
	return Inheritance{Holder: g.holder, Once: g.turn.reusable()}
}

// Granter returns one that stands in for the turn, as the [GranterParams.Parent] of the sub-agent. The caller closes it.
func (i Inheritance) Granter(p GranterParams) *Granter {
	g := NewGranter(p)
	g.holder, g.turn.once = i.Holder, slices.Clone(i.Once)
	return g
}

// reusable returns what was granted for the turn, and not for a single use. The caller holds the lock.
func (t *turnGrants) reusable() []grant.Grant {
	grants := slices.Clone(t.once)
	for _, r := range t.leftOver {
		grants = append(grants, r.Grant)
	}
	return slices.DeleteFunc(grants, grant.Grant.IsSingleUse)
}

func (t *turnGrants) isOver() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.over
}
