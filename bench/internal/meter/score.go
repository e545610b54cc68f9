package meter

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Report is the score of one day. Sizes are o200k tokens.
type Report struct {
	Requests     int `json:"requests"`
	FirstRequest int `json:"first_request_tokens"`
	ToolSchemas  int `json:"tool_schema_tokens"`
	InputTokens  int `json:"input_tokens"`
	Bill         int `json:"bill"` // in units of one uncached input token
	Rewrites     int `json:"turns_that_rewrote_a_warm_prefix"`
	// Shares show that a low bill did not come from hiding things from the model.
	Shares     map[string]Share `json:"shares"`
	TurnMillis float64          `json:"median_turn_ms,omitzero"`
	PeakMB     int              `json:"peak_rss_mb,omitzero"`
	Turns      []Cost           `json:"-"`
}

// A Share counts how often something that should have been there was.
type Share struct{ Got, Of int }

// MarshalText writes "13/13".
func (s Share) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%d/%d", s.Got, s.Of), nil }

// A Cost is what one turn took.
type Cost struct {
	Millis float64 // wall time less the provider's
	Bytes  int     // of request bodies
}

// Median returns the median time and the median size of one or more turns.
func Median(turns []Cost) Cost {
	var millis []float64
	var sizes []int
	for _, t := range turns {
		millis, sizes = append(millis, t.Millis), append(sizes, t.Bytes)
	}
	slices.Sort(millis)
	slices.Sort(sizes)
	return Cost{millis[len(turns)/2], sizes[len(turns)/2]}
}

type playedTurn struct {
	traffic
	process
}

// step returns the turn's nth step. One that never came is empty, and so carries nothing.
func (p playedTurn) step(n int) request {
	if n < 0 || n >= len(p.steps) {
		return request{}
	}
	return p.steps[n]
}

func score(s script, played []playedTurn) Report {
	first := played[0].step(0)
	r := Report{
		FirstRequest: sumTokens(first.blocks),
		ToolSchemas:  sumTokens(first.blocks[:len(first.tools)]),
		Shares:       map[string]Share{},
	}
	bill := 0.0
	for i, p := range played {
		for _, u := range p.charges {
			r.Requests++
			r.InputTokens += u.tokens()
			bill += u.bill()
		}
		if i > 0 && s.turns[i].at.Sub(s.turns[i-1].at) < shortTTL && p.rewrote(played[i-1]) {
			r.Rewrites++
		}
		r.lookAt(p, s, i)
		r.PeakMB = max(r.PeakMB, p.peakKB>>10)
		took := (p.wall - p.serving).Round(10 * time.Microsecond)
		r.Turns = append(r.Turns, Cost{float64(took) / float64(time.Millisecond), p.bytes})
	}
	r.Bill, r.TurnMillis = int(bill), Median(r.Turns).Millis
	return r
}

func (p playedTurn) rewrote(previous playedTurn) bool {
	return !p.step(0).extends(previous.step(len(previous.steps) - 1))
}

// lookAt checks turn i for all that the script says the model and the user should have by then.
func (r *Report) lookAt(p playedTurn, s script, i int) {
	t, text := s.turns[i], p.step(0).text()
	r.look("bootstrap_files_carried", text, s.facts...)
	r.look("skills_named", text, s.skills...)
	for _, earlier := range s.turns[:i+1] {
		r.look("user_messages_carried", text, earlier.message)
		r.look("memory_edits_seen", text, earlier.remember)
	}
	for _, earlier := range s.turns[:i] {
		r.look("replies_carried", text, earlier.reply)
	}
	r.look("reads_returned", p.step(1).text(), t.found)
	r.look("replies_printed", p.printed, t.reply[:30]) // A terminal may wrap the rest.
}

// look counts which of the wanted strings are in text. An empty one is not wanted.
func (r *Report) look(name, text string, wanted ...string) {
	share := r.Shares[name]
	for _, w := range wanted {
		if w == "" {
			continue
		}
		share.Of++
		if strings.Contains(text, w) {
			share.Got++
		}
	}
	r.Shares[name] = share
}
