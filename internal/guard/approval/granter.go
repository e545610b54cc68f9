package approval

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// GranterParams describe the turn that a [Granter] is for.
type GranterParams struct {
	Store *store.Store
	Agent string
	// Key and SessionID name the turn's conversation.
	Key, SessionID string
	Audience       policy.Audience
	Ask            Asker // nil if there is nobody to ask
	Now            func() time.Time
	Mask           func(string) string // hides secrets from the audit record
	// Unattended and Job are as in [Pausing].
	Unattended bool
	Job        string
	// Parent is the granter of the turn that started this one, if this is a sub-agent's.
	Parent *Granter
}

// A Granter knows what one turn has been granted, and asks for more. It reads the database at each
// use, so that a revocation counts at once, and never before. It is safe for concurrent use.
// A nil Granter holds nothing and has nobody to ask.
type Granter struct {
	params GranterParams
	holder grant.Holder
	turn   *turnGrants
	isRoot bool // It does not share turn with a parent.
}

// turnGrants is what a turn and its sub-agents remember until the turn ends.
type turnGrants struct {
	asking chan struct{} // It is full while a question is open, so that one thing is not asked twice at once.

	mu       sync.Mutex
	once     []grant.Grant
	denied   []denial
	noted    []int64        // the stored grants whose use has been recorded
	leftOver []grant.Record // the stored grants that were given once, while the turn was paused
	paused   bool
	// over says that the turn has ended. Only the commands that it left running use its grants from then on.
	over bool
}

// NewGranter returns the granter of a turn. A sub-agent's grants are those of its parent's conversation, for its own agent.
func NewGranter(p GranterParams) *Granter {
	g := &Granter{params: p, holder: grant.HolderOf(p.Agent, p.Key, p.SessionID)}
	if p.Job != "" {
		g.holder = grant.HolderOf(p.Agent, policy.JobKey(p.Agent, p.Job), "")
	}
	if p.Parent != nil {
		g.holder = p.Parent.holder
		g.holder.Agent = p.Agent
	}
	if p.Parent != nil && p.Parent.holder == g.holder {
		g.turn = p.Parent.turn
	} else {
		g.turn, g.isRoot = &turnGrants{asking: make(chan struct{}, 1)}, true
	}
	return g
}

// Holder returns whose the grants are that this turn is given for its conversation.
func (g *Granter) Holder() grant.Holder { return g.holder }

// Held returns the turn's grants of a kind. It does not count as a use of them.
func (g *Granter) Held(ctx context.Context, kind grant.Kind) ([]grant.Grant, error) {
	if g == nil {
		return nil, nil
	}
	g.turn.mu.Lock()
	defer g.turn.mu.Unlock()
	records, err := g.records(ctx)
	var held []grant.Grant
	for _, r := range records {
		if r.Kind == kind {
			held = append(held, r.Grant)
		}
	}
	return held, err
}

// Has reports whether a grant covers need, and asks nobody. It counts as a use: a command or an action that was allowed once is used up.
func (g *Granter) Has(ctx context.Context, need grant.Grant) (bool, error) {
	missing, err := g.use(ctx, []grant.Grant{need})
	return err == nil && len(missing) == 0, err
}

// Missing returns the needs that no grant covers. It does not count as a use.
func (g *Granter) Missing(ctx context.Context, needs ...grant.Grant) ([]grant.Grant, error) {
	if g == nil || len(needs) == 0 {
		return needs, nil
	}
	g.turn.mu.Lock()
	defer g.turn.mu.Unlock()
	records, err := g.records(ctx)
	return grant.Uncovered(records, needs), err
}

// records returns all that the turn holds, the grants that last before those for once. Those that are
// not stored have no id. The caller holds the turn's lock.
func (g *Granter) records(ctx context.Context) ([]grant.Record, error) {
	var lasting, once []grant.Record
	if !g.params.Audience.Shared {
		stored, err := grant.Of(ctx, g.params.Store, g.holder)
		if err != nil {
			return nil, err
		}
		for _, r := range stored {
			if r.Scope != grant.Once {
				lasting = append(lasting, r)
				continue
			}
			if g.turn.over { // It is another turn's.
				continue
			}
			once = append(once, r)
			if !slices.ContainsFunc(g.turn.leftOver, func(known grant.Record) bool { return known.ID == r.ID }) {
				g.turn.leftOver = append(g.turn.leftOver, r)
			}
		}
	}
	for _, given := range g.turn.once {
		once = append(once, grant.Record{Grant: given, Scope: grant.Once})
	}
	return append(lasting, once...), nil
}

// use returns the needs that no grant covers. If there are none, it records the use of the grants that cover them.
func (g *Granter) use(ctx context.Context, needs []grant.Grant) (missing []grant.Grant, err error) {
	if g == nil {
		return needs, nil
	}
	g.turn.mu.Lock()
	defer g.turn.mu.Unlock()
	records, err := g.records(ctx)
	if err != nil {
		return nil, err
	}
	if missing := grant.Uncovered(records, needs); len(missing) > 0 {
		return missing, nil
	}
	var used []grant.Record
	for _, need := range needs {
		used = append(used, records[slices.IndexFunc(records, func(r grant.Record) bool { return r.Covers(need) })])
	}
	return nil, g.recordUse(ctx, used)
}

// recordUse uses up the grants that were for one use, and stores the time of the others' first use in this turn.
func (g *Granter) recordUse(ctx context.Context, used []grant.Record) error {
	var changes []store.Change
	for _, r := range used {
		usedUp := r.Scope == grant.Once && r.IsSingleUse()
		switch {
		case usedUp && r.ID == 0:
			g.turn.once = slices.DeleteFunc(g.turn.once, func(given grant.Grant) bool { return given == r.Grant })
		case usedUp:
			changes = append(changes, store.RemoveGrant(r.ID))
		case r.ID != 0 && !slices.Contains(g.turn.noted, r.ID):
			g.turn.noted = append(g.turn.noted, r.ID)
			changes = append(changes, store.UseGrant(r.ID, g.params.Now()))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return g.params.Store.Apply(ctx, changes...)
}

// Close ends what was granted once, other than for the commands that are still running, and asks nothing more.
// If the turn has paused for an answer, those grants are stored for the run that goes on.
func (g *Granter) Close(ctx context.Context) error {
	if g == nil || !g.isRoot {
		return nil
	}
	g.turn.mu.Lock()
	defer g.turn.mu.Unlock()
	var changes []store.Change
	if !g.turn.paused {
		for _, r := range g.turn.leftOver {
			changes = append(changes, store.RemoveGrant(r.ID))
		}
	} else if len(g.turn.once) > 0 && !g.params.Audience.Shared {
		changes = append(changes, grant.Add(g.holder, grant.Once, g.params.Now(), g.turn.once...))
	}
	g.turn.once, g.turn.leftOver, g.turn.over = g.turn.reusable(), nil, true
	if len(changes) == 0 {
		return nil
	}
	return g.params.Store.Apply(ctx, changes...)
}
