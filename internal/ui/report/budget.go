package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/budget"
	"github.com/chela-agent/chela/internal/store"
)

// Budget says what an agent has spent, and how near that is to its limits.
type Budget struct {
	Today  Tally          `json:"today"`
	Month  Tally          `json:"month"` // the calendar's
	Limits []budget.Limit `json:"limits"`
}

// MeterOf returns the meter of a runtime's spending.
func MeterOf(rt *agent.Runtime) budget.Meter {
	return budget.Meter{Config: rt.Config, Store: rt.Store, Now: rt.Now}
}

// NewBudget describes a session's agent.
func NewBudget(ctx context.Context, s *agent.Session) (Budget, error) {
	return BudgetOf(ctx, MeterOf(s.Runtime), s.Agent)
}

// BudgetOf describes an agent by a meter.
func BudgetOf(ctx context.Context, meter budget.Meter, settings config.Agent) (b Budget, err error) {
	now := meter.Now().In(settings.Zone)
	spent, err := meter.Store.Spending().Between(ctx, settings.ID, now.AddDate(0, 0, 1-now.Day()), now)
	if err != nil {
		return b, err
	}
	for _, each := range spent {
		b.Month.addSpent(each)
		if each.Day == now.Format(time.DateOnly) {
			b.Today.addSpent(each)
		}
	}
	b.Limits, err = meter.Limits(ctx, settings)
	return b, err
}

func (t *Tally) addSpent(s store.Spent) {
	t.Calls, t.Usage, t.Cost, t.Unpriced = t.Calls+s.Calls, t.Usage.Add(s.Usage), t.Cost+s.Cost, t.Unpriced+s.UnpricedCalls
}

// amount gives the cost or, if no call had a price, the tokens.
func (t Tally) amount() string {
	if t.Calls > 0 && t.Unpriced == t.Calls {
		return number(t.Usage.Input()+t.Usage.Output) + " tokens"
	}
	return budget.Dollars(t.Cost) + pick(t.Unpriced > 0, " or more", "")
}

// describeLimit says how a limit stands, and what to do if it is reached.
func describeLimit(l budget.Limit) string {
	if l.IsReached() {
		return fmt.Sprintf("%s; that is stopped, and `/budget lift` lets it go on", l)
	}
	return l.String()
}

// total says what the agent has spent.
func (b Budget) total() string {
	return b.Today.amount() + " today, " + b.Month.amount() + " this month"
}

// Text has a line for what was spent, and one for each limit.
func (b Budget) Text() string {
	lines := []string{"Spent: " + b.total()}
	for _, l := range b.Limits {
		lines = append(lines, "Budget: "+describeLimit(l))
	}
	return strings.Join(lines, "\n")
}
