package window

import (
	"slices"
	"time"

	"github.com/chela-agent/chela/llm"
)

// A transcript finds turns and days among entries, whatever the window does with them.
type transcript []Entry

// latestTurns returns the index at which the last [carriedTurns] begin.
func (t transcript) latestTurns() int {
	turns, byUser := 0, 0
	for i, e := range slices.Backward(t) {
		if e.Role == llm.User {
			turns++
		}
		if e.byUser() {
			byUser++
		}
		if byUser == carriedTurns || turns == mostCarriedTurns {
			return i
		}
	}
	return 0
}

// turnOf returns the index of the message that began the turn of the entry at i.
func (t transcript) turnOf(i int) int {
	for i > 0 && t[i].Role != llm.User {
		i--
	}
	return i
}

// startOfToday returns the last midnight in now's zone, or the one before if no night has ended since.
func (t transcript) startOfToday(now time.Time) time.Time {
	year, month, day := now.Date()
	midnight, next := time.Date(year, month, day, 0, 0, 0, 0, now.Location()), now
	for _, e := range slices.Backward(t) {
		switch {
		case !e.byUser():
		case next.Sub(e.At) >= shortestNight:
			return midnight
		case e.At.Before(midnight):
			return midnight.AddDate(0, 0, -1)
		default:
			next = e.At
		}
	}
	return midnight
}

// turnStarts returns the index of each of the user's messages.
func (t transcript) turnStarts() (starts []int) {
	for i, e := range t {
		if e.Role == llm.User {
			starts = append(starts, i)
		}
	}
	return starts
}

// inRound reports whether the model is between a tool call and its reply.
func (t transcript) inRound() bool {
	return len(t) > 0 && t[len(t)-1].Role == llm.ToolResult
}

// awaitsModel reports whether a turn has stopped between a tool call and the model's reply.
func (t transcript) awaitsModel() bool {
	return t.inRound() || len(t) > 0 && len(t[len(t)-1].Calls) > 0
}
