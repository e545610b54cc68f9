package window_test

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

var mixedModel = llm.Model{
	Provider: "test", ID: "model", API: llm.AnthropicMessages, ContextWindow: 1_000_000,
	Cache: llm.Caching{Lifetime: llm.ShortTTL, LongLifetime: llm.LongTTL, LongWrite: 2, Mixed: true},
}

// A markedCache bills requests as Anthropic does, with a message for a block.
type markedCache struct {
	seed    maphash.Seed
	entries map[uint64]cachedPrefix
	bill    float64
}

type cachedPrefix struct {
	used time.Time
	ttl  time.Duration
}

func (c *markedCache) charge(r llm.Request, now time.Time) llm.Usage {
	const lookBack = 20
	keys, sizes := []uint64{maphash.String(c.seed, r.System)}, []int{window.Estimate(llm.Request{System: r.System})}
	marks := []time.Duration{max(r.Cache.TTL, r.Cache.StableTTL)}
	for i, m := range r.Messages {
		keys = append(keys, keys[i]*31+maphash.String(c.seed, m.Text))
		sizes = append(sizes, sizes[i]+window.Estimate(llm.Request{Messages: r.Messages[i : i+1]}))
		switch {
		case m.Breakpoint:
			marks = append(marks, r.Cache.StableTTL)
		case i == len(r.Messages)-1:
			marks = append(marks, r.Cache.TTL)
		default:
			marks = append(marks, 0)
		}
	}
	hit := -1
	for i, ttl := range marks {
		for j := i; ttl > 0 && j > max(hit, i-lookBack); j-- {
			if e := c.entries[keys[j]]; now.Sub(e.used) <= e.ttl {
				c.entries[keys[j]], hit = cachedPrefix{now, e.ttl}, j
			}
		}
	}
	var u llm.Usage
	if hit >= 0 {
		u.CacheRead = sizes[hit]
	}
	for i := hit + 1; i < len(marks); i++ {
		if marks[i] == 0 {
			continue
		}
		c.entries[keys[i]] = cachedPrefix{now, marks[i]}
		u.CacheWrite = sizes[i] - u.CacheRead
		if marks[i] == llm.LongTTL {
			u.LongWrite = u.CacheWrite
		}
	}
	c.bill += 0.1*float64(u.CacheRead) + 1.25*float64(u.CacheWrite) + 0.75*float64(u.LongWrite)
	return u
}

// A warmChat is a conversation whose renewals are sent when they are due.
type warmChat struct {
	w        window.Window
	draft    window.Draft
	rules    string
	cache    markedCache
	now      time.Time
	renewals int
}

func newWarmChat(retention window.Retention) *warmChat {
	return &warmChat{
		draft: window.Draft{Model: mixedModel, Retention: retention, Renews: true},
		rules: strings.Repeat("- Keep the answers short, and check the calendar first.\n", 340),
		cache: markedCache{seed: maphash.MakeSeed(), entries: map[uint64]cachedPrefix{}},
		now:   time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC),
	}
}

func (c *warmChat) wait(d time.Duration) {
	c.now = c.now.Add(d)
	for {
		at, planned := c.w.RenewalDue(c.draft)
		if !planned || at.After(c.now) {
			return
		}
		request, wanted := c.w.Renewal(c.draft, at)
		if !wanted {
			return
		}
		c.w.RecordRenewal(at, window.JudgeRenewal(llm.Response{Usage: c.cache.charge(request, at)}))
		c.renewals++
	}
}

// send takes a turn after a pause, and returns its request and what that was billed.
func (c *warmChat) send(pause time.Duration) (llm.Request, llm.Usage) {
	c.wait(pause)
	d := c.draft.Build(prompt.Params{Tools: []prompt.Tool{{Name: "read"}}, Files: []prompt.File{{Name: "AGENTS.md", Content: c.rules}}})
	c.w.Begin(d, window.Input{Text: "What is next on my list?"}, c.now)
	request := c.w.Request()
	answer := llm.Response{Usage: c.cache.charge(request, c.now)}
	answer.Message = llm.Message{Text: "The invoice.", Replay: &llm.Replay{Model: "test/model", Data: []byte(`"thought"`)}}
	c.w.Record(d, request, answer, c.now)
	return request, answer.Usage
}

func (c *warmChat) settle(pause time.Duration) {
	for range 12 {
		c.send(pause)
	}
}

func TestTheRhythmChoosesLifetimesAndRenewals(t *testing.T) {
	for _, c := range []struct {
		pause     time.Duration
		retention window.Retention
		renews    bool
		want      string
	}{
		{time.Minute, "", true, "5m0s 0s 0"},
		{20 * time.Minute, "", true, "5m0s 1h0m0s 0"},
		{90 * time.Minute, "", true, "5m0s 1h0m0s 1"},
		{90 * time.Minute, "", false, "5m0s 0s 0"},
		{4 * time.Hour, "", true, "5m0s 1h0m0s 4"},
		{24 * time.Hour, "", true, "5m0s 0s 0"},
		{90 * time.Minute, window.LongRetention, true, "1h0m0s 0s 1"},
		{90 * time.Minute, window.ShortRetention, true, "5m0s 0s 0"},
		{90 * time.Minute, window.NoRetention, true, "0s 0s 0"},
	} {
		chat := newWarmChat(c.retention)
		chat.draft.Renews = c.renews
		chat.settle(c.pause)
		request, _ := chat.send(c.pause)
		chat.renewals = 0
		chat.wait(100 * time.Hour)
		if got := fmt.Sprint(request.Cache.TTL, request.Cache.StableTTL, chat.renewals); got != c.want {
			t.Errorf("%+v: the lifetimes and the renewals of a long pause are %s", c, got)
		}
	}
}

func TestRenewalsCostLessThanAColdStart(t *testing.T) {
	for pause := time.Hour; pause < 30*time.Hour; pause += time.Hour {
		chat := newWarmChat(window.LongRetention)
		chat.settle(pause)
		_, usage := chat.send(pause)
		before := chat.cache.bill
		chat.wait(1000 * time.Hour)
		if spent := chat.cache.bill - before; spent > 1.25*float64(usage.Input()) {
			t.Errorf("after pauses of %v, renewals of %d tokens cost %.0f", pause, usage.Input(), spent)
		}
	}
}

func TestALapsedTailIsTidiedUnderTheSameHead(t *testing.T) {
	chat := newWarmChat("")
	chat.settle(20 * time.Minute)
	chat.w.Append(llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{{ID: "1", Name: "read"}}}, chat.now)
	chat.w.Append(llm.Message{Role: llm.ToolResult, CallID: "1", Text: strings.Repeat("bulk ", 200)}, chat.now)
	chat.rules += "- Water the ferns.\n"
	for range 15 { // The stable prefix will grow by more than a provider looks back.
		chat.send(time.Minute)
	}
	before, cached := chat.w.Request(), chat.w.Head.System()

	request, usage := chat.send(20 * time.Minute)
	holds := func(r llm.Request, text string) bool {
		return slices.ContainsFunc(r.Messages, func(m llm.Message) bool { return strings.Contains(m.Text, text) })
	}
	if request.System != cached || !holds(request, "Water the ferns") || !holds(before, "bulk") || holds(request, "bulk") {
		t.Errorf("the head and the notice must stay, and the result go: %+v", request.Messages)
	}
	if slices.ContainsFunc(request.Messages, func(m llm.Message) bool { return m.Replay != nil }) {
		t.Error("thinking is replayed after a prefix that has changed")
	}
	if head := window.Estimate(llm.Request{System: cached}); usage.CacheRead <= head {
		t.Errorf("%d tokens were read, and the head alone has %d", usage.CacheRead, head)
	}
}

func TestAPrefixThatKeepsChangingIsNotKeptWarm(t *testing.T) {
	chat := newWarmChat("")
	for i := range 12 {
		chat.rules = fmt.Sprintln("- Today is day", i) + chat.rules[20:]
		if request, _ := chat.send(90 * time.Minute); request.Cache.StableTTL != 0 || chat.renewals > 0 {
			t.Fatalf("turn %d asks for %+v, after %d renewals", i, request.Cache, chat.renewals)
		}
	}
}

func TestAScheduleNeedsNoHistory(t *testing.T) {
	for interval, want := range map[time.Duration]string{
		2 * time.Minute: "0s 0", 30 * time.Minute: "1h0m0s 0", time.Hour: "1h0m0s 1", 24 * time.Hour: "0s 0",
	} {
		chat := newWarmChat("")
		chat.draft.Interval = interval
		request, _ := chat.send(0)
		chat.wait(100 * time.Hour)
		if got := fmt.Sprint(request.Cache.StableTTL, chat.renewals); got != want {
			t.Errorf("every %v: the stable lifetime and the renewals are %s, want %s", interval, got, want)
		}
	}
}

func TestKeepingWarmCostsLittleWhereItDoesNotPay(t *testing.T) {
	between := func(r *rand.Rand, least, most time.Duration) time.Duration {
		return least + time.Duration(r.Int64N(int64(most-least)))
	}
	for name, c := range map[string]struct {
		pause func(*rand.Rand) time.Duration
		most  float64
	}{
		"hourly":   {func(r *rand.Rand) time.Duration { return between(r, 15*time.Minute, 135*time.Minute) }, 0.5},
		"seldom":   {func(r *rand.Rand) time.Duration { return between(r, time.Hour, 23*time.Hour) }, 1.03},
		"marginal": {func(r *rand.Rand) time.Duration { return between(r, time.Hour, 14*time.Hour) }, 1.03},
		"erratic":  {func(r *rand.Rand) time.Duration { return time.Minute << r.IntN(13) }, 1.03},
	} {
		bills := map[window.Retention]float64{}
		for seed := range uint64(8) {
			for _, retention := range []window.Retention{"", window.ShortRetention} {
				chat, r := newWarmChat(retention), rand.New(rand.NewPCG(seed, 0))
				for range 60 {
					chat.send(c.pause(r))
				}
				bills[retention] += chat.cache.bill
			}
		}
		ratio := bills[""] / bills[window.ShortRetention]
		if t.Logf("%s: %.3f", name, ratio); ratio > c.most {
			t.Errorf("%s: keeping warm bills %.3f times as much, want at most %v", name, ratio, c.most)
		}
	}
}

func TestTheRhythmIsSaved(t *testing.T) {
	chat := newWarmChat("")
	for range 8 {
		chat.settle(90 * time.Minute)
	}
	saved, err := json.Marshal(chat.w)
	var restored window.Window
	if err == nil {
		err = json.Unmarshal(saved, &restored)
	}
	if err != nil || restored.State != chat.w.State {
		t.Errorf("restored %+v, %v", restored.State, err)
	}
}

func TestAStatedLifetimeIsCorrectedByMisses(t *testing.T) {
	d := window.Draft{Model: llm.Model{API: llm.OpenAIResponses, Cache: llm.Caching{Lifetime: 24 * time.Hour}}}.Build(prompt.Params{})
	var w window.Window
	now := time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC)
	for _, step := range []struct {
		pause, want time.Duration
		read        int
	}{{0, 24 * time.Hour, 0}, {3 * time.Hour, 24 * time.Hour, 9000}, {time.Minute, 24 * time.Hour, 0}, {4 * time.Hour, 2 * time.Hour, 0},
		{5 * time.Hour, 10 * time.Hour, 9000}} {
		now = now.Add(step.pause)
		w.Begin(d, window.Input{Text: "Hi."}, now)
		w.Observe(d, 10_000, now, llm.Usage{Fresh: 10_000 - step.read, CacheRead: step.read})
		if got := w.State.Cache.Lifetime(d); got != step.want {
			t.Errorf("after %+v the lifetime is %v", step, got)
		}
	}
}

func TestRatesFollowThePriceStep(t *testing.T) {
	m := mixedModel
	m.Price = llm.Price{Input: 2, Output: 10, CacheRead: 0.1, CacheWrite: 2.5}
	m.Step = llm.PriceStep{Above: 1000, Price: llm.Price{Input: 4, Output: 15, CacheRead: 0.2, CacheWrite: 5}}
	got := fmt.Sprint(window.Draft{Model: m}.Rates(1000), window.Draft{Model: m}.Rates(1001), window.Draft{}.Rates(0))
	if want := "{1 0.05 1.25 2 5} {2 0.1 2.5 4 7.5} {1 0.1 1 1 5}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
