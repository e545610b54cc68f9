package window

import (
	"cmp"
	"time"

	"github.com/chela-agent/chela/llm"
)

// An Input is the message that starts a turn.
type Input struct {
	Text   string
	Images []llm.Image
	// Sender is shown to the model beside the time, as in `from "Ana"`. It may be empty.
	Sender string
	// Tag marks a message that no user wrote, such as another agent's. See [Entry.Tag].
	Tag string
	// Written is when the message was written, if it has waited since.
	Written time.Time
}

// Begin starts a turn. It brings the head up to date with d, by a notice or a
// rebuild, and adds the message. The model is told the time in now's zone.
func (w *Window) Begin(d Draft, in Input, now time.Time) {
	overdue := w.foldOverdue(d, now)
	notice := w.Refresh(d, now)
	w.State.Fold.Overdue = overdue
	written := now
	if !in.Written.IsZero() {
		written = in.Written.In(now.Location())
	}
	e := w.Append(llm.Message{Role: llm.User, Text: in.Text, Images: in.Images}, now)
	e.Notice, e.Tag, e.Stamp = notice, in.Tag, Stamp(written, in.Sender)
}

// A SendFunc calls the model once.
type SendFunc func(llm.Request) (llm.Response, error)

// Next returns the request to send. If the conversation has outgrown d's budget,
// Next first sets bulky results aside or, if that frees too little, has the model
// summarise the older turns through send. If it fails, the window is as it was.
//
// Next also makes a fold that is overdue. The turn does not depend on that, so its failure is no error.
func (w *Window) Next(d Draft, send SendFunc) (llm.Request, error) {
	var asked llm.Message
	if transcript(w.Entries).endsWithMessage() {
		asked = w.Entries[len(w.Entries)-1].Message
	}
	if err := d.Check(asked); err != nil {
		return llm.Request{}, err
	}
	if w.State.Fold.Overdue {
		_ = w.Fold(d, w.Entries[len(w.Entries)-1].At, send)
	}
	if err := w.makeRoom(d, send); err != nil {
		return llm.Request{}, err
	}
	return d.withSettings(w.Request(), w.State.Cache.scale()), nil
}

// full reports whether the next request calls for making room.
func (w *Window) full(d Draft) bool { return w.Room(d.Budget.Input()).Full(Estimate(w.Request())) }

func (w *Window) makeRoom(d Draft, send SendFunc) error {
	if !w.full(d) || w.Prune(d) {
		return nil
	}
	plan, worthwhile := w.PlanCompaction(d.Budget.Input(), NearLimit)
	if !worthwhile {
		return nil
	}
	summary, err := plan.Summarize("", d.sender(send, w.State.Cache.scale()))
	if err != nil {
		return err
	}
	w.Compact(d, plan, summary)
	return nil
}

// withSettings adds the thinking level, and as much output as the model's window has room for.
func (d Draft) withSettings(r llm.Request, s scale) llm.Request {
	const leastOutput = 64
	left := d.Budget.Window - s.corrected(Estimate(r))*11/10 // The size is an estimate.
	r.MaxTokens = min(cmp.Or(d.Model.MaxTokens, defaultMaxTokens), max(left, leastOutput))
	r.Thinking = d.Thinking
	return r
}

// sender returns a function that sends each request with d's settings.
func (d Draft) sender(send SendFunc, s scale) SendFunc {
	return func(r llm.Request) (llm.Response, error) { return send(d.withSettings(r, s)) }
}

// Record adds the model's answer to a request from [Window.Next], which was sent
// at the given time. From the usage it learns how the provider counts and caches.
// An empty answer is not kept, because providers reject one as history.
func (w *Window) Record(d Draft, request llm.Request, answer llm.Response, sent time.Time) Observation {
	observed := w.Observe(d, Estimate(request), sent, answer.Usage)
	m := answer.Message
	m.Role = llm.Assistant
	if !m.IsBlank() {
		w.Append(m, sent)
	}
	return observed
}
