package window

import (
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/base/tokens"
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

// InstructionsTag is the [Entry.Tag] of what an app asks of all its turns. The latest such entry outlasts every fold.
const InstructionsTag = "instructions"

func (e Entry) byUser() bool { return e.Role == llm.User && e.Tag == "" }

// firstCarried returns the number of the oldest entry that a turn at the given time must carry word for word.
func (w *Window) firstCarried(now time.Time) int64 {
	first := transcript(w.Entries).latestTurns()
	if first > 0 {
		today := transcript(w.Entries).startOfToday(now)
		for i, e := range w.Entries[:first] {
			if !e.At.Before(today) {
				first = transcript(w.Entries).turnOf(i)
				break
			}
		}
	}
	if first == 0 {
		return w.State.Start
	}
	return w.Entries[first].Seq
}

// latestSummary returns the summary that reaches furthest, whether or not it is sent yet.
func (w *Window) latestSummary() Summary {
	if w.Head.Prepared != nil {
		return *w.Head.Prepared
	}
	return w.Head.Summary
}

// foldable divides the entries before the one numbered keep into the whole turns that a summary covers, and the rest.
func (w *Window) foldable(keep int64) (summarised, unsummarised []Entry) {
	end, covered := 0, 0
	for i, e := range w.Entries {
		if e.Seq > keep {
			break
		}
		end = i
		if e.Role == llm.User && e.Seq <= w.latestSummary().Through+1 {
			covered = i
		}
	}
	return w.Entries[:covered], w.Entries[covered:end]
}

// dropSummarised takes out the turns that a summary covers and that need not be carried. As that changes all
// that follows the head, and takes notices with it, it belongs to a rebuild.
func (w *Window) dropSummarised(d Draft) {
	gone, _ := w.foldable(w.State.Fold.Keep)
	if len(gone) == 0 || d.NoFolding {
		return
	}
	s := w.latestSummary()
	s.Instructions, s.Skills = w.Head.Summary.Instructions, withSkillsOf(gone, w.Head.Summary.Skills)
	for _, e := range gone {
		if e.Tag == InstructionsTag {
			s.Instructions = e.Text
		}
	}
	before := int(w.size(gone)) + w.summarySize()
	w.Head.Summary, w.Head.Prepared, w.HeadChanged = s, nil, true
	w.archive(len(gone))
	w.State.Fold.Spared += before - w.summarySize()
}

// summarySize returns the provider's tokens for the summary, as it is sent.
func (w *Window) summarySize() int {
	return w.Corrected(tokens.Estimate(w.summaryText()))
}

// archive moves the first n entries out of the window.
func (w *Window) archive(n int) {
	w.State.Start = w.Entries[n-1].Seq + 1
	w.Folded, w.Entries = slices.Concat(w.Folded, w.Entries[:n]), w.Entries[n:] // A copy of the window must not share the new end.
	w.State.Tidied, w.State.Cache.Compacted = max(w.State.Tidied, w.State.Start-1), true
}
