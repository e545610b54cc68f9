package window

import (
	"math"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
)

// Text that could leave the window costs a little with each request, and getting rid of it has a price: a summary's, or that
// of writing the cache again. The window pays the rent until it has come to that price, and then pays the price. Whatever the
// future holds, that costs at most twice the best choice. Where the text piles up steadily it is the best choice, since the
// cost of a cycle is least when its rent equals its price. All sums are in units of the model's base price for input.

// FoldState is what a window knows of the text that could leave it.
type FoldState struct {
	// Positions in the transcript, as [Entry.Seq].
	Keep   int64 `json:"keep,omitempty"`   // from here on, the turn under way must carry all
	Skills int64 `json:"skills,omitempty"` // from here on, skills are in use
	Tried  int64 `json:"tried,omitempty"`  // the last entry when a fold was last tried

	// The rent that has been paid.
	Unsummarised float64 `json:"unsummarised,omitempty"` // on old turns that lack a summary
	Summarised   float64 `json:"summarised,omitempty"`   // on those that wait for a rebuild
	Bulky        float64 `json:"bulky,omitempty"`        // on results that could be stubs
	PerToken     float64 `json:"perToken,omitempty"`     // on each token, since the cache was last cold

	// Spared is how many of the provider's tokens folds keep out of each request. It starts again from zero at a
	// compaction, and when a window that had kept those tokens would have needed one.
	Spared int `json:"spared,omitempty"`

	// Uncached says that the provider did not reuse the prefix, the last time that it could have.
	Uncached bool `json:"uncached,omitempty"`
	Failures int  `json:"failures,omitempty"` // of folds, in a row
	// Overdue says that no fold was made in the pause before this turn, though one was due and would still pay.
	Overdue bool `json:"overdue,omitempty"`
}

// AfterFold is the cause of a rebuild that gives up a warm cache to be rid of folded turns.
const AfterFold = "older turns were folded"

// foldLead is how long before a cache lapses a fold is begun.
const foldLead = time.Minute

// A pricing works out what a window's text costs at the rates of a draft's model.
type pricing struct {
	window *Window
	draft  Draft
}

func (w *Window) pricing(d Draft) pricing { return pricing{w, d} }

// writeRate returns the price of a token of the stable prefix when the cache is cold.
func (p pricing) writeRate() float64 {
	w, d := p.window, p.draft
	rates := d.Rates(w.State.Cache.Input)
	switch {
	case w.State.Cache.TTL == 0:
		return rates.Input
	case w.State.Cache.long():
		return rates.LongWrite
	}
	return rates.Write
}

// readRate returns the least that a token of the prefix can cost.
func (p pricing) readRate() float64 {
	w, d := p.window, p.draft
	if w.State.Fold.Uncached || w.State.Cache.TTL == 0 && d.MarksCache() {
		return p.writeRate()
	}
	return d.Rates(w.State.Cache.Input).Read
}

// size returns the provider's tokens for some entries, as they are sent.
func (w *Window) size(entries []Entry) float64 {
	size := 0
	for _, e := range entries {
		size += messageSize(w.message(e), tokens.Estimate)
	}
	return float64(w.Corrected(size))
}

// payRent adds a request that found the cache warm, or did not.
func (p pricing) payRent(warm bool) {
	w, d := p.window, p.draft
	f := &w.State.Fold
	if w.State.Cause == "" {
		f.Uncached = !warm
	}
	rate := p.readRate()
	if !warm {
		f.PerToken, rate = 0, p.writeRate()
	}
	f.PerToken, f.Overdue = f.PerToken+rate, false
	pay := func(account *float64, size float64) {
		*account += size * rate
		if size <= 0 {
			*account = 0
		}
	}
	var summarised, unsummarised []Entry
	if !d.NoFolding {
		summarised, unsummarised = w.foldable(f.Keep)
	}
	pay(&f.Summarised, w.size(summarised))
	pay(&f.Unsummarised, w.size(unsummarised))
	pay(&f.Bulky, p.excessBulk())
}

// excessBulk returns what stubs would have saved in the turn under way.
func (p pricing) excessBulk() float64 {
	w := p.window
	turns := transcript(w.Entries).turnStarts()
	if len(turns) < 2 {
		return 0
	}
	tidied := *w
	tidied.State.Tidied = w.State.Last
	var bulky []Entry
	for _, e := range w.Entries[:turns[len(turns)-2]] {
		if tidied.stubbed(e) && !w.stubbed(e) {
			bulky = append(bulky, e)
		}
	}
	return w.size(bulky) - tidied.size(bulky)
}

// foldPrice returns the price of the two requests of a fold, for notes and for the summary. It doubles with each
// failure, so that a model that cannot summarise is asked ever more seldom.
func (p pricing) foldPrice() float64 {
	w, d := p.window, p.draft
	size := w.State.Cache.Input
	output := min(tokens.Estimate(w.latestSummary().Text), foldTokens)
	if output == 0 {
		output = foldTokens / 2
	}
	price := 2*p.readRate()*float64(size) + d.Rates(size).Output*float64(output)
	return math.Ldexp(price, w.State.Fold.Failures)
}

// FoldDue returns when [Window.Fold] should be called if no message comes first, or the zero time. That is at the start of a
// pause once the old turns' rent has come to a fold's price. Otherwise it is just before the cache lapses, if the rent
// that the user's return can be expected to bring makes up the difference. Days are those of now's zone.
func (w *Window) FoldDue(d Draft, now time.Time) time.Time {
	f, used := w.State.Fold, w.State.Cache.Used
	entries := transcript(w.Entries)
	if d.NoFolding || used.IsZero() || f.Tried == w.State.Last || entries.latestTurns() == 0 || entries.awaitsModel() {
		return time.Time{}
	}
	price := w.pricing(d).foldPrice()
	pause := used.Add(llm.ShortTTL - foldLead)
	if f.Unsummarised >= price {
		return pause
	}
	lapse := w.Lapses(d).Add(-foldLead)
	if lapse.Before(pause) {
		lapse = pause
	}
	if f.Unsummarised+w.pricing(d).expectedRent(lapse.In(now.Location())) >= price {
		return lapse
	}
	return time.Time{}
}

// expectedRent returns what the turns that lack a summary will cost from the user's return until the cache is next cold,
// given that there has been no message by the time at. More of them are old if that return is on another day, and the
// chance of that is taken from the earlier pauses that lasted as long as this one has.
func (p pricing) expectedRent(at time.Time) float64 {
	w := p.window
	sizes := map[int64]float64{}
	old := func(back time.Time) float64 {
		keep := w.firstCarried(back)
		if _, known := sizes[keep]; !known {
			_, unsummarised := w.foldable(keep)
			sizes[keep] = w.size(unsummarised)
		}
		return sizes[keep]
	}
	began := w.State.Cache.Used
	var pauses, total float64
	var previous time.Time
	for _, e := range w.Entries {
		if !e.byUser() {
			continue
		}
		if pause := e.At.Sub(previous); !previous.IsZero() && began.Add(pause).After(at) {
			pauses, total = pauses+1, total+old(began.Add(pause).In(at.Location()))
		}
		previous = e.At
	}
	if pauses == 0 { // No pause has been so long, so it is taken for a night.
		pauses, total = 1, old(at.AddDate(0, 0, 1))
	}
	return total / pauses * max(w.State.Fold.PerToken, p.writeRate())
}

// foldOverdue reports whether a turn that begins now should make up for a fold that was missed. One that fell due only
// just now may be under way elsewhere.
func (p pricing) foldOverdue(now time.Time) bool {
	w, d := p.window, p.draft
	if now.Sub(w.State.Cache.Used) <= llm.ShortTTL {
		return false
	}
	due := w.FoldDue(d, now)
	if due.IsZero() || now.Sub(due) <= llm.ShortTTL {
		return false
	}
	_, unsummarised := w.foldable(w.firstCarried(now))
	rent := w.State.Fold.Unsummarised + w.size(unsummarised)*max(w.State.Fold.PerToken, p.writeRate())
	return len(unsummarised) > 0 && rent >= p.foldPrice()
}

// rewriteIfItPays gives up part of a warm cache, after a pause, to be rid of text whose rent has come to the price of that.
// It serves the caches that last so long that they are seldom cold. It reports whether it has rebuilt the head.
func (w *Window) rewriteIfItPays(d Draft, now time.Time) (rebuilt bool) {
	f := w.State.Fold
	if now.Sub(w.State.Cache.Used) <= llm.ShortTTL || w.State.Cause != "" {
		return false
	}
	if f.Summarised > 0 && !d.NoFolding {
		next := *w
		next.rebuild(d, AfterFold)
		if price, _ := w.pricing(d).rewritePrice(&next); f.Summarised+f.Bulky >= price {
			*w = next
			return true
		}
	}
	if turns := transcript(w.Entries).turnStarts(); f.Bulky > 0 && w.State.Cache.StableTTL == 0 && len(turns) > 0 {
		next := *w
		next.State.Tidied, next.State.Stripped = max(w.State.Tidied, w.Entries[turns[len(turns)-1]].Seq-1), w.State.Last
		if price, intact := w.pricing(d).rewritePrice(&next); f.Bulky >= price {
			*w = next
			w.State.Cache.Intact, w.State.Fold.Bulky = intact, 0
		}
	}
	return false
}

// rewritePrice returns what it costs to write, and not read, the part of next's request that differs from w's, and the size of the rest.
func (p pricing) rewritePrice(next *Window) (price float64, intact int) {
	w := p.window
	before, after := w.Request(), next.Request()
	size := w.Corrected(Estimate(after))
	if before.System == after.System && slices.EqualFunc(before.Tools, after.Tools, sameTool) {
		same := 0
		for same < min(len(before.Messages), len(after.Messages)) && sameMessage(before.Messages[same], after.Messages[same]) {
			same++
		}
		after.Messages = after.Messages[:same]
		intact = w.Corrected(Estimate(after))
	}
	return float64(size-intact) * (p.writeRate() - p.readRate()), intact
}

// sameMessage compares what tidying can change.
func sameMessage(a, b llm.Message) bool {
	return a.Text == b.Text && a.Replay == b.Replay && len(a.Images) == len(b.Images)
}
