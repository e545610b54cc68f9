// Package outsider narrows what a turn may do unasked once its model has read text that the owner did not write.
//
// Such text is marked where it enters, and the mark is stored with the transcript (see [window.Outside]). An [Exposure]
// knows whether any is in front of the model, and a [Guard] then asks the owner before an act that lasts or that sends data away.
package outsider

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A Transcript is a conversation as its model last saw it.
type Transcript struct {
	// Entries are those of the window. Up to Tidied, a result may be only a stub.
	Entries []window.Entry
	Tidied  int64
	// Load returns a whole entry, for the text behind a stub.
	Load func(ctx context.Context, seq int64) (window.Entry, error)
	// IsOwner reports whether a sender's id is an owner's. It is nil in a private conversation, where every sender is one.
	IsOwner func(id string) bool
}

// Sources returns where the outsiders' text that still counts came from, the latest first and each once.
func (t Transcript) Sources() (sources []string) {
	for _, it := range slices.Backward(t.items()) {
		if t.counts(it) && !slices.Contains(sources, it.Outside.Source) {
			sources = append(sources, it.Outside.Source)
		}
	}
	return sources
}

// counts reports whether an item exposes the model. A person's own words do for as long as the window has them. A result
// does until it is a stub, and a model's retelling for as long as the result would have, had it been read here.
func (t Transcript) counts(it item) bool {
	if it.Outside == nil {
		return false
	}
	return it.Seq > t.Tidied || it.Role == llm.User && !it.Outside.Relayed
}

// An item is an entry with the call that it answers, if any. It has a mark even if it was stored before there were marks.
type item struct {
	window.Entry
	call llm.ToolCall
}

func (t Transcript) items() []item {
	items := make([]item, len(t.Entries))
	var calls []llm.ToolCall
	for i, e := range t.Entries {
		it := item{Entry: e}
		if e.Role != llm.ToolResult {
			calls = e.Calls
		} else if at := slices.IndexFunc(calls, func(c llm.ToolCall) bool { return c.ID == e.CallID }); at >= 0 {
			it.call = unwrap(calls[at])
		}
		if it.Outside == nil {
			it.Outside = infer(it, t.IsOwner)
		}
		items[i] = it
	}
	return items
}

// An Exposure is what one turn's model has read of outsiders' text. It never lifts within the turn, since what the model
// is doing may follow from a result that has since become a stub. The zero value has read none. It is safe for concurrent use.
type Exposure struct {
	mu         sync.Mutex
	transcript Transcript
	read       string
	arrived    string
}

// Observe notes what the model had in front of it when it wrote its latest message.
// Calls of that message are judged by this, and not by each other's results, which the model had not seen.
func (x *Exposure) Observe(t Transcript) {
	sources := t.Sources()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.transcript = t
	if len(sources) > 0 {
		x.read = sources[0]
	}
}

// Arrive notes outsiders' text that the model has yet to read, but that a command may have left in a file.
func (x *Exposure) Arrive(source string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.arrived = source
}

// ActOn notes that a command is about to use the model's tools. What it asks of them may follow from text that has
// only arrived, or from what it has fetched itself, whose source is given if there is one.
func (x *Exposure) ActOn(fetched string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.read = cmp.Or(fetched, x.read, x.arrived)
}

// Source returns where the latest outsiders' text that the model has read came from, or "" if it has read none.
func (x *Exposure) Source() string {
	if x == nil {
		return ""
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.read
}

// SourceForCommands is [Exposure.Source] that also counts what has only arrived.
func (x *Exposure) SourceForCommands() string {
	if x == nil {
		return ""
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return cmp.Or(x.read, x.arrived)
}

func (x *Exposure) latest() Transcript {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.transcript
}

// Merge returns one mark for a text that joins two, either of which may be unmarked.
func Merge(a, b *window.Outside) *window.Outside {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &window.Outside{Source: b.Source, Relayed: a.Relayed && b.Relayed, Given: slices.Concat(a.Given, b.Given)}
}
