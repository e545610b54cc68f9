package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/chela-agent/chela/bench/internal/meter"
)

// exampleTurn points the SDK at the meter's provider, in place of its hosted default.
const exampleTurn = `ANTHROPIC_BASE_URL=$METER_URL ANTHROPIC_API_KEY=meter "$0" -workspace "$METER_WORKSPACE" -now "$METER_NOW" "$MESSAGE"`

// measureExample plays the spread through a build of examples/agent.
func (b *bench) measureExample(ctx context.Context, binary string) error {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return err
	}
	b.example, err = eachDay(spread(b.seed), func(day meter.Day) (meter.Report, error) {
		return play(ctx, meter.Options{Day: day, API: meter.Anthropic, Command: []string{"sh", "-c", exampleTurn, binary}})
	})
	return err
}

// exampleRows holds the example, on every day, to chela's bill with cacheRetention unset, as the example has it.
func (b *bench) exampleRows() []row {
	mean, worst := 0.0, 0.0
	for i, day := range b.example {
		share := float64(day.Bill) / float64(b.unset[i].chela.Bill)
		mean, worst = mean+share/float64(len(b.example)), max(worst, share)
	}
	bill := row{
		fmt.Sprintf("The library's example: bill as a share of chela's, %d days", len(b.example)), "at most 1 on every day",
		fmt.Sprintf("mean %.3f, worst %.3f", mean, worst), gate(worst <= 1),
	}
	rewrites, shares := rewritesRow(b.example), sharesRow(b.example)
	rewrites.measure = "The library's example: turns that rewrote a warm prefix"
	shares.measure = "The library's example: shares of what the model must see"
	return []row{bill, rewrites, shares}
}
