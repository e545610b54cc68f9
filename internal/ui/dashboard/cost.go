package dashboard

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/ui/report"
)

const chartedDays = 30

// Cost is what an agent has spent of late.
type Cost struct {
	report.Spending
	Zone string `json:"zone"`
}

// ShowCost goes by the agent's days.
func ShowCost(ctx context.Context, rt *agent.Runtime, addr agent.Address) (Cost, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return Cost{}, err
	}
	spent, err := report.NewSpending(ctx, s, chartedDays)
	return Cost{spent, zoneName(s)}, err
}
