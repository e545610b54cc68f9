package window

import (
	"slices"

	"github.com/chela-agent/chela/llm"
)

// A Window is one conversation as its model sees it. The zero value is a new
// conversation. A window is not safe for concurrent use.
type Window struct {
	Head  Head
	State State
	// Entries is the transcript from State.Start on. What State says will not be
	// sent again (see [Entry]) need not be loaded.
	Entries []Entry
	// Folded is the transcript before that, for [Window.Recall]. A runtime that has it in a database need not load it.
	Folded []Entry
	// HeadChanged says that Head differs from the stored one.
	HeadChanged bool
}

// State is the small part of a window, which each call changes. Its JSON form is stored.
type State struct {
	// Positions in the transcript, as [Entry.Seq].
	Last    int64 `json:"last"`
	Start   int64 `json:"start"`   // the summary stands for what comes before
	Rebuilt int64 `json:"rebuilt"` // up to here, notices and thinking are dropped
	Tidied  int64 `json:"tidied"`  // up to here, bulky entries are stubs
	// Stripped is where thinking was last dropped without a rebuild.
	Stripped int64 `json:"stripped,omitempty"`

	// Cause says why the next request will miss the cache, if it will.
	Cause string `json:"cause,omitempty"`
	// Diff is how the head differs from that of the last answered request. It
	// can hold retracted text, so it is for the owner and never for a model.
	Diff string `json:"diff,omitempty"`
	// Suspect says that the provider rejected the last request, so that the next
	// turn should leave out all that it can.
	Suspect bool       `json:"suspect,omitempty"`
	Cache   CacheState `json:"cache"`
	Fold    FoldState  `json:"fold,omitzero"`
}

// Rewind undoes the rebuild that was made for a model that never answered. It applies only
// if d is for the model of earlier, a copy from before the turn, whose cache may still be warm.
func (w *Window) Rewind(earlier Window, d Draft) {
	onlyTheMessageIsNew := w.State.Last == earlier.State.Last+1 && w.State.Start == earlier.State.Start
	if onlyTheMessageIsNew && earlier.Head.Model == d.Model.Ref() {
		earlier.State.Last = w.State.Last
		w.Head, w.State, w.HeadChanged = earlier.Head, earlier.State, true
	}
}

// StartAfter moves the window's start to the first turn that begins after an entry, and returns how many entries come before that.
func (w *Window) StartAfter(seq int64) (before int64) {
	start := slices.IndexFunc(w.Entries, func(e Entry) bool { return e.Seq > seq && e.Role == llm.User })
	if start < 0 {
		w.Entries, w.State.Start = nil, w.State.Last+1
	} else {
		w.Entries, w.State.Start = w.Entries[start:], w.Entries[start].Seq
	}
	w.State.Rebuilt = w.State.Last // Thinking is bound to all that came before it.
	return w.State.Start - 1
}
