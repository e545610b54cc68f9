package agent

import (
	"fmt"
	"slices"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A rejection is the search, within one step, for what a provider will not accept. Only entries that no answered
// request has held are suspected. They are withheld from later requests, or each of those would be rejected too.
type rejection struct {
	window *window.Window
	// opening is the entry with which the turn began.
	opening int64

	retried bool
	// before is what was withheld ahead of the retry, and finding what the owner is to hear if that succeeds.
	before  []window.Withheld
	finding string
}

// handle returns nil if the request is worth another try, as something has been left out of it. Otherwise it
// prepares the window for the next turn, and returns the error with which this one ends.
func (r *rejection) handle(failure *llm.Error) error {
	w, readable := r.window, failure.Blame != llm.BlameContent
	switch suspects, what := r.suspects(failure.Blame); {
	case r.retried:
		w.Head.Withheld, w.HeadChanged = r.before, true // The suspects were not at fault, or not alone.
	case len(suspects) > 0:
		r.retried, r.before = true, w.Head.Withheld
		r.finding = fmt.Sprintf("I went on without %s, since %v.", what, failure)
		w.Withhold(window.Withheld{First: suspects[0].Seq, Last: suspects[len(suspects)-1].Seq, Readable: readable})
		return nil
	}

	unaccepted := unacceptedEntries(w)
	// The next turn leaves out images in any case, and they are the likelier cause.
	blamesImages := failure.Blame == llm.BlameBytes || readable && !followsRejection(w) && slices.ContainsFunc(unaccepted, hasImages)
	if blamesImages {
		return markRejected(w, fmt.Errorf("%w; the next turn leaves out the images so far, so send fewer or smaller ones", failure))
	}
	return markRejected(w, fmt.Errorf("%w; %s will not be sent again", failure, withholdUnaccepted(w, r.opening, readable)))
}

// suspects returns the entries that the turn could go on without, and a name for them.
func (r *rejection) suspects(blame llm.Blame) (_ []window.Entry, what string) {
	w := r.window
	unaccepted := slices.DeleteFunc(unacceptedEntries(w), w.Head.Withholds)
	results := slices.DeleteFunc(slices.Clone(unaccepted), func(e window.Entry) bool { return e.Role != llm.ToolResult })
	switch {
	case blame == llm.BlameContent && len(results) > 0 && results[0].Seq > r.opening:
		return results, "the result of a tool"
	case followsRejection(w): // Leaving out the message before this one has not helped.
		return slices.DeleteFunc(unaccepted, func(e window.Entry) bool { return e.Seq >= r.opening }), "my last reply"
	}
	return nil, ""
}

// unacceptedEntries returns a copy of the entries that the provider has not answered: the model's last message, and all since.
func unacceptedEntries(w *window.Window) []window.Entry {
	start := max(len(w.Entries)-1, 0)
	for start > 0 && w.Entries[start].Role != llm.Assistant {
		start--
	}
	return slices.Clone(w.Entries[start:])
}

// withholdUnaccepted withholds those of a turn's entries that the provider has not answered, and returns a name for them.
func withholdUnaccepted(w *window.Window, opening int64, readable bool) (what string) {
	first, what := opening, "that message"
	if unaccepted := unacceptedEntries(w); len(unaccepted) > 0 && unaccepted[0].Seq > opening {
		first, what = unaccepted[0].Seq, "the last step of this turn"
	}
	w.Withhold(window.Withheld{First: first, Last: w.State.Last, Readable: readable})
	return what
}

// markRejected has the next turn leave out images, thinking and bulky results. It adds advice to err if this turn had done so already.
func markRejected(w *window.Window, err error) error {
	w.State.Suspect = true
	if followsRejection(w) {
		return fmt.Errorf("%w; if the fault is in the history, /new starts afresh", err)
	}
	return err
}

func followsRejection(w *window.Window) bool { return w.State.Cause == window.AfterRejection }

func hasImages(e window.Entry) bool { return len(e.Images) > 0 }
