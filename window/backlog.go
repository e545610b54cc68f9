package window

import (
	"math"
	"slices"
	"time"

	"github.com/chela-agent/chela/llm"
)

// A backlog finds the old text that could leave a window, and measures it in the provider's tokens.
type backlog struct {
	entries  transcript
	start    int64 // see [State.Start]
	covered  int64 // the last entry that a fold's summary covers
	renderer renderer
	scale    scale
}

func (w *Window) backlog() backlog {
	return backlog{
		entries: w.Entries, start: w.State.Start, covered: w.Head.latestSummary().Through,
		renderer: w.renderer(), scale: w.State.Cache.scale(),
	}
}

// size returns the tokens of some entries, as they are sent.
func (b backlog) size(entries []Entry) float64 {
	return float64(b.scale.corrected(b.renderer.size(entries...)))
}

// firstCarried returns the number of the oldest entry that a turn at the given time must carry word for word.
func (b backlog) firstCarried(now time.Time) int64 {
	first := b.entries.latestTurns()
	if first > 0 {
		today := b.entries.startOfToday(now)
		if i := slices.IndexFunc(b.entries[:first], func(e Entry) bool { return !e.At.Before(today) }); i >= 0 {
			first = b.entries.turnOf(i)
		}
	}
	if first == 0 {
		return b.start
	}
	return b.entries[first].Seq
}

// before divides the entries before the one numbered keep into the whole turns that a summary covers, and the rest.
func (b backlog) before(keep int64) (summarised, unsummarised []Entry) {
	end, covered := 0, 0
	for i, e := range b.entries.upTo(keep) {
		end = i
		if e.Role == llm.User && e.Seq <= b.covered+1 {
			covered = i
		}
	}
	return b.entries[:covered], b.entries[covered:end]
}

// removable is how many tokens of a request could have left it, for each of the accounts in [FoldState].
type removable struct{ summarised, unsummarised, bulky float64 }

// removable measures the turn under way, which must carry all from the entry numbered keep on.
func (b backlog) removable(d Draft, keep int64) removable {
	r := removable{bulky: b.excessBulk()}
	if !d.NoFolding {
		summarised, unsummarised := b.before(keep)
		r.summarised, r.unsummarised = b.size(summarised), b.size(unsummarised)
	}
	return r
}

// excessBulk returns what stubs would have saved in the turn under way. The turn before it keeps its results in any case.
func (b backlog) excessBulk() float64 {
	finished := b.entries[:max(b.entries.lastTurn(), 0)]
	older := finished[:max(finished.lastTurn(), 0)]
	tidied := b
	tidied.renderer.tidied = math.MaxInt64
	var bulky []Entry
	for _, e := range older {
		if tidied.renderer.stubbed(e) && !b.renderer.stubbed(e) {
			bulky = append(bulky, e)
		}
	}
	return b.size(bulky) - tidied.size(bulky)
}

// expectedUnsummarised returns the likely size of the old turns that lack a summary when the user returns from a pause,
// given that the pause has lasted from began until at. More turns are old if that return is on another day, and the
// chance of that is taken from the earlier pauses that lasted as long as this one has.
func (b backlog) expectedUnsummarised(began, at time.Time) float64 {
	sizes := map[int64]float64{}
	sizeAt := func(back time.Time) float64 {
		keep := b.firstCarried(back)
		if _, known := sizes[keep]; !known {
			_, unsummarised := b.before(keep)
			sizes[keep] = b.size(unsummarised)
		}
		return sizes[keep]
	}
	var pauses, total float64
	var previous time.Time
	for _, e := range b.entries {
		if !e.byUser() {
			continue
		}
		back := began.Add(e.At.Sub(previous))
		if !previous.IsZero() && back.After(at) {
			pauses, total = pauses+1, total+sizeAt(back.In(at.Location()))
		}
		previous = e.At
	}
	if pauses == 0 { // No pause has been so long, so it is taken for a night.
		return sizeAt(at.AddDate(0, 0, 1))
	}
	return total / pauses
}
