package window

import (
	"slices"
	"time"

	"github.com/chela-agent/chela/llm"
)

const (
	// carriedTurns is how many of the user's turns stay word for word, whatever their age.
	carriedTurns = 20
	// mostCarriedTurns bounds how far back those are sought among turns that no user began, such as a job's.
	mostCarriedTurns = 5 * carriedTurns
	// shortestNight is the least pause that can part two days. One who writes on past midnight has not begun a new one.
	shortestNight = 4 * time.Hour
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

// lastTurn returns the index of the last message in the user's role, or -1.
func (t transcript) lastTurn() int {
	for i, e := range slices.Backward(t) {
		if e.Role == llm.User {
			return i
		}
	}
	return -1
}

// beforeLastTurn returns the number of the entry before the last turn, or 0 if there is no turn.
func (t transcript) beforeLastTurn() int64 {
	if i := t.lastTurn(); i >= 0 {
		return t[i].Seq - 1
	}
	return 0
}

// upTo returns the entries up to the one with that number.
func (t transcript) upTo(seq int64) transcript {
	if end := slices.IndexFunc(t, func(e Entry) bool { return e.Seq > seq }); end >= 0 {
		return t[:end]
	}
	return t
}

// lastStep returns the model's last message and the results of its calls. It needs a transcript that is in a round.
func (t transcript) lastStep() transcript {
	start := len(t) - 1
	for start > 0 && t[start].Role == llm.ToolResult {
		start--
	}
	return t[start:]
}

// instructions returns the text of the last entry with [InstructionsTag], or else earlier.
func (t transcript) instructions(earlier string) string {
	for _, e := range slices.Backward(t) {
		if e.Tag == InstructionsTag {
			return e.Text
		}
	}
	return earlier
}

func (t transcript) hasThinking() bool {
	return slices.ContainsFunc(t, func(e Entry) bool { return e.Replay != nil })
}

// endsWithMessage reports whether the last entry is a message that awaits the model's answer.
func (t transcript) endsWithMessage() bool { return len(t) > 0 && t[len(t)-1].Role == llm.User }

// inRound reports whether the model is between a tool call and its reply.
func (t transcript) inRound() bool {
	return len(t) > 0 && t[len(t)-1].Role == llm.ToolResult
}

// awaitsModel reports whether a turn has stopped between a tool call and the model's reply.
func (t transcript) awaitsModel() bool {
	return t.inRound() || len(t) > 0 && len(t[len(t)-1].Calls) > 0
}
