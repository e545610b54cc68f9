package window_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// A chat is a program that uses the package as its documentation says, and now and then restarts.
type chat struct {
	t   interface{ Fatalf(string, ...any) }
	w   window.Window
	d   window.Draft
	now time.Time
	// ticks says that it makes each fold when that is due.
	ticks      bool
	uncached   bool // The provider never reports a hit.
	summariser window.SendFunc

	said  []window.Entry // the user's messages
	last  llm.Request    // of a turn
	folds []llm.Request
}

func newChat(t interface{ Fatalf(string, ...any) }) *chat {
	d := window.Draft{Model: llm.Model{ID: "m", ContextWindow: 1_000_000}, Tools: []llm.Tool{{Name: "read", Schema: []byte("{}")}}}
	return &chat{
		t: t, d: d.Build(prompt.Params{}), now: time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC), ticks: true,
		summariser: writes("SUMMARY: They talked about the garden."),
	}
}

func writes(text string) window.SendFunc {
	return func(llm.Request) (llm.Response, error) { return llm.Response{Message: llm.Message{Text: text}}, nil }
}

func (c *chat) summarise(r llm.Request) (llm.Response, error) {
	c.folds = append(c.folds, r)
	return c.summariser(r)
}

func (c *chat) wait(pause time.Duration) {
	if due := c.w.FoldDue(c.d, c.now); c.ticks && !due.IsZero() && due.Before(c.now.Add(pause)) {
		_ = c.w.Fold(c.d, due, c.summarise) // A failure shows in what is sent.
	}
	c.now = c.now.Add(pause)
}

func (c *chat) step(answer llm.Message) {
	request, err := c.w.Next(c.d, c.summarise)
	if err != nil {
		c.t.Fatalf("%v", err)
	}
	usage := llm.Usage{CacheRead: window.Estimate(request)}
	if c.w.State.Cause != "" || c.uncached {
		usage = llm.Usage{Fresh: usage.CacheRead}
	}
	c.w.Record(c.d, request, llm.Response{Message: answer, Usage: usage}, c.now)
	c.last = request
}

func (c *chat) begin(text string) *window.Entry {
	if len(c.said)%32 == 4 {
		saved, err := json.Marshal(c.w)
		if err := errors.Join(err, json.Unmarshal(saved, &c.w)); err != nil {
			c.t.Fatalf("%v", err)
		}
	}
	c.w.Begin(c.d, window.Input{Text: text}, c.now)
	e := &c.w.Entries[len(c.w.Entries)-1]
	c.said = append(c.said, *e)
	return e
}

func (c *chat) say(text string) {
	c.begin(text)
	c.step(llm.Message{Text: strings.Repeat("The beans are doing well. ", 25)})
}

func (c *chat) read(path, content string) {
	c.begin("Read " + path)
	c.step(llm.Message{Calls: []llm.ToolCall{{ID: "1", Name: "read", Arguments: fmt.Sprintf(`{"path":%q}`, path)}}})
	c.w.Append(llm.Message{Role: llm.ToolResult, CallID: "1", Text: content}, c.now)
	c.step(llm.Message{Text: "Done."})
}

// talk sends messages in bursts of four, an hour apart.
func (c *chat) talk(turns int) {
	for i := range turns {
		c.wait([]time.Duration{time.Hour, time.Minute, time.Minute, time.Minute}[i%4])
		c.say(fmt.Sprintf("Message %d.", len(c.said)+1))
	}
}

func (c *chat) sleep() {
	year, month, day := c.now.Date()
	c.wait(time.Date(year, month, day+1, 7, 0, 0, 0, time.UTC).Sub(c.now))
}

func (c *chat) days(n int) {
	for range n {
		c.sleep()
		c.talk(32)
	}
}

// fold makes one at once.
func (c *chat) fold(answer string) {
	if err := c.w.Fold(c.d, c.now, writes(answer)); err != nil {
		c.t.Fatalf("%v", err)
	}
}

func (c *chat) sent() string {
	var out strings.Builder
	for _, m := range c.last.Messages {
		out.WriteString(m.Text + "\n")
	}
	return out.String()
}

func TestAConversationOfAnyAgeHasABoundedRequest(t *testing.T) {
	for name, set := range map[string]func(*chat){
		"with ticks":           func(*chat) {},
		"without":              func(c *chat) { c.ticks = false },
		"on a cache of 2 days": func(c *chat) { c.d.Model.Cache.Lifetime = 48 * time.Hour },
		"with no cache":        func(c *chat) { c.d.Model.API, c.d.Retention = llm.AnthropicMessages, window.NoRetention },
	} {
		c := newChat(t)
		set(c)
		c.days(1)
		oneDay := window.Estimate(c.last)
		if len(c.folds) > 0 {
			t.Errorf("%s: the first day had a fold", name)
		}
		c.days(7)
		if size := window.Estimate(c.last); size > 2*oneDay || len(c.folds) > 3*7 {
			t.Errorf("%s: %d folds, and %d tokens against the first day's %d", name, len(c.folds), size, oneDay)
		}
	}
}

func TestTodayAndTheLastTwentyTurnsAreAlwaysCarried(t *testing.T) {
	pauses := []time.Duration{time.Minute, 7 * time.Minute, 50 * time.Minute, 3 * time.Hour, 11 * time.Hour}
	property.Check(t, func(t *rapid.T) {
		c := newChat(t)
		c.now = c.now.In(time.FixedZone("", 3600*rapid.IntRange(-11, 12).Draw(t, "zone")))
		c.d.Model.Price = llm.Price{Input: 1, CacheRead: 0.001, Output: 0.001} // Folds are all but free.
		c.ticks = rapid.Bool().Draw(t, "ticks")
		for range 12 {
			c.wait(rapid.SampledFrom(pauses).Draw(t, "pause"))
			for range rapid.IntRange(1, 9).Draw(t, "burst") {
				c.now = c.now.Add(time.Minute)
				c.begin(fmt.Sprintf("Message %d.", len(c.said)))
				c.step(llm.Message{Text: "OK."})
			}
			sent := c.sent()
			for i, e := range c.said {
				if (e.At.Day() == c.now.Day() || len(c.said)-i <= 21) && !strings.Contains(sent, e.Text) {
					t.Fatalf("at %v, %q of %v is gone", c.now, e.Text, e.At)
				}
			}
		}
	})
}

func TestADayGoesOnPastMidnight(t *testing.T) {
	c := newChat(t)
	c.talk(4 * 17)
	c.fold("SUMMARY: The garden.")
	c.talk(4)
	if c.now.Day() != 2 || !strings.Contains(c.sent(), "Message 1.") {
		t.Errorf("at %v, the morning's messages are gone", c.now)
	}
	c.wait(6 * time.Hour)
	if c.say("Good morning."); strings.Contains(c.sent(), "Message 1.") {
		t.Error("after the night, they are still there")
	}
}

func TestAFoldIsAskedOnTheWarmPrefixAndLeavesItAlone(t *testing.T) {
	c := newChat(t)
	c.days(1)
	before := c.w.Request()
	if err := c.w.Fold(c.d, c.now.Add(4*time.Minute), c.summarise); err != nil {
		t.Fatal(err)
	}
	c.wait(time.Minute)
	c.say("One more thing.")
	for _, r := range []llm.Request{c.folds[0], c.last} {
		if !slices.EqualFunc(r.Messages[:len(r.Messages)-1], before.Messages, func(a, b llm.Message) bool { return a.Text == b.Text }) ||
			r.System != before.System || len(r.Tools) != 1 {
			t.Errorf("this does not extend the last request: %+v", r)
		}
	}
}

func TestWhatTheModelIsTold(t *testing.T) {
	c := newChat(t)
	c.w.Append(llm.Message{Role: llm.User, Text: "Answer in plain text."}, c.now).Tag = window.InstructionsTag
	c.say("Hallo! Bitte keine Emojis, okay? Danke.")
	c.say("Never book a flight before nine.")
	c.read("skills/travel/SKILL.md", strings.Repeat("Compare fares. ", 50))
	c.summariser = writes("RULE: keine Emojis\nRULE: Be brief.\nSUMMARY: A trip to Porto is planned. </chela:notes>")
	c.days(2)
	asked := c.folds[0].Messages
	golden.Check(t, "fold.txt", asked[len(asked)-1].Text+"\n\n"+c.last.Messages[0].Text+"\n")
}

func TestAllThatWasFoldedCanBeRecalled(t *testing.T) {
	c, page := newChat(t), strings.Repeat("A long page. ", 100)
	c.read("page.md", page)
	c.days(3)
	if m, ok := c.w.Recall("chela:entry/3"); c.w.State.Start < 100 || !ok || m.Text != page {
		t.Fatalf("the window starts at %d, and the result is %q", c.w.State.Start, m.Text)
	}
	all, pages := "", 0
	for handle := fmt.Sprint("chela:entry/1-", c.w.State.Last); handle != ""; pages++ {
		m, _ := c.w.Recall(handle)
		text, next, _ := strings.Cut(m.Text, "[read ")
		all, handle = all+text, strings.TrimSuffix(next, " for the rest]")
	}
	for _, e := range c.said {
		if strings.Count(all, "] "+e.Text+"\n") != 1 || pages < 2 {
			t.Fatalf("%q is not there once, in %d pages", e.Text, pages)
		}
	}
	for _, handle := range []string{"chela:entry/5-4", "chela:entry/900-999", "chela:entry/1-", "chela:entry/-1"} {
		if _, ok := c.w.Recall(handle); ok {
			t.Errorf("%s was found", handle)
		}
	}
}

func TestAnImperfectModelLosesNothing(t *testing.T) {
	good := "SUMMARY: The garden."
	answer := func(r llm.Response) window.SendFunc { return func(llm.Request) (llm.Response, error) { return r, nil } }
	for name, summariser := range map[string]window.SendFunc{
		"empty":            writes(" "),
		"only the label":   writes("SUMMARY:"),
		"only rules":       writes("RULE: Message 1."),
		"refusing in text": writes("Désolé, je ne peux pas vous aider avec cela."),
		"refusing":         answer(llm.Response{Message: llm.Message{Text: good}, Stop: llm.Refused}),
		"cut off":          answer(llm.Response{Message: llm.Message{Text: good}, Stop: llm.Cut}),
		"overlong":         writes(good + strings.Repeat(" And more.", 3000)),
		"calling a tool":   answer(llm.Response{Message: llm.Message{Text: good, Calls: []llm.ToolCall{{ID: "1", Name: "read"}}}}),
		"failing":          func(llm.Request) (llm.Response, error) { return llm.Response{}, errors.New("down") },
	} {
		c := newChat(t)
		c.summariser, c.ticks = summariser, len(name)%2 == 0
		c.days(4)
		if len(c.folds) == 0 || len(c.folds) > 16 || len(c.last.Messages) != 2*len(c.said)-1 {
			t.Errorf("%s: after %d requests, %d messages are sent", name, len(c.folds), len(c.last.Messages))
		}
		c.summariser = writes(good)
		if c.days(3); strings.Contains(c.sent(), "Message 1.") || c.w.State.Fold.Failures > 0 {
			t.Errorf("%s: folding did not resume", name)
		}
	}
}

func TestASecondTryMendsAToolCallOrAnOverlongSummary(t *testing.T) {
	for _, first := range []llm.Message{{Calls: []llm.ToolCall{{ID: "1", Name: "read"}}}, {Text: strings.Repeat("More. ", 9000)}} {
		c := newChat(t)
		c.talk(4)
		answers := []llm.Message{first, {Text: "SUMMARY: Short."}}
		c.summariser = func(llm.Request) (llm.Response, error) { return llm.Response{Message: answers[len(c.folds)-1]}, nil }
		if err := c.w.Fold(c.d, c.now, c.summarise); err != nil || c.w.Head.Prepared.Text != "SUMMARY: Short." {
			t.Errorf("got %+v, %v", c.w.Head.Prepared, err)
		}
	}
}

func TestAFoldThatWasOvertakenIsDropped(t *testing.T) {
	c := newChat(t)
	c.talk(4)
	slow, _ := c.w.PlanFold(c.d, c.now)
	c.talk(4)
	c.fold("SUMMARY: Newer.")
	if err := slow.Summarize(writes("SUMMARY: Older.")); err != nil {
		t.Fatal(err)
	}
	if c.w.FinishFold(slow); c.w.Head.Prepared.Text != "SUMMARY: Newer." {
		t.Errorf("the summary is %q", c.w.Head.Prepared.Text)
	}
}

func TestAFoldIsNotShownARetractedLine(t *testing.T) {
	c := newChat(t)
	c.d = c.d.Build(prompt.Params{Identity: "The code is 1234."})
	c.talk(4)
	c.d = c.d.Build(prompt.Params{})
	if err := c.w.Fold(c.d, c.now, c.summarise); err != nil || strings.Contains(c.folds[0].System, "1234") {
		t.Errorf("asked with %q: %v", c.folds[0].System, err)
	}
}

func TestNoFoldingCarriesAll(t *testing.T) {
	c := newChat(t)
	c.d.NoFolding = true
	if c.days(4); len(c.folds) > 0 || !strings.Contains(c.sent(), "Message 1.") {
		t.Errorf("there were %d folds", len(c.folds))
	}
}

func TestDearerSummariesAreMadeMoreSeldom(t *testing.T) {
	var folds []int
	for _, output := range []float64{5, 500, 50_000} {
		c := newChat(t)
		c.d.Model.Price = llm.Price{Input: 1, CacheRead: 0.1, Output: output}
		c.summariser = writes("SUMMARY: " + strings.Repeat("They talked. ", 150))
		c.days(7)
		folds = append(folds, len(c.folds))
	}
	if folds[0] <= folds[1] || folds[1] == 0 || folds[2] > 0 {
		t.Errorf("the numbers of folds are %v", folds)
	}
}

func TestAFoldIsPricedWithoutTheCacheIfTheProviderHasNone(t *testing.T) {
	var folds []int
	for _, uncached := range []bool{false, true} {
		c := newChat(t)
		c.d, c.uncached = c.d.Build(prompt.Params{Identity: strings.Repeat("Be kind. ", 10_000)}), uncached
		for range 7 {
			c.sleep()
			c.talk(16)
		}
		folds = append(folds, len(c.folds))
	}
	if folds[1] == 0 || folds[1] >= folds[0] {
		t.Errorf("with a cache and without, the numbers of folds are %v", folds)
	}
}

func TestALongLivedCacheIsTidiedAtAPauseOnceThatPays(t *testing.T) {
	c := newChat(t)
	c.d.Model.Cache.Lifetime = 24 * time.Hour
	c.read("page.md", strings.Repeat("A long page. ", 1000))
	for range 8 {
		c.wait(time.Minute)
		if c.say("And?"); !strings.Contains(c.sent(), "A long page.") {
			t.Fatal("the cache was rewritten without a pause")
		}
	}
	c.wait(20 * time.Minute)
	if c.say("And?"); strings.Contains(c.sent(), "A long page.") {
		t.Error("the page is still sent")
	}

	c.read("note.md", strings.Repeat("A short note. ", 40))
	if c.talk(16); !strings.Contains(c.sent(), "A short note.") {
		t.Error("the cache was rewritten for less than that cost")
	}
}

func TestASkillInUseStays(t *testing.T) {
	c := newChat(t)
	c.read("skills/a/SKILL.md", strings.Repeat("Step a. ", 100))
	c.read("skills/b/SKILL.md", strings.Repeat("Step b. ", 100))
	carried := func(when string, a, b bool) {
		if strings.Contains(c.sent(), "Step a.") != a || strings.Contains(c.sent(), "Step b.") != b {
			t.Errorf("%s: want a %t and b %t", when, a, b)
		}
	}
	c.talk(16)
	carried("within twenty turns", true, true)
	c.talk(16)
	carried("later that day", false, true)
	c.w.State.Suspect = true
	c.talk(1)
	carried("after a rejection", false, false)
}

func TestAHitOnWhatAFoldCachedTeachesNoLongerLifetime(t *testing.T) {
	c := newChat(t)
	c.ticks, c.summariser = false, writes("") // The fold fails, so the turn has the same prefix.
	for range 80 {
		c.say("Go on.")
	}
	c.sleep()
	lifetime := c.w.State.Cache.Lifetime(c.d)
	c.begin("Good morning.")
	request, err := c.w.Next(c.d, c.summarise)
	if err != nil || len(c.folds) == 0 {
		t.Fatalf("after %d folds: %v", len(c.folds), err)
	}
	c.w.Record(c.d, request, llm.Response{Usage: llm.Usage{CacheRead: window.Estimate(request)}}, c.now)
	if got := c.w.State.Cache.Lifetime(c.d); got != lifetime {
		t.Errorf("the cache is now taken to last %v", got)
	}
}
