package dashboard

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/ui/report"
)

const chartedDays = 30

// A costView is what an agent has spent of late.
type costView struct {
	report.Spending
	// Names has the name of each turn's conversation or job, by its key.
	Names map[string]string `json:"names"`
	Zone  string            `json:"zone"`
}

// showCost sums what an agent has spent, by the days of its own zone.
func showCost(ctx context.Context, rt *agent.Runtime, addr agent.Address) (costView, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return costView{}, err
	}
	spent, err := report.NewSpending(ctx, s, chartedDays)
	names := map[string]string{}
	for i, turn := range spent.Turns {
		spent.Turns[i].Diff = rt.Mask(turn.Diff) // It outlasts the removal of a secret from a file.
		if _, found := names[turn.Key]; !found {
			names[turn.Key] = titleOfKey(ctx, s, turn.Key)
		}
	}
	return costView{spent, names, zoneName(s)}, err
}
