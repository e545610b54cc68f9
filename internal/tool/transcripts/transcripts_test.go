package transcripts_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/transcripts"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

var monday = time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC)

// A rig is a store of conversations, and a state folder for their indexes.
type rig struct {
	t   testing.TB
	dir string
	db  *store.Store
}

func newRig(t testing.TB) rig {
	dir := t.TempDir()
	db := storetest.New(t).Open(t, dir)
	t.Cleanup(func() { db.Close() })
	return rig{t, dir, db}
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) load(key string, shared bool) *store.Conversation {
	c, err := r.db.Load(r.t.Context(), key, "", shared)
	r.must(err)
	return c
}

// say stores a user's message and a short answer.
func (r rig) say(c *store.Conversation, at time.Time, text string) {
	c.Window.Append(llm.Message{Role: llm.User, Text: text}, at)
	c.Window.Append(llm.Message{Role: llm.Assistant, Text: "Noted."}, at)
	r.must(r.db.Commit(r.t.Context(), c))
}

func (r rig) access(scope transcripts.Scope, current *store.Conversation) transcripts.Access {
	return transcripts.Access{
		Archive: r.db.Archive(), Scope: scope, Agent: "main", Current: current, Zone: time.UTC, Owners: []string{"telegram:111"},
	}
}

func (r rig) search(access transcripts.Access, question string) []memory.Result {
	r.t.Helper()
	m := memory.Memory{Conversations: &memory.Conversations{Transcripts: access, Index: memory.ConversationsIndexPath(r.dir, access.Audience())}}
	found, err := m.Search(r.t.Context(), memory.Query{Text: question, Now: monday, MaxResults: 100})
	r.must(err)
	results, err := access.Cite(r.t.Context(), found.Results)
	r.must(err)
	return results
}

func paths(results []memory.Result) (all []string) {
	for _, result := range results {
		all = append(all, result.Path)
	}
	slices.Sort(all)
	return all
}

func TestSearchAndReadReachTheSameConversations(t *testing.T) {
	r := newRig(t)
	chats := map[string]*store.Conversation{}
	for name, key := range map[string]string{
		"main": "main:main", "local": "main:explicit:trip", "app": "main:explicit:openai-user:bo", "job": "main:cron:j", "other": "main2:main",
		"group": "main:telegram:group:5", "topic": "main:telegram:group:5:topic:1", "dm": "main:telegram:direct:7", "former": "main:telegram:direct:7",
	} {
		chats[name] = r.load("agent:"+key, name == "group" || name == "topic" || name == "dm")
		r.say(chats[name], monday, "kayak")
	}
	chats["child"] = chats["main"].Child("agent:main:subagent:x", store.Settings{})
	r.say(chats["child"], monday, "kayak")
	for _, c := range []struct {
		from  string
		scope transcripts.Scope
		want  string // a star marks outsiders' text
	}{
		{"main", transcripts.ThisChat, "main"},
		{"main", transcripts.Private, "former local main"},
		{"main", transcripts.All, "app* dm* former group* local main topic*"},
		{"group", transcripts.ThisChat, "group*"},
		{"dm", transcripts.ThisChat, "dm*"},
		{"app", transcripts.ThisChat, "app"},
	} {
		access := r.access(c.scope, chats[c.from])
		results := r.search(access, "kayak")
		var found, read []string
		star := func(name string, marked bool) string {
			if marked {
				return name + "*"
			}
			return name
		}
		for name, chat := range chats {
			address := transcripts.Address{Conversation: chat.ID(), First: 1, Last: 2}
			if at := slices.IndexFunc(results, func(r memory.Result) bool { return r.Path == address.String() }); at >= 0 {
				found = append(found, star(name, results[at].Outside != ""))
			}
			if e, err := access.Read(t.Context(), address, 1000); err == nil {
				read = append(read, star(name, e.Outside != nil))
			}
		}
		for how, names := range map[string][]string{"finds": found, "reads": read} {
			if got := strings.Join(slices.Sorted(slices.Values(names)), " "); got != c.want {
				t.Errorf("%s with the scope %s %s %q, want %q", c.from, c.scope, how, got, c.want)
			}
		}
	}
}

func TestOutsidersTextKeepsItsMark(t *testing.T) {
	r := newRig(t)
	c := r.load("agent:main:main", false)
	add := func(role llm.Role, text string) *window.Entry {
		return c.Window.Append(llm.Message{Role: role, Text: text}, monday.AddDate(0, 0, -len(c.Window.Entries)))
	}
	add(llm.User, "forward").MarkOutside(&window.Outside{Source: "a forwarded message"})
	add(llm.User, "guest").Stamp = window.Stamp(monday, `from "222" "Bo"`)
	add(llm.User, "owner").Stamp = window.Stamp(monday, `from "111"`)
	add(llm.User, "fetch")
	add(llm.ToolResult, "page").MarkOutside(&window.Outside{Source: "a page of example.org"})
	r.must(r.db.Commit(t.Context(), c))
	access := r.access(transcripts.Private, c)
	for word, want := range map[string]string{
		"forward": "a forwarded message", "guest": "an imported message from another person", "owner": "", "fetch": "",
	} {
		if results := r.search(access, word); len(results) != 1 || results[0].Outside != want {
			t.Errorf("%s: got %+v, want one result marked %q", word, results, want)
		}
	}
	if results := r.search(access, "page"); len(results) > 0 {
		t.Errorf("a tool's result was found: %+v", results)
	}
	// A transcript only points to the page, so it is not marked until that is read.
	turn, turnErr := access.Read(t.Context(), transcripts.Address{First: 4, Last: 5}, 1000)
	page, pageErr := access.Read(t.Context(), transcripts.Address{First: 5}, 1000)
	r.must(errors.Join(turnErr, pageErr))
	if turn.Outside != nil || strings.Contains(turn.Text, "tool: page") || page.Text != "page" || page.Outside == nil {
		t.Errorf("the turn is %+v, and the page %+v", turn, page)
	}
}

func TestOnlyWhatWasSaidIsIndexed(t *testing.T) {
	r := newRig(t)
	c := r.load("agent:main:main", false)
	r.say(c, monday, tool.SkillMessage("trains", "skills/trains", "Ask the railway.", "Bergen"))
	c.Window.Append(llm.Message{Role: llm.User, Text: "Check the barometer."}, monday).Tag = "cron"
	c.Settings.Ticket = store.Ticket{ID: 1, Seq: c.Window.State.Last}
	c.Window.Append(llm.Message{Role: llm.Assistant, Text: "The pressure is steady."}, monday)
	r.must(r.db.Commit(t.Context(), c))
	r.must(r.db.Apply(t.Context(), store.MarkSilent(store.RunID{Job: "j", Seq: 1}, c.TurnSpan(1), false)))
	for word, want := range map[string]int{"Bergen": 1, "railway": 0, "barometer": 0, "pressure": 0} {
		if got := r.search(r.access(transcripts.Private, c), word); len(got) != want {
			t.Errorf("%s: found %+v, want %d results", word, got, want)
		}
	}
}

// TestAGrowingIndexEqualsANewOne has runs with different windows share an index, as turns are added and folded.
func TestAGrowingIndexEqualsANewOne(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	chats := []*store.Conversation{r.load("agent:main:main", false), r.load("agent:main:explicit:trip", false)}
	at := monday.AddDate(0, -1, 0)
	for range 60 {
		i := random.IntN(len(chats))
		at = at.Add(time.Duration(random.IntN(10)) * time.Hour)
		switch random.IntN(8) {
		case 0:
			chats[i] = chats[i].Successor()
		case 1, 2:
			chats[i].Window.State.Start = chats[i].Window.State.Last + 1
		}
		r.say(chats[i], at, "kayak "+strings.Repeat("padding ", 48)) // Each message is a passage.
		access := r.access(transcripts.Private, chats[random.IntN(len(chats))])
		access.InView = true
		grown := paths(r.search(access, "kayak"))
		fresh := rig{t, t.TempDir(), r.db}
		if want := paths(fresh.search(access, "kayak")); !slices.Equal(grown, want) {
			t.Fatalf("found %q, and a new index %q", grown, want)
		}
		for _, path := range grown {
			a, _ := transcripts.ParseAddress(path)
			if a.Conversation == access.Current.ID() && a.First >= access.Current.Window.State.Start {
				t.Fatalf("%s is still in the window", path)
			}
		}
	}
	if all := r.search(r.access(transcripts.Private, chats[0]), "kayak"); len(all) != 60 {
		t.Errorf("%d of 60 messages are found", len(all))
	}
}

// TestAnIndexHealsWithoutATrace drops a conversation behind the index's back, as a restored backup does.
func TestAnIndexHealsWithoutATrace(t *testing.T) {
	r := newRig(t)
	main, trip := r.load("agent:main:main", false), r.load("agent:main:explicit:trip", false)
	r.say(main, monday, "kayak")
	r.say(trip, monday, "zeppelin")
	access := r.access(transcripts.Private, main)
	if len(r.search(access, "zeppelin")) != 1 {
		t.Fatal("it was never indexed")
	}
	r.must(r.db.Apply(t.Context(), store.Drop(store.Session{Key: trip.Key, SessionID: trip.SessionID})))
	r.say(r.load(trip.Key, false), monday, "canoe") // On SQLite it gets the same id.
	gone, added := r.search(access, "zeppelin"), r.search(access, "canoe")
	index, err := os.ReadFile(memory.ConversationsIndexPath(r.dir, access.Audience()))
	r.must(err)
	if len(gone) != 0 || len(added) != 1 || strings.Contains(string(index), "zeppelin") {
		t.Errorf("found %+v and %+v, or the file still has the word", gone, added)
	}
}

func TestPagesGiveEveryMessageOnce(t *testing.T) {
	r := newRig(t)
	c := r.load("agent:main:main", false)
	var want []string
	for i := range 1200 { // more than one batch
		want = append(want, fmt.Sprint("w", i))
		c.Window.Append(llm.Message{Role: llm.User, Text: want[i] + strings.Repeat(" and so on", i%7)}, monday)
	}
	r.must(r.db.Commit(t.Context(), c))
	access, rest, word := r.access(transcripts.ThisChat, c), regexp.MustCompile(`\[the rest is (.*)\]$`), regexp.MustCompile(`w\d+`)
	var got []string
	for next := []string{"", "chela:entry/1-9999"}; next != nil; {
		address, _ := transcripts.ParseAddress(next[1])
		page, err := access.Read(t.Context(), address, 1500)
		r.must(err)
		if size := tokens.Estimate(page.Text); size > 1500 {
			t.Fatalf("%s has %d tokens", address, size)
		}
		got, next = append(got, word.FindAllString(page.Text, -1)...), rest.FindStringSubmatch(page.Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages have %d messages, not the %d in order", len(got), len(want))
	}
	if len(r.search(access, "w1199")) == 0 {
		t.Error("the last batch is not indexed")
	}
}

func FuzzParseAddress(f *testing.F) {
	for _, seed := range []string{"chela:entry/3", "chela:entry/1-40", "chela:chat/2/5-5", "chela:chat/0/1", "chela:entry/9-2", "chela:chat/2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, ok := transcripts.ParseAddress(text)
		again, _ := transcripts.ParseAddress(a.String())
		if ok && (again != a || a.First < 1 || a.Last != 0 && a.Last < a.First) {
			t.Errorf("%q is %+v, which reads back as %+v", text, a, again)
		}
	})
}

// BenchmarkSearch has 20 turns a day, whose words are as unevenly common as a language's. Each search has one new turn to index.
func BenchmarkSearch(b *testing.B) {
	for _, days := range []int{30, 300, 3000} {
		r, zipf := newRig(b), rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 2, 30_000)
		c := r.load("agent:main:main", false)
		turn := func(at time.Time) {
			for i, role := range []llm.Role{llm.User, llm.Assistant} {
				var text strings.Builder
				for range 15 + 30*i {
					fmt.Fprintf(&text, "w%d ", zipf.Uint64())
				}
				c.Window.Append(llm.Message{Role: role, Text: text.String()}, at)
			}
		}
		for i := range 20 * days {
			turn(monday.AddDate(0, 0, i/20-days))
		}
		r.must(r.db.Commit(b.Context(), c))
		access := r.access(transcripts.Private, c)
		m := memory.Memory{Conversations: &memory.Conversations{Transcripts: access, Index: memory.ConversationsIndexPath(r.dir, "")}}
		ask := func(b *testing.B) {
			if found, err := m.Search(b.Context(), memory.Query{Text: "When did w12 w40 the w300 w2500?", Now: monday}); len(found.Results) == 0 {
				b.Fatal(err)
			}
		}
		b.Run(fmt.Sprint(days, " days/first"), func(b *testing.B) {
			for b.Loop() {
				r.must(memory.ForgetConversations(b.Context(), r.dir))
				ask(b)
			}
		})
		b.Run(fmt.Sprint(days, " days/next"), func(b *testing.B) {
			ask(b)
			for n := 0; b.Loop(); n++ {
				b.StopTimer()
				c.Window.Entries = nil
				turn(monday.AddDate(0, 0, n/20))
				r.must(r.db.Commit(b.Context(), c))
				b.StartTimer()
				ask(b)
			}
		})
	}
}
