package bill_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/bill"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

func TestAFewCachedTokensDoNotMakeAHeadWarm(t *testing.T) {
	for usage, want := range map[llm.Usage]bool{
		{CacheRead: 173, Fresh: 6954}:          false,
		{CacheRead: 6954, Fresh: 173}:          true,
		{CacheRead: 5500, CacheWrite: 100_000}: true, // Only the history was written.
		{CacheRead: 900, Fresh: 50}:            true, // The head was smaller then.
		{}:                                     false,
	} {
		if got := bill.ReadHead(usage, 6000); got != want {
			t.Errorf("%+v: got %t", usage, got)
		}
	}
}

// prices has one model with a price, at which a million tokens cost $10, or $1 to read and $12 to write.
type prices struct{}

func (prices) Model(name string) (m models.Model) {
	if name == "" {
		m.Price = llm.Price{Input: 10, Output: 50, CacheRead: 1, CacheWrite: 12}
	}
	return m
}

const million = 1_000_000

func at(minute int, key string, call store.Call) store.KeyedCall {
	call.At = time.Unix(int64(60*minute), 0)
	return store.KeyedCall{Key: key, Call: call}
}

func describe(s bill.Saving) string {
	return fmt.Sprintf("%d for $%.1f, %d by $%.1f, unpriced %t", s.Calls, s.Spent.Dollars, s.Helped, s.Avoided.Dollars, s.Unpriced)
}

func TestARenewalSavesOnlyAWriteThatWouldHaveBeenMade(t *testing.T) {
	read := llm.Usage{CacheRead: million}
	renewal, reply := store.Call{Purpose: store.Renewal, Usage: read}, store.Call{Purpose: store.Reply, Usage: read}
	for name, c := range map[string]struct {
		calls []store.KeyedCall
		want  string
	}{
		"a warm return": {
			[]store.KeyedCall{at(58, "a", renewal), at(116, "a", renewal), at(117, "a", reply), at(118, "a", reply)},
			"2 for $2.0, 1 by $11.0, unpriced false",
		},
		"before the lapse":     {[]store.KeyedCall{at(58, "a", renewal), at(59, "a", reply)}, "1 for $1.0, 0 by $0.0, unpriced false"},
		"another conversation": {[]store.KeyedCall{at(58, "a", renewal), at(90, "b", reply)}, "1 for $1.0, 0 by $0.0, unpriced false"},
		"too late": {
			[]store.KeyedCall{at(58, "a", renewal), at(900, "a", store.Call{Purpose: store.Reply, Usage: llm.Usage{CacheWrite: million}})},
			"1 for $1.0, 0 by $0.0, unpriced false",
		},
	} {
		if got := describe(bill.Saved(c.calls, prices{}).Renewals); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAFoldSavesItsTurnsAtEachRequestsRate(t *testing.T) {
	warm, cold := llm.Usage{CacheRead: million}, llm.Usage{CacheWrite: million}
	for name, c := range map[string]struct {
		call store.Call
		want string
	}{
		"the fold":      {store.Call{OfFold: true, Usage: llm.Usage{CacheRead: million, Output: million / 10}}, "1 for $6.0, 0 by $0.0, unpriced false"},
		"a compaction":  {store.Call{Purpose: store.Summary, Usage: cold}, "0 for $0.0, 0 by $0.0, unpriced false"},
		"warm":          {store.Call{Spared: 2 * million, Usage: warm}, "0 for $0.0, 1 by $2.0, unpriced false"},
		"cold":          {store.Call{Spared: 2 * million, Usage: cold}, "0 for $0.0, 1 by $24.0, unpriced false"},
		"cold for this": {store.Call{Spared: 2 * million, Usage: cold, Cause: window.AfterFold}, "0 for $11.0, 1 by $2.0, unpriced false"},
		"at half price": {store.Call{Spared: 2 * million, Usage: warm, Flex: true}, "0 for $0.0, 1 by $1.0, unpriced false"},
		"with no price": {store.Call{Spared: 2 * million, Usage: warm, Model: "local"}, "0 for $0.0, 1 by $0.0, unpriced true"},
	} {
		if got := describe(bill.Saved([]store.KeyedCall{at(0, "a", c.call)}, prices{}).Folds); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
