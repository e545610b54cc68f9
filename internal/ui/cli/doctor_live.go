package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/budget"
	"github.com/chela-agent/chela/internal/provider/catalog"
	"github.com/chela-agent/chela/internal/ui/doctor"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// A liveCheck shows the trials of `chela doctor --live` as they end.
type liveCheck struct{ *invocation }

// run returns the report with the trials and their findings. With --json it prints nothing.
func (c liveCheck) run(ctx context.Context, s *agent.Session, r doctor.Report) doctor.Report {
	allAgents := c.address.Agent == ""
	if c.json {
		return doctor.Live(ctx, s, allAgents, r, func(doctor.Trial) {})
	}
	look := terminal.LookOf(os.Stdout)
	// Output that cannot be written fails again with the findings, and is reported then.
	_ = c.print("Trying each model and chat account. A model on your own machine may take minutes to load.\n\n")
	r = doctor.Live(ctx, s, allAgents, r, func(t doctor.Trial) { _ = c.printRows(trialRows(t, look)) })
	_ = c.print(trialsCost(r.Trials))
	return r
}

func trialRows(t doctor.Trial, look terminal.Look) []string {
	styles := map[doctor.Outcome]terminal.Style{
		doctor.Passed: terminal.Green, doctor.Failed: terminal.Red, doctor.Unsettled: terminal.Yellow,
	}
	rows := []string{look.Paint(terminal.Bold, terminal.Printable(t.Subject))}
	for _, step := range t.Steps {
		row := "  " + look.Paint(styles[step.Outcome], fmt.Sprintf("%-9s", step.Outcome)) + step.Name
		if step.Detail != "" {
			row += " (" + terminal.Printable(step.Detail) + ")"
		}
		rows = append(rows, row)
	}
	if t.Tokens > 0 {
		price := "of unknown price"
		if t.Cost != nil {
			price = "for " + budget.Dollars(*t.Cost)
		}
		rows = append(rows, fmt.Sprintf("  used     %s tokens %s", humanize.Comma(int64(t.Tokens)), price))
	}
	return append(rows, "")
}

// trialsCost returns a paragraph on what the trials cost together, or "" if none has a price.
func trialsCost(trials []doctor.Trial) string {
	var total float64
	var unpriced []string
	for _, t := range trials {
		if t.Cost != nil {
			total += *t.Cost
		} else if t.Tokens > 0 {
			unpriced = append(unpriced, t.Subject)
		}
	}
	if total == 0 {
		return ""
	}
	text := "This cost " + budget.Dollars(total)
	if len(unpriced) > 0 {
		text += " without " + strings.Join(unpriced, " and ")
	}
	return text + ".\nUnless the config or the provider gives one, a price is that in " + catalog.Source() + ".\n\n"
}
