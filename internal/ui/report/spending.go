package report

import (
	"context"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/budget"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/bill"
	"github.com/chela-agent/chela/llm"
)

// Spending is what an agent's conversations cost, by the provider's counts. It
// has diffs, which can hold retracted text, so it is not for a model to read.
type Spending struct {
	Days  []Day       `json:"days"`  // oldest first, in the user's zone
	Turns []KeyedTurn `json:"turns"` // the latest, oldest first
	// Month is the calendar's so far, and Forecast what all of it may come to. That is nil while there is nothing to go by.
	Month    Tally            `json:"month"`
	Forecast *budget.Forecast `json:"forecast,omitempty"`
	Limits   []Limit          `json:"limits"`
	Savings  bill.Savings     `json:"savings"` // over the days
}

// A Limit says how near the agent is to one limit of the budget.
type Limit struct {
	budget.Limit
	Text string `json:"text"`
	// Forecast is that of the spending that a monthly limit counts, which may be all agents'.
	Forecast *budget.Forecast `json:"forecast,omitempty"`
}

// A Day counts heartbeats, and renewals of the cache, separately from all other calls.
type Day struct {
	Date       string `json:"date"`
	Turns      Tally  `json:"turns"`
	Heartbeats Tally  `json:"heartbeats"`
	Renewals   Tally  `json:"renewals"`
}

// A Tally adds up calls.
type Tally struct {
	Calls    int       `json:"calls"`
	Usage    llm.Usage `json:"usage"`
	Cost     float64   `json:"cost"`     // US dollars, of the calls that have a price
	Unpriced int       `json:"unpriced"` // how many have none
}

// A KeyedTurn is a turn of any conversation.
type KeyedTurn struct {
	Turn
	Key  string `json:"key"`
	Diff string `json:"diff"` // how the head had changed, if the cache was missed
}

const chartedTurns = 60

// NewSpending covers the given number of days, today included. The days count deleted conversations too.
func NewSpending(ctx context.Context, s *agent.Session, days int) (spent Spending, err error) {
	now := s.Runtime.Now().In(s.Agent.Zone)
	first := time.Date(now.Year(), now.Month(), now.Day()-days+1, 12, 0, 0, 0, now.Location())
	spent.Days, err = spendingByDay(ctx, s, first, days)
	if err != nil {
		return spent, err
	}
	if err := spent.addBudget(ctx, s); err != nil {
		return spent, err
	}
	calls, err := s.Runtime.Store.Calls().Since(ctx, policy.KeyPrefix(s.Agent.ID), first.Add(-12*time.Hour))
	spent.Turns, spent.Savings = keyedTurns(calls, s.Agent.Zone), bill.Saved(calls, bill.PricesOf(s))
	return spent, err
}

func (spent *Spending) addBudget(ctx context.Context, s *agent.Session) error {
	b, err := NewBudget(ctx, s)
	if err != nil {
		return err
	}
	meter := MeterOf(s.Runtime)
	spent.Month, spent.Limits = b.Month, []Limit{}
	for _, l := range b.Limits {
		forecast, err := meter.ForecastUnder(ctx, s.Agent, l)
		if err != nil {
			return err
		}
		spent.Limits = append(spent.Limits, Limit{l, describeLimit(l), forecast})
	}
	spent.Forecast, err = meter.Forecast(ctx, s.Agent)
	return err
}

func spendingByDay(ctx context.Context, s *agent.Session, first time.Time, count int) ([]Day, error) {
	days, byDate := make([]Day, count), map[string]*Day{}
	for i := range days {
		days[i].Date = first.AddDate(0, 0, i).Format(time.DateOnly)
		byDate[days[i].Date] = &days[i]
	}
	sums, err := s.Runtime.Store.Spending().Between(ctx, s.Agent.ID, first, first.AddDate(0, 0, count-1))
	for _, sum := range sums {
		switch day := byDate[sum.Day]; {
		case day == nil:
		case sum.Purpose == store.Heartbeat:
			day.Heartbeats.addSpent(sum)
		case sum.Purpose == store.Renewal:
			day.Renewals.addSpent(sum)
		default:
			day.Turns.addSpent(sum)
		}
	}
	return days, err
}

// keyedTurns returns the latest turns among the calls of several conversations.
func keyedTurns(calls []store.KeyedCall, zone *time.Location) []KeyedTurn {
	turns, byKey := []KeyedTurn{}, map[string][]store.Call{}
	for _, call := range calls {
		if call.Purpose != store.Heartbeat && call.Purpose != store.Renewal {
			byKey[call.Key] = append(byKey[call.Key], call.Call)
		}
	}
	for key, calls := range byKey {
		for _, turnCalls := range byTurn(calls) {
			turn := KeyedTurn{Turn: newTurn(turnCalls, zone), Key: key}
			for _, call := range turnCalls {
				turn.Diff += call.Diff
			}
			turns = append(turns, turn)
		}
	}
	slices.SortStableFunc(turns, func(a, b KeyedTurn) int { return a.At.Compare(b.At) })
	return turns[max(0, len(turns)-chartedTurns):]
}

func (t *Tally) add(call store.Call) {
	t.Calls++
	t.Usage = t.Usage.Add(call.Usage)
	if call.Cost == nil {
		t.Unpriced++
	} else {
		t.Cost += *call.Cost
	}
}
