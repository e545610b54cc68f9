package window

import (
	"fmt"
	"slices"

	"github.com/chela-agent/chela/llm"
)

// withheldTag encloses what stands for a withheld message in the user's role. It keeps that from being quoted as the user's words.
const withheldTag = "omitted"

// Withheld is a stretch of the transcript that is not sent again, as when a provider has turned it down. Its JSON form is stored.
type Withheld struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Readable says that the entries may not have been at fault, so that the model is told how to read them.
	Readable bool `json:"readable,omitempty"`
	// Retracted says that it was the user who took the entries back. See [Window.Retract].
	Retracted bool `json:"retracted,omitempty"`
}

// Withhold has a short note sent in place of each entry of a stretch, which must reach to the end of the
// transcript or be followed by no thinking. The entries themselves stay as they are.
func (w *Window) Withhold(stretch Withheld) {
	current := slices.DeleteFunc(slices.Clone(w.Head.Withheld), func(old Withheld) bool { return old.Last < w.State.Start })
	w.Head.Withheld, w.HeadChanged = slices.Concat(current, []Withheld{stretch}), true
}

// Retract withholds a user's message and all that has followed it, so that an edited one can take its place.
// It reports false, and does nothing, if the entry is no such message or a summary covers it.
func (w *Window) Retract(seq int64) bool {
	isTheUsers := func(e Entry) bool { return e.Seq == seq && e.byUser() }
	if seq <= w.reach() || !slices.ContainsFunc(w.Entries, isTheUsers) {
		return false
	}
	w.Withhold(Withheld{First: seq, Last: w.State.Last, Retracted: true})
	w.State.Cause = "a message was edited"
	return true
}

// Withholds reports whether a note is sent in place of an entry.
func (h Head) Withholds(e Entry) bool {
	_, found := withheldList(h.Withheld).find(e)
	return found
}

// A withheldList is the stretches that are not sent. Where they overlap, the latest counts.
type withheldList []Withheld

func (l withheldList) find(e Entry) (Withheld, bool) {
	for _, stretch := range slices.Backward(l) {
		if stretch.First <= e.Seq && e.Seq <= stretch.Last && e.Tag != InstructionsTag {
			return stretch, true
		}
	}
	return Withheld{}, false
}

// sendable returns an entry or, if that is withheld, the note for it. Calls keep their names, so the model knows that they were made.
func (l withheldList) sendable(e Entry) Entry {
	stretch, withheld := l.find(e)
	if !withheld {
		return e
	}
	e.Text = "[left out, as the provider refused it; do not ask for it again]"
	if stretch.Retracted {
		e.Text = "[left out, as the user has since edited a message; any tool calls here did run]"
	}
	if stretch.Readable {
		e.Text = fmt.Sprintf("[left out, as the provider rejected a request with it; read %s%d if it is needed]", handlePrefix, e.Seq)
	}
	e.Images, e.Replay, e.Stub = nil, nil, ""
	e.Calls = slices.Clone(e.Calls)
	for i := range e.Calls {
		e.Calls[i].Arguments = "{}"
	}
	if e.Role == llm.User {
		e.Tag = withheldTag
	}
	return e
}

// allSendable is sendable for each of some entries.
func (l withheldList) allSendable(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	for i, e := range entries {
		entries[i] = l.sendable(e)
	}
	return entries
}
