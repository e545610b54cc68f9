package budget_test

import (
	"fmt"
	"testing"

	"github.com/chela-agent/chela/internal/guard/budget"
)

func describe(f *budget.Forecast) string {
	if f == nil {
		return "none"
	}
	return fmt.Sprintf("$%.2f at $%.2f over %d days %s", f.Total, f.Daily, f.Days, f.Reaches)
}

// forecasts describes main's own forecast, and that under its first limit.
func (r *rig) forecasts() string {
	main := r.agent("main")
	own, err := r.Forecast(r.Context(), main)
	r.must(err)
	limits, err := r.Limits(r.Context(), main)
	r.must(err)
	under, err := r.ForecastUnder(r.Context(), main, limits[0])
	r.must(err)
	return describe(own) + "| " + describe(under)
}

func TestAForecastGoesByTheLatestWholeDays(t *testing.T) {
	r := newRig(t, `budget: {monthly: 50}`, ``)
	check := func(want string) {
		t.Helper()
		if got := r.forecasts(); got != want {
			t.Errorf("on %s got %q, want %q", r.now.Format("Jan 2"), got, want)
		}
	}
	r.spend("main", attended, 2)
	r.spend("work", attended, 4)
	check("none| none")

	r.now = r.now.AddDate(0, 0, 1) // Today counts for no less than the mean.
	check("$4.00 at $2.00 over 1 days | $12.00 at $6.00 over 1 days ")

	r.now = r.now.AddDate(0, 0, 1) // A new month goes by the last one's days, idle ones too.
	check("$28.00 at $1.00 over 2 days | $84.00 at $3.00 over 2 days 2027-02-17")
	r.spend("main", attended, 7)
	check("$34.00 at $1.00 over 2 days | $88.00 at $3.00 over 2 days 2027-02-16")

	r.now = r.now.AddDate(0, 0, 7)
	check("$28.00 at $1.00 over 7 days | $28.00 at $1.00 over 7 days ")
}
