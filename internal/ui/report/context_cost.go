package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/bill"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A Turn adds up the calls made for one message, by the provider's counts.
type Turn struct {
	At     time.Time `json:"at"`
	Model  string    `json:"model"`
	Calls  int       `json:"calls"`
	Usage  llm.Usage `json:"usage"`
	Cost   *float64  `json:"cost,omitempty"` // US dollars; nil if a price is unknown
	Misses []string  `json:"misses"`         // the cause of each cache miss
	// Renewal says that the calls answered no message, but kept the cache warm during a pause.
	Renewal bool `json:"renewal,omitempty"`
}

const (
	shownTurns = 20
	// Most conversations have a day and the shown turns within fewCalls, and not even a busy day has recentCalls.
	fewCalls, recentCalls = 250, 2000
)

// latestCalls returns, oldest first, at least those that a [Context] reports on: the last day's, the shown turns', and one of a turn.
func latestCalls(ctx context.Context, s *store.Store, c *store.Conversation) ([]store.Call, error) {
	calls, err := s.Calls().Latest(ctx, c, fewCalls)
	if err != nil || len(calls) < fewCalls {
		return calls, err
	}
	if !isOfLastDay(calls[0], calls) && len(byTurn(calls)) > shownTurns && slices.ContainsFunc(calls, isOfTurn) {
		return calls, nil
	}
	return s.Calls().Latest(ctx, c, recentCalls)
}

func isOfLastDay(call store.Call, all []store.Call) bool {
	return all[len(all)-1].At.Sub(call.At) <= 24*time.Hour
}

func isOfTurn(call store.Call) bool { return call.Purpose == store.Reply || call.Purpose == store.Step }

func latestTurns(calls []store.Call, zone *time.Location) []Turn {
	turns, all := []Turn{}, byTurn(calls)
	for _, turnCalls := range all[max(0, len(all)-shownTurns):] {
		turns = append(turns, newTurn(turnCalls, zone))
	}
	return turns
}

// byTurn groups one conversation's calls. A compaction is a turn of its own, and so are the renewals of a pause.
func byTurn(calls []store.Call) (turns [][]store.Call) {
	for i, call := range calls {
		if i == 0 || beginsTurn(call, calls[i-1]) {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], call)
	}
	return turns
}

func beginsTurn(call, previous store.Call) bool {
	return call.Purpose == store.Reply || isCompaction(call) != isCompaction(previous) || isRenewal(call) != isRenewal(previous)
}

func isRenewal(call store.Call) bool { return call.Purpose == store.Renewal }

func newTurn(calls []store.Call, zone *time.Location) Turn {
	t := Turn{At: calls[0].At.In(zone), Cost: new(0.0), Misses: []string{}, Renewal: isRenewal(calls[0])}
	for _, call := range calls {
		t.Model, t.Calls, t.Usage = call.Model, t.Calls+1, t.Usage.Add(call.Usage)
		if t.Cost != nil && call.Cost != nil {
			*t.Cost += *call.Cost
		} else {
			t.Cost = nil
		}
		if isCompaction(call) {
			call.Cause = "summarising the older turns"
		}
		if call.Cause != "" && !slices.Contains(t.Misses, call.Cause) {
			t.Misses = append(t.Misses, call.Cause)
		}
	}
	return t
}

func isCompaction(call store.Call) bool {
	return call.Purpose == store.Notes || call.Purpose == store.Summary
}

// Daily says what each file and skill adds to a day's bill.
type Daily struct {
	// Cold and Warm count the requests of the conversation's last 24 hours of
	// use or, if Assumed, of a typical day.
	Cold    int  `json:"cold"`
	Warm    int  `json:"warm"`
	Assumed bool `json:"assumed"`
	// Renewals counts those of the requests that only kept the cache warm.
	Renewals int `json:"renewals,omitempty"`
	// Parts are in order of cost, the highest first.
	Parts []DailyPart `json:"parts"`
}

// A DailyPart is a file or a skill.
type DailyPart struct {
	Name  string   `json:"name"`
	Skill bool     `json:"skill"`
	Bill  int      `json:"bill"` // in tokens at the full price
	Cost  *float64 `json:"cost,omitempty"`
}

func newDaily(r Report, draft window.Draft, calls []store.Call) Daily {
	d := Daily{Parts: []DailyPart{}}
	rates := draft.Rates(0)
	factor := 0.0 // This is what one token of the head costs in a day, in tokens at the full price.
	for _, call := range calls {
		if call.Purpose == store.Summary || !isOfLastDay(call, calls) {
			continue
		}
		if isRenewal(call) {
			d.Renewals++
		}
		switch {
		case bill.ReadHead(call.Usage, r.SystemPrompt.Tokens+r.Tools.SchemaTokens):
			d.Warm, factor = d.Warm+1, factor+rates.Read
		case call.LongWrite:
			d.Cold, factor = d.Cold+1, factor+rates.LongWrite
		default:
			d.Cold, factor = d.Cold+1, factor+rates.Write
		}
	}
	if d.Cold+d.Warm == 0 {
		d.Cold, d.Warm, d.Assumed = 10, 30, true
		factor = float64(d.Cold)*rates.Write + float64(d.Warm)*rates.Read
	}

	add := func(name string, skill bool, tokens int) {
		part := DailyPart{Name: name, Skill: skill, Bill: int(float64(tokens) * factor)}
		if price := draft.Model.Price.Input; price > 0 {
			part.Cost = new(float64(part.Bill) * price / 1e6)
		}
		d.Parts = append(d.Parts, part)
	}
	for _, f := range r.Files {
		if !f.Missing {
			add(f.Name, false, f.Tokens)
		}
	}
	for _, s := range r.Skills.Entries {
		add(s.Name, true, s.Tokens)
	}
	slices.SortStableFunc(d.Parts, func(a, b DailyPart) int { return cmp.Compare(b.Bill, a.Bill) })
	return d
}
