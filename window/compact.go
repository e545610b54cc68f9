package window

import (
	"slices"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
)

// Estimate returns the size of a request before [Window.Corrected].
func Estimate(r llm.Request) int { return Size(r, tokens.Estimate) }

// space returns the estimated tokens that a request of limit tokens has for messages.
func (w *Window) space(limit int) int { return w.uncorrected(limit) - w.headSize() }

func (w *Window) headSize() int {
	return Estimate(llm.Request{System: w.Head.System(), Tools: w.Head.Tools})
}

// Full reports whether a request of the estimated size calls for making room. A
// turn starts with some to spare, so that its tools have space for results.
func (w *Window) Full(b Budget, estimated int) bool {
	spare := 0
	if !transcript(w.Entries).inRound() {
		spare = min(w.space(b.Input())/4, 8000)
	}
	return estimated+spare > w.uncorrected(b.Input())
}

// ResultRoom returns the most estimated tokens that each of some results should
// have, after a request of the given size. Together they fit in what is left or,
// if little is, in what a compaction carries over whole.
func (w *Window) ResultRoom(b Budget, estimated, results int) int {
	const least, framing = 100, 40 // Framing is a message's own tokens, and a hint at how to get the rest.
	space, left := w.space(b.Input()), w.uncorrected(b.Input())-estimated
	return max(least, min(max(left*9/10, space/4), space*2/5)/results-framing)
}

// Prune sets every bulky entry of the finished turns aside, if that frees
// enough room to put off a compaction for a good while.
func (w *Window) Prune(d Draft) bool {
	if transcript(w.Entries).inRound() {
		return false
	}
	pruned := *w
	pruned.rebuild(d, "tool results were set aside to make room")
	if Estimate(pruned.Request())-pruned.headSize() > pruned.space(d.Budget.Input())*2/3 {
		return false
	}
	*w = pruned
	return true
}

// A Compaction is a plan to replace the older entries by a summary.
type Compaction struct {
	// Transcript is the text to be summarised, in as many pieces as it takes.
	Transcript string

	limit         int     // the most tokens that a request may have
	summaryTokens int     // the most that the summary may have
	quotesTokens  int     // the most for rules and quotes
	earlier       string  // the summary so far
	next          Summary // what it carries of a turn under way
	kept          int     // the index of the first entry that stays
}

// A Trigger is the occasion for a compaction.
type Trigger int

// The triggers.
const (
	NearLimit  Trigger = iota // the latest turns stay as they are, if there is room
	Overflowed                // the provider refused the request as too long
	Requested                 // by the user, between turns
)

// PlanCompaction plans for requests of at most limit tokens. A message that
// awaits its answer stays as it is. It reports false if there is nothing to summarise.
func (w *Window) PlanCompaction(limit int, trigger Trigger) (Compaction, bool) {
	const leastSpace = 600
	old := w.Head.Summary
	c := Compaction{limit: limit, earlier: old.Text, kept: len(w.Entries)}
	space := w.space(limit)
	if transcript(w.Entries).inRound() && trigger != Requested {
		c.next.Asked = old.Asked
		if turns := transcript(w.Entries).turnStarts(); len(turns) > 0 {
			c.next.Asked = quote(w.sendable(w.Entries[turns[len(turns)-1]]))
		}
		space -= tokens.Estimate(c.next.Asked)
		c.next.Latest = w.latestStep(max(space, leastSpace) / 2)
	} else if last := len(w.Entries) - 1; last >= 0 && w.Entries[last].Role == llm.User {
		c.kept = last
		space -= messageSize(w.sendable(w.Entries[last]).Message, tokens.Estimate)
	}
	space = max(space, leastSpace)
	if trigger == NearLimit && !transcript(w.Entries).inRound() {
		c.kept = w.recentTurns(c.kept, min(space/5, 20_000))
	}

	gone := w.Entries[:c.kept]
	c.Transcript = w.flatten(gone, resultExcerptTokens)
	c.summaryTokens, c.quotesTokens = summaryRoom(space), quotesRoom(space)
	return c, len(gone) > 0
}

// recentTurns returns the index of the oldest turn, other than the first, from
// which the entries before end fit in room.
func (w *Window) recentTurns(end, room int) int {
	kept := end
	for i := end - 1; i > 0; i-- {
		room -= messageSize(w.message(w.Entries[i]), tokens.Estimate)
		if room < 0 {
			break
		}
		if w.Entries[i].Role == llm.User {
			kept = i
		}
	}
	return kept
}

// Compact carries out a plan. Inside a tool round it keeps no entry, which ends
// the round: its thinking could not be replayed after a changed prefix.
func (w *Window) Compact(d Draft, c Compaction, summary string) {
	gone, earlier, s := w.allSendable(w.Entries[:c.kept]), w.latestSummary(), c.next
	book, room := newRulebook(earlier, d.statements(gone)), 0
	book.doubtful = w.showsForeign(d, gone)
	s.Text = book.read(parseDigest(tokens.Prefix(summary, c.summaryTokens)))
	s.Rules, room = book.fit(c.quotesTokens)
	s.RulesCut = earlier.RulesCut || len(s.Rules) < len(book.rules)
	s.Quotes = chooseQuotes(slices.Concat(w.Head.Summary.Quotes, d.userQuotes(gone)), room)
	s.Skills = withSkillsOf(gone, w.Head.Summary.Skills)
	w.Head.Summary, w.Head.Prepared, w.State.Fold.Spared = s, nil, 0
	w.archive(c.kept)
	w.rebuild(d, "compacted")
}
