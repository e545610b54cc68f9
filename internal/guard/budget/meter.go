package budget

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// liftsMemo holds what the owner has added to limits, by their ids.
	liftsMemo    = "budget lifts"
	noticePrefix = "budget "
)

// A Meter compares spending with the config's limits. It keeps no state, and is safe for concurrent use.
type Meter struct {
	Config *config.Config
	Store  *store.Store
	Now    func() time.Time
}

// Admit fails with an [*Error] if a limit forbids another call of an agent's. It leaves a notice for the owner, once, when
// a limit is near and when it is reached. For attended work with no budget set, it reads nothing.
func (m Meter) Admit(ctx context.Context, agent config.Agent, unattended bool) error {
	now := m.Now().In(agent.Zone)
	limits := slices.DeleteFunc(limitsOf(m.Config, agent, now), func(l Limit) bool { return l.IsDefault() && !unattended })
	if err := m.measure(ctx, limits, now); err != nil {
		return fmt.Errorf("cannot check the budget: %w", err)
	}
	// While one limit stops the work, another that is only near is no news.
	if at := slices.IndexFunc(limits, Limit.IsReached); at >= 0 {
		return errors.Join(&Error{limits[at]}, m.tell(ctx, limits[at]))
	}
	for _, l := range limits {
		if l.isNear() {
			if err := m.tell(ctx, l); err != nil {
				return err
			}
		}
	}
	return nil
}

// Limits returns how each of the limits on an agent's calls stands.
func (m Meter) Limits(ctx context.Context, agent config.Agent) ([]Limit, error) {
	now := m.Now().In(agent.Zone)
	limits := limitsOf(m.Config, agent, now)
	return limits, m.measure(ctx, limits, now)
}

// measure fills in what has been spent against some limits, and added to them.
func (m Meter) measure(ctx context.Context, limits []Limit, now time.Time) error {
	if len(limits) == 0 {
		return nil
	}
	for i := range limits {
		l := &limits[i]
		spent, err := m.Store.Spending().Between(ctx, l.Agent, l.Period.start(now), now)
		if err != nil {
			return err
		}
		for _, s := range spent {
			if !l.IsDefault() || s.Unattended && !m.Config.Agents.Budget(s.Agent).Daily.IsSet() {
				l.Spent += counted(s)
				l.UnpricedTokens += s.UnpricedTokens
			}
		}
	}
	var lifts map[string]float64
	_, err := m.Store.Memos().Recall(ctx, liftsMemo, &lifts)
	for i, l := range limits {
		limits[i].Lifted = lifts[l.id()]
	}
	return err
}

// counted returns the dollars that some spending counts for under a limit.
func counted(s store.Spent) float64 { return s.Cost + float64(s.UnpricedTokens)*unpricedPerMillion/1e6 }

// tell leaves the notice of how a limit stands, unless it has been left. Its id decides that, in every process alike.
func (m Meter) tell(ctx context.Context, l Limit) error {
	id := fmt.Sprintf("%s%s %g reached=%t", noticePrefix, l.id(), l.Ceiling(), l.IsReached())
	_, err := m.Store.Notices().Get(ctx, id)
	if !errors.Is(err, store.ErrNoNotice) {
		return err
	}
	n := store.Notice{ID: id, At: m.Now(), Text: l.notice()}
	return m.Store.Apply(ctx, store.Notify(n, store.Unseen))
}

// AgentOf reports whether a notice is about the budget, and returns the agent whose owner is to hear it, or "" for the default one.
func AgentOf(n store.Notice) (agentID string, ofBudget bool) {
	_, scope, _ := strings.Cut(n.ID, " agent:")
	agentID, _, _ = strings.Cut(scope, " ")
	return agentID, strings.HasPrefix(n.ID, noticePrefix)
}

// ErrNothingToLift says that no limit is near.
var ErrNothingToLift = errors.New("no limit is near")

// Lift lets an agent spend so many dollars more, for the rest of their periods, under each limit that is near or reached.
// Zero stands for each limit's own amount.
func (m Meter) Lift(ctx context.Context, agent config.Agent, dollars float64) error {
	limits, err := m.Limits(ctx, agent)
	if err != nil {
		return err
	}
	limits = slices.DeleteFunc(limits, func(l Limit) bool { return !l.isNear() })
	if len(limits) == 0 {
		return ErrNothingToLift
	}
	for i, l := range limits {
		more := dollars
		if more == 0 {
			more = max(l.Amount, 1)
		}
		// The call that reached a limit may have gone past it, and that must not use up the lift.
		limits[i].Lifted = max(l.Ceiling(), l.Spent) + more - l.Amount
	}
	over := m.Now().AddDate(0, -2, 0).Format(time.DateOnly)
	return m.Store.Apply(ctx, store.Revise(liftsMemo, func(lifts *map[string]float64) error {
		if *lifts == nil {
			*lifts = map[string]float64{}
		}
		maps.DeleteFunc(*lifts, func(id string, _ float64) bool { return id < over })
		for _, l := range limits {
			(*lifts)[l.id()] = l.Lifted
		}
		return nil
	}))
}
