package advice

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/ui/bill"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

const (
	monthDays = 30
	day       = 24 * time.Hour
	// A typical day, which stands in for a record, has this many requests that find the cache cold, and warm.
	typicalCold, typicalWarm = 10, 30
)

// usage is what an agent did in the last 30 days.
type usage struct {
	Basis
	since  time.Time
	priced bool
	// head is what one token of the system prompt has cost, by the kind of run.
	head          [runKinds]bill.Amount
	steps         []step
	events        []store.AuditEvent
	skillMessages []string // the starts of the messages that called for a skill
}

// A step is a request that did nothing but bring the results of tool calls to the model.
type step struct {
	calls []store.AuditEvent
	bill  bill.Amount
}

func loadUsage(ctx context.Context, s *agent.Session, next window.Draft) (*usage, error) {
	now, prefix := s.Runtime.Now(), policy.KeyPrefix(s.Agent.ID)
	u := &usage{since: now.Add(-monthDays * day)}
	calls, err := s.Runtime.Store.Calls().Since(ctx, prefix, u.since)
	if err != nil {
		return nil, err
	}
	if len(calls) == 0 {
		u.assume(models.Model{Model: next.Model})
		return u, nil
	}
	activity, err := s.Runtime.Store.Archive().Activity(ctx, prefix, u.since, tool.SkillPrefix)
	if err != nil {
		return nil, err
	}
	u.events, u.skillMessages = activity.Events, activity.Messages
	age := now.Sub(activity.FirstCall)
	days := min(max(int(math.Ceil(float64(age)/float64(day))), 1), monthDays)
	u.Basis = Basis{Requests: len(calls), Days: days, SkillsJudged: age >= monthDays*day}
	u.add(s, calls, window.Estimate(llm.Request{System: next.Prompt.Text, Tools: next.Tools}))
	return u, nil
}

func (u *usage) assume(m models.Model) {
	u.Basis = Basis{Requests: typicalCold + typicalWarm, Days: 1, Assumed: true}
	u.head[privateRun] = bill.Of(m, llm.Usage{CacheWrite: typicalCold, CacheRead: typicalWarm})
	u.priced = m.Price.Input > 0
}

// add prices the calls, and pairs each with the tool calls whose results it brought.
func (u *usage) add(s *agent.Session, calls []store.KeyedCall, headSize int) {
	prices, kinds := bill.PricesOf(s), map[string]runKind{}
	waiting := map[string][]store.AuditEvent{} // by conversation
	for _, e := range u.events {
		if e.Outcome != store.Approved {
			waiting[e.Key] = append(waiting[e.Key], e)
		}
	}
	for _, call := range calls {
		m := prices.Model(call.Model)
		u.priced = u.priced || m.Price.Input > 0
		kind, known := kinds[call.Key]
		if !known {
			kind = kindOf(s.Runtime.Config, s.Agent.ID, call.Key)
			kinds[call.Key] = kind
		}
		u.head[kind] = u.head[kind].Plus(bill.Of(m, bill.PrefixToken(call.Call, headSize)))

		events, n := waiting[call.Key], 0
		for n < len(events) && !events[n].At.After(call.At) {
			n++
		}
		waiting[call.Key] = events[n:]
		if n > 0 && call.Purpose == store.Step && kind != subagentRun { // A sub-agent has good reason to read SOUL.md.
			u.steps = append(u.steps, step{events[:n], bill.Of(m, call.Usage)})
		}
	}
}

// perToken returns what a token of a file has cost or, given no name, a token of the catalog of skills.
func (u *usage) perToken(file string) (total bill.Amount) {
	for kind, b := range u.head {
		if runKind(kind).gets(file) {
			total = total.Plus(b)
		}
	}
	return total
}

// takeSteps removes the steps all of whose tool calls were wasted, and returns their number and their bill.
func (u *usage) takeSteps(wasted func(store.AuditEvent) bool) (n int, total bill.Amount) {
	if wasted == nil {
		return 0, bill.Amount{}
	}
	u.steps = slices.DeleteFunc(u.steps, func(s step) bool {
		if slices.ContainsFunc(s.calls, func(e store.AuditEvent) bool { return !wasted(e) }) {
			return false
		}
		n, total = n+1, total.Plus(s.bill)
		return true
	})
	return n, total
}

// monthly scales a bill for the days on record to 30.
func (u *usage) monthly(b bill.Amount) Saving {
	b = b.Times(float64(monthDays) / float64(u.Days))
	saving := Saving{Tokens: int(math.Round(b.Tokens))}
	if u.priced {
		saving.Cost = new(math.Round(b.Dollars*1e4) / 1e4)
	}
	return saving
}
