package window

import (
	"time"

	"github.com/chela-agent/chela/llm"
)

// RenewalLead is how long before the cache lapses a renewal is due. It allows for a timer that fires once a minute, and a slow request.
const RenewalLead = 2 * time.Minute

// RenewalDue returns when the cache should be renewed, if the conversation's rhythm says that it pays. See [Draft.Renews].
func (w *Window) RenewalDue(d Draft) (at time.Time, planned bool) {
	c := w.State.Cache
	if c.Renewals == 0 {
		return time.Time{}, false
	}
	return c.touched().Add(c.Lifetime(d) - RenewalLead), true
}

// Renewal returns the request that keeps the stable prefix in the cache. It needs only d's model and retention.
// It reports false if none is planned, or that prefix has lapsed or will not be sent again.
func (w *Window) Renewal(d Draft, now time.Time) (llm.Request, bool) {
	c := w.State.Cache
	outdated := w.Head.Model != d.Model.Ref() || w.State.Suspect || !d.Retention.allows(c)
	if c.Renewals == 0 || outdated || c.cold(d, now) {
		return llm.Request{}, false
	}
	entries := transcript(w.Entries).upTo(w.State.Tidied)
	if c.StableTTL == 0 { // All of the last request is kept, and its answer was no part of it.
		entries = w.Entries
		for len(entries) > 0 && entries[len(entries)-1].Role == llm.Assistant {
			entries = entries[:len(entries)-1]
		}
	}
	r := w.View().requestFor(entries)
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role == llm.Assistant {
		r.Messages = append(r.Messages, llm.Message{Role: llm.User, Text: "."}) // Providers want the user to speak last.
	}
	r.Thinking, r.Renewal = c.Thinking, true
	return r, true
}

// A RenewalOutcome is what a provider's answer says of renewals.
type RenewalOutcome int

// The outcomes. After any but the first, the pause has no more renewals.
const (
	RenewalHit      RenewalOutcome = iota
	RenewalMissed                  // the prefix was not in the cache
	RenewalTooShort                // the same, but it may be too short to be cached
	RenewalAnswered                // the provider wrote output, and so does not take such requests as meant
)

// JudgeRenewal reads the answer to a [Window.Renewal].
func JudgeRenewal(answer llm.Response) RenewalOutcome {
	u := answer.Usage
	switch {
	case u.Output > 0 || answer.Message.Text != "" || len(answer.Message.Calls) > 0:
		return RenewalAnswered
	case u.CacheRead > u.Input()/2:
		return RenewalHit
	case u.Input() > 0 && u.Input() < surelyCached:
		return RenewalTooShort
	}
	return RenewalMissed
}

// RecordRenewal notes a renewal that was sent at the given time. One that a later request has overtaken changes nothing.
func (w *Window) RecordRenewal(sent time.Time, outcome RenewalOutcome) {
	c := &w.State.Cache
	switch {
	case c.Used.After(sent):
	case outcome == RenewalHit:
		c.Renewed, c.Renewals = sent, max(0, c.Renewals-1)
	default:
		c.Renewals = 0
	}
}
