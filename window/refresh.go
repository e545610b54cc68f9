package window

import (
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/base/diff"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
)

// AfterRejection is the cause of the rebuild that [State.Suspect] asks for.
const AfterRejection = "the last request was rejected"

// AfterFold is the cause of a rebuild that gives up a warm cache to be rid of folded turns.
const AfterFold = "older turns were folded"

// Refresh brings the window up to date before a user's message, and returns the
// notice, if any, that must travel with that message.
func (w *Window) Refresh(d Draft, now time.Time) (notice string) {
	notice = w.refresh(d, now)
	if w.rewriteIfItPays(d, now) {
		return ""
	}
	return notice
}

// refresh is the part of Refresh that keeps a warm cache if it can.
func (w *Window) refresh(d Draft, now time.Time) (notice string) {
	w.State.Fold.Keep = w.backlog().firstCarried(now)
	cause := w.staleness(d, now)
	if cause == "" {
		notice, cause = changes(w.Head.Seen, d.outline, d.Budget.noticeTokens())
	}
	if cause != "" {
		lapsed := w.onlyLapsed(d, now)
		w.rebuild(d, cause)
		w.State.Cache.Lapsed = lapsed
		w.State.Cache.chooseLifetimes(d, now)
		return ""
	}
	w.tidyTail(d, now)
	if notice != "" || !sameOutline(w.Head.Seen, d.outline) {
		w.Head.Seen, w.HeadChanged = d.outline, true
	}
	return notice
}

// Sync brings the window up to date where no message follows to carry a notice.
func (w *Window) Sync(d Draft, now time.Time) {
	if w.Refresh(d, now) != "" {
		w.rebuild(d, "the prompt changed")
	}
}

// staleness returns why the head must be rebuilt even if the prompt is unchanged, or "".
func (w *Window) staleness(d Draft, now time.Time) string {
	idle := now.Sub(w.State.Cache.Used)
	switch {
	case w.State.Suspect:
		return AfterRejection
	case w.Head.Model != "" && w.Head.Model != d.Model.Ref():
		return "model switched from " + w.Head.Model
	case w.State.Cache.Used.IsZero():
		return "first turn"
	case d.Retention == NoRetention && d.marksCache():
		return "cacheRetention is none"
	case w.State.Cache.cold(d, now):
		return "went cold (idle " + roughly(idle) + ")"
	case !d.Retention.allows(w.State.Cache):
		return "cacheRetention changed"
	case w.Head.Images != d.Model.Images:
		return "the model's input kinds changed"
	case !slices.EqualFunc(w.Head.Tools, d.Tools, sameTool):
		return "the tools changed"
	}
	return ""
}

// onlyLapsed reports whether the cache is cold, and the head could have stayed had it been warm.
func (w *Window) onlyLapsed(d Draft, now time.Time) bool {
	c := w.State.Cache
	if c.Used.IsZero() || !c.cold(d, now) || w.Head.Model != d.Model.Ref() || w.State.Suspect {
		return false
	}
	_, cause := changes(w.Head.Seen, d.outline, d.Budget.noticeTokens())
	return cause == "" && slices.EqualFunc(w.Head.Tools, d.Tools, sameTool)
}

// rebuild takes the draft as the head. The cache is lost from there on, so
// tidying and dropping the summarised turns cost nothing more.
func (w *Window) rebuild(d Draft, cause string) {
	if w.Head.Model != d.Model.Ref() {
		w.State.Cache = CacheState{Used: w.State.Cache.Used, Rhythm: w.State.Cache.Rhythm}
	}
	w.State.Cache.forgetPrefix()
	head := w.Head
	head.Model, head.Images = d.Model.Ref(), d.Model.Images
	head.Tools, head.Sections, head.Seen = d.Tools, d.Prompt.Sections, d.outline
	if !w.State.Cache.Used.IsZero() {
		w.State.Diff = diff.Clip(w.State.Diff + diff.Unified(w.Head.text(), head.text()))
	}
	w.Head, w.HeadChanged = head, true
	w.State.Rebuilt, w.State.Cause = w.State.Last, cause
	w.State.Tidied = max(w.State.Tidied, transcript(w.Entries).beforeLastTurn())
	w.dropSummarised(d)
	if slices.ContainsFunc(w.Entries, w.State.InUse) { // Measuring the room takes a pass over the head.
		w.State.retireSkills(w.Entries, w.Room(d.Budget.Input()).messages()/4)
	}
	if w.State.Suspect {
		w.State.Tidied, w.State.Fold.Skills, w.State.Suspect = w.State.Last, w.State.Last+1, false
	}
}

// dropSummarised takes out the turns that a summary covers and that need not be carried. As that changes all
// that follows the head, and takes notices with it, it belongs to a rebuild.
func (w *Window) dropSummarised(d Draft) {
	old := w.backlog()
	gone, _ := old.before(w.State.Fold.Keep)
	if len(gone) == 0 || d.NoFolding {
		return
	}
	s := w.Head.latestSummary()
	s.Instructions = transcript(gone).instructions(w.Head.Summary.Instructions)
	s.Skills = withSkillsOf(gone, w.Head.Summary.Skills)
	summarySize := func() int { return old.scale.corrected(tokens.Estimate(w.Head.summaryText(w.State.Start))) }
	before := int(old.size(gone)) + summarySize()
	w.archive(len(gone), s)
	w.State.Fold.Spared += before - summarySize()
}

// archive moves the first n entries out of the window, and has a summary stand for them.
func (w *Window) archive(n int, s Summary) {
	w.Head.Summary, w.Head.Prepared, w.HeadChanged = s, nil, true
	w.State.Start = w.Entries[n-1].Seq + 1
	w.Folded, w.Entries = slices.Concat(w.Folded, w.Entries[:n]), w.Entries[n:] // A copy of the window must not share the new end.
	w.State.Tidied, w.State.Cache.Compacted = max(w.State.Tidied, w.State.Start-1), true
}

// tidyTail moves the finished turns but the last into the stable prefix, once the tail has left the cache and so must be
// written again anyway. The head stays, and with it the notices.
func (w *Window) tidyTail(d Draft, now time.Time) {
	s, entries := &w.State, transcript(w.Entries)
	if s.Cache.Intact > 0 || s.Cause != "" || !s.Cache.tailLapsed(d, now) {
		return
	}
	s.Cache.Intact = s.Cache.Corrected(Estimate(w.View().requestFor(entries.upTo(s.Tidied))))
	end := entries.beforeLastTurn()
	if end > s.Tidied && !entries.inRound() {
		s.Cache.Anchor, s.Tidied, s.Stripped = s.Tidied, end, s.Last
	}
}

// rewriteIfItPays gives up part of a warm cache, after a pause, to be rid of text whose rent has come to the price of that.
// It serves the caches that last so long that they are seldom cold. It reports whether it has rebuilt the head.
func (w *Window) rewriteIfItPays(d Draft, now time.Time) (rebuilt bool) {
	rent, entries := w.State.Fold, transcript(w.Entries)
	if now.Sub(w.State.Cache.Used) <= llm.ShortTTL || w.State.Cause != "" {
		return false
	}
	if rent.Summarised > 0 && !d.NoFolding {
		next := *w
		next.rebuild(d, AfterFold)
		price, _ := w.State.rewritePrice(d, w.Request(), next.Request())
		if rent.Summarised+rent.Bulky >= price {
			*w = next
			return true
		}
	}
	if rent.Bulky > 0 && w.State.Cache.StableTTL == 0 && entries.lastTurn() >= 0 {
		next := *w
		next.State.Tidied, next.State.Stripped = max(w.State.Tidied, entries.beforeLastTurn()), w.State.Last
		price, intact := w.State.rewritePrice(d, w.Request(), next.Request())
		if rent.Bulky >= price {
			*w = next
			w.State.Cache.Intact, w.State.Fold.Bulky = intact, 0
		}
	}
	return false
}

func roughly(d time.Duration) string {
	if d < 2*time.Hour {
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f h", d.Hours())
}
