package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

// browsing is a store whose clock goes on by a second with each write.
type browsing struct {
	*testing.T
	store.Chats
	Store *store.Store
	now   time.Time
}

func newBrowsing(t *testing.T) *browsing {
	s := storetest.New(t).Open(t, t.TempDir())
	return &browsing{T: t, Chats: s.Chats(), Store: s, now: time.UnixMilli(1e12)}
}

func (b *browsing) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *browsing) tick() time.Time {
	b.now = b.now.Add(time.Second)
	return b.now
}

func (b *browsing) say(key string, role llm.Role, text string) *store.Conversation {
	c, err := b.Store.Load(b.Context(), key, "", false)
	b.must(err)
	c.Window.Append(llm.Message{Role: role, Text: text}, b.tick())
	b.must(b.Store.Commit(b.Context(), c))
	return c
}

func (b *browsing) wantUnread(want ...string) {
	b.Helper()
	chats, err := b.Latest(b.Context(), "agent:", 10)
	b.must(err)
	var unread []string
	for _, c := range chats {
		if c.Unread {
			unread = append(unread, c.Key)
		}
	}
	if !slices.Equal(unread, want) {
		b.Errorf("unread are %q, want %q", unread, want)
	}
}

func TestWhatHasGrownSinceItWasReadIsUnread(t *testing.T) {
	b := newBrowsing(t)
	b.say("agent:a:old", llm.Assistant, "From before the page was opened.")
	c := b.say("agent:a:main", llm.Assistant, "Hello.")
	b.wantUnread()
	b.must(b.Store.Apply(b.Context(), store.MarkRead(c.ID(), 1, b.tick())))
	b.say("agent:a:main", llm.User, "My own words.")
	b.wantUnread()
	b.must(b.Store.Apply(b.Context(), store.Annotate(c.ID(), store.Annotation{Kind: store.AnnotatedFailure, Seq: 2, At: b.tick()})))
	b.say("agent:a:new", llm.Assistant, "News.")
	b.wantUnread("agent:a:new", "agent:a:main")
	// A tab that has seen less does not take the mark back.
	b.must(b.Store.Apply(b.Context(), store.MarkRead(c.ID(), 2, b.tick()), store.MarkRead(c.ID(), 1, b.tick())))
	b.wantUnread("agent:a:new")
}

func TestOnlyJobsAndSubagentsHaveALimitOfTheirOwn(t *testing.T) {
	b := newBrowsing(t)
	for _, rest := range []string{"main", "subagent:1", "cron:daily", "hook:cron:push"} {
		b.say("agent:a:"+rest, llm.User, "Hello.")
	}
	chats, err := b.Latest(b.Context(), "agent:", 1)
	b.must(err)
	want := []string{"agent:a:hook:cron:push", "agent:a:cron:daily"}
	if !slices.EqualFunc(chats, want, func(c store.Chat, key string) bool { return c.Key == key }) {
		t.Errorf("the latest are %v, want %q", chats, want)
	}
}

func TestTheOpeningFollowsAnEditOfTheFirstMessage(t *testing.T) {
	const key = "agent:a:main"
	b := newBrowsing(t)
	b.say(key, llm.User, "Plan a trip to Rome.")
	for range 25 {
		b.say(key, llm.Assistant, "Working.")
	}
	c := b.say(key, llm.User, "By train.")
	for _, edit := range []struct {
		first      int64
		text, want string
	}{
		{27, "By boat.", "Plan a trip to Rome."},
		{1, "Plan a trip to Oslo.", "Plan a trip to Oslo."},
		{29, "Plan a trip to Bergen.", "Plan a trip to Bergen."},
	} {
		mark := store.Annotation{Kind: store.AnnotatedEdit, First: edit.first, Seq: c.Window.State.Last, At: b.tick()}
		b.must(b.Store.Apply(b.Context(), store.Annotate(c.ID(), mark)))
		c = b.say(key, llm.User, edit.text)
		chats, err := b.WithIDs(b.Context(), c.ID())
		b.must(err)
		if got := chats[0].Opening; got != edit.want {
			t.Errorf("after an edit of entry %d the opening is %q, want %q", edit.first, got, edit.want)
		}
	}
}

func TestSearchTakesWordsAsText(t *testing.T) {
	b := newBrowsing(t)
	for _, text := range []string{"100% of Привет", `a_b in C:\dir`, "100 axb"} {
		b.say("agent:a:main", llm.User, text)
	}
	b.say("agent:a:main", llm.ToolResult, "100%")
	b.say("agent:other:main", llm.User, "100%")
	for want, words := range map[int64][]string{1: {"привет", "100%"}, 2: {"A_B", `c:\`}, 3: {"AXB"}} {
		hits, err := b.Search(b.Context(), "agent:a:", words, 10)
		if err != nil || len(hits) != 1 || hits[0].Seq != want {
			t.Errorf("%q finds %v, %v; want entry %d", words, hits, err, want)
		}
	}
}

func TestSearchGoesBackUntilItHasEnough(t *testing.T) {
	b := newBrowsing(t)
	c := b.say("agent:a:main", llm.User, "needle")
	for seq := 2; seq <= 5002; seq++ { // On SQLite a step ends between the second entry and the third.
		text := "hay"
		if seq <= 3 || seq == 5002 {
			text = "needle"
		}
		c.Window.Append(llm.Message{Role: llm.Assistant, Text: text}, b.tick())
	}
	b.must(b.Store.Commit(b.Context(), c))
	for limit, want := range map[int][]int64{1: {5002}, 3: {5002, 3, 2}, 9: {5002, 3, 2, 1}} {
		hits, err := b.Search(b.Context(), "agent:a:", []string{"needle"}, limit)
		if err != nil || !slices.EqualFunc(hits, want, func(h store.Hit, seq int64) bool { return h.Seq == seq }) {
			t.Errorf("with a limit of %d it finds %v, %v; want the entries %v", limit, hits, err, want)
		}
	}
}

func TestJobsAndSubagentsCrowdOutNoOtherConversation(t *testing.T) {
	b := newBrowsing(t)
	for _, name := range []string{"explicit:old", "explicit:new", "main", "cron:old", "subagent:a", "cron:new"} {
		b.say("agent:a:"+name, llm.Assistant, "Hello.")
	}
	chats, err := b.Latest(b.Context(), "agent:a:", 2)
	want := []string{"cron:new", "subagent:a", "main", "explicit:new"}
	if err != nil || !slices.EqualFunc(chats, want, func(c store.Chat, name string) bool { return c.Key == "agent:a:"+name }) {
		t.Errorf("the latest are %+v, %v; want %q", chats, err, want)
	}
}

func TestAnnotationsAndBookmarksShowInTheRevisionAndGoWithTheirConversation(t *testing.T) {
	b := newBrowsing(t)
	c := b.say("agent:a:main", llm.User, "Hello.")
	stop := store.Annotate(c.ID(), store.Annotation{Kind: store.AnnotatedStop, Seq: 1, At: b.tick()})
	var revisions []string
	for _, change := range []store.Change{store.All(), stop, store.SetTitle(c.ID(), "A", b.now), store.SetTitle(c.ID(), "B", b.now)} {
		b.must(b.Store.Apply(b.Context(), change))
		revision, err := b.Revision(b.Context())
		if b.must(err); slices.Contains(revisions, revision) {
			t.Errorf("the revision %q follows %q", revision, revisions)
		}
		revisions = append(revisions, revision)
	}
	x, err := b.Excerpt(b.Context(), c.ID(), 10, 10)
	if err != nil || len(x.Entries) != 1 || len(x.Annotations) != 1 {
		t.Fatalf("the excerpt is %+v, %v", x, err)
	}

	b.must(b.Store.Sessions().Erase(b.Context(), store.ErasureRules{}, c.Session()))
	b.must(b.Store.Apply(b.Context(), stop)) // A turn may end after the deletion.
	next := b.say("agent:a:main", llm.User, "Anew.")
	chats, err := b.WithIDs(b.Context(), c.ID(), next.ID())
	if err != nil || len(chats) != 1 || chats[0].Title != "" || chats[0].Extent != 0 {
		t.Errorf("after the deletion there is %+v, %v", chats, err)
	}
}
