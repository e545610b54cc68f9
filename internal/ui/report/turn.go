package report

import (
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/store"
)

// A RunningCost adds up the turns of one run of `chela chat`.
type RunningCost struct{ all Tally }

// Add counts a turn's calls and the renewals before it, and returns a line on them and on the cost so far.
func (c *RunningCost) Add(calls, renewals []store.Call) string {
	var turn Tally
	for _, call := range calls {
		turn.add(call)
		c.all.add(call)
	}
	parts := []string{number(turn.Usage.Input()) + " in", number(turn.Usage.Output) + " out"}
	if turn.Usage.CacheRead > 0 {
		parts[0] += fmt.Sprintf(" (%d%% cached)", 100*turn.Usage.CacheRead/turn.Usage.Input())
	}
	if turn.Unpriced == 0 {
		parts = append(parts, dollars(&turn.Cost))
	}
	for _, call := range renewals {
		c.all.add(call)
	}
	if len(renewals) > 0 {
		parts = append(parts, fmt.Sprintf("cache renewed %d×", len(renewals)))
	}
	if c.all.Cost > 0 {
		parts = append(parts, pick(c.all.Unpriced > 0, "over ", "")+dollars(&c.all.Cost)+" so far")
	}
	return strings.Join(parts, " · ")
}
