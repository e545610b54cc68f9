package budget

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// paceDays is how many whole days set the pace. A week has each weekday once.
	paceDays = 7
	// recordDays is how far back a forecast looks to tell idle days from those before the first use. It covers any month.
	recordDays = 31
)

// A Forecast says what the calendar month comes to if its remaining days are like the latest. Amounts are in US dollars.
type Forecast struct {
	Total float64 `json:"total"`
	// Daily is the mean of the last Days whole days.
	Daily float64 `json:"daily"`
	Days  int     `json:"days"`
	// Reaches is the day, such as 2027-01-24, on which a limit that is not yet reached would be.
	Reaches string `json:"reaches,omitempty"`
}

// Forecast covers an agent's calls that have a price. It returns nil until a whole day has passed since one of those.
func (m Meter) Forecast(ctx context.Context, agent config.Agent) (*Forecast, error) {
	now := m.Now().In(agent.Zone)
	byDay, err := m.recentDays(ctx, agent.ID, now, func(s store.Spent) float64 { return s.Cost })
	return project(byDay, now, nil), err
}

// ForecastUnder is [Meter.Forecast] for all that a monthly limit of the agent counts. It returns nil for a daily one.
func (m Meter) ForecastUnder(ctx context.Context, agent config.Agent, l Limit) (*Forecast, error) {
	if l.Period != Month {
		return nil, nil
	}
	now := m.Now().In(agent.Zone)
	byDay, err := m.recentDays(ctx, l.Agent, now, counted)
	return project(byDay, now, &l), err
}

// recentDays returns the dollars of each day, with today's at index zero and yesterday's at one. It ends with the earliest that has any.
func (m Meter) recentDays(ctx context.Context, agentID string, now time.Time, dollars func(store.Spent) float64) ([]float64, error) {
	spent, err := m.Store.Spending().Between(ctx, agentID, daysFrom(now, -recordDays), now)
	byDate := map[string]float64{}
	for _, s := range spent {
		byDate[s.Day] += dollars(s)
	}
	days := make([]float64, recordDays+1)
	for ago := range days {
		days[ago] = byDate[daysFrom(now, -ago).Format(time.DateOnly)]
	}
	for len(days) > 0 && days[len(days)-1] == 0 {
		days = days[:len(days)-1]
	}
	return days, err
}

// daysFrom returns noon on another day, since a change of the clocks may skip other times.
func daysFrom(now time.Time, days int) time.Time {
	return time.Date(now.Year(), now.Month(), now.Day()+days, 12, 0, 0, 0, now.Location())
}

// project extends what [Meter.recentDays] returned to the month's end. Today counts for no less than the mean. The limit may be nil.
func project(byDay []float64, now time.Time, l *Limit) *Forecast {
	if len(byDay) < 2 {
		return nil
	}
	f := &Forecast{Days: min(len(byDay)-1, paceDays)}
	for _, dollars := range byDay[1 : 1+f.Days] {
		f.Daily += dollars / float64(f.Days)
	}
	for _, dollars := range byDay[1:min(len(byDay), now.Day())] {
		f.Total += dollars
	}
	f.Total += max(byDay[0]-f.Daily, 0)
	for ahead := 0; daysFrom(now, ahead).Month() == now.Month(); ahead++ {
		f.Total += f.Daily
		if l != nil && !l.IsReached() && f.Reaches == "" && f.Total >= l.Ceiling() {
			f.Reaches = daysFrom(now, ahead).Format(time.DateOnly)
		}
	}
	return f
}
