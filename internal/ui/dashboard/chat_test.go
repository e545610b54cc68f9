package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

// converse adds messages to a conversation, which are the user's and the assistant's in turn.
func converse(t *testing.T, rt *agent.Runtime, addr agent.Address, texts ...string) *agent.Session {
	t.Helper()
	s, err := rt.Peek(t.Context(), addr)
	if err != nil {
		t.Fatal(err)
	}
	for i, text := range texts {
		s.Conversation.Window.Append(llm.Message{Role: []llm.Role{llm.User, llm.Assistant}[i%2], Text: text}, now)
	}
	if err := s.Save(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEachConversationHasATitleAndAnAddress(t *testing.T) {
	rt := newRuntime(t)
	old := converse(t, rt, agent.Address{}, "Plan\nthe   trip.", "Yes.")
	if _, err := old.Reset(t.Context(), "new", func(agent.Event) {}); err != nil {
		t.Fatal(err)
	}
	converse(t, rt, agent.Address{}, "Again.")
	converse(t, rt, agent.Address{SessionID: "Work"}, "Hi.")
	converse(t, rt, agent.Address{Key: "main", SessionID: "named"}, "Hi.")
	converse(t, rt, agent.Address{Key: "telegram:group:5"}, "Hi.")
	converse(t, rt, agent.Address{SessionID: "chat-a"}, strings.Repeat("Many words. ", 30))
	converse(t, rt, agent.Address{SessionID: "chat-b"}, tool.SkillMessage("weather", "/skills", strings.Repeat("Its file. ", 90), "Oslo"))
	converse(t, rt, agent.Address{SessionID: "chat-c"}, "[file: /attachments/d0123abcd/a (1).pdf (2 KB)]")
	converse(t, rt, agent.Address{SessionID: "chat-d"}, "File these."+strings.Repeat("\n[file: /attachments/d0123abcd/a-long-name.pdf (2 KB)]", 20))

	chats, err := showChats(t.Context(), rt, chatsQuery{Agent: "main", Limit: 20})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, chat := range chats {
		got = append(got, strings.Join(chat.Path, "/")+" "+chat.Title)
		found, err := findChat(t.Context(), rt, chat.Path)
		if err != nil || found.ID != chat.ID {
			t.Errorf("%v leads to conversation %d, want %d; %v", chat.Path, found.ID, chat.ID, err)
		}
		if _, offset := chat.Updated.Zone(); offset != 9*60*60 {
			t.Errorf("%v has the time %v, want one in the agent's zone", chat.Path, chat.Updated)
		}
	}
	want := []string{
		"agent:main:explicit:chat-d File these.",
		"agent:main:explicit:chat-c a (1).pdf",
		"agent:main:explicit:chat-b /skill weather",
		"agent:main:explicit:chat-a Many words. Many words. Many words. Many words. Many…",
		"agent:main:telegram:group:5 telegram group 5",
		"agent:main:main/session/named named",
		"agent:main:explicit:work work",
		"agent:main:main Main",
		"agent:main:main/id/1 Plan the trip.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the list is\n%s", strings.Join(got, "\n"))
	}
	for _, path := range []chatPath{{}, {"agent:main:main", "id", "3"}, {"agent:main:main", "session", "none"}, {"agent:nobody:main"}} {
		if chat, err := findChat(t.Context(), rt, path); err == nil {
			t.Errorf("%v leads to %+v, want an error", path, chat)
		}
	}
}

func TestPagesOfAThreadHoldEachItemOnce(t *testing.T) {
	rt := newRuntime(t)
	s := converse(t, rt, agent.Address{})
	w, want := &s.Conversation.Window, []string{}
	var changes []store.Change
	for turn := range 50 {
		name := fmt.Sprint(turn)
		w.Append(llm.Message{Role: llm.User, Text: name}, now)
		calls := slices.Repeat([]llm.ToolCall{{ID: "c", Name: "read", Arguments: name}}, turn%5+1)
		w.Append(llm.Message{Role: llm.Assistant, Calls: calls}, now)
		want = append(want, "user "+name)
		for range calls {
			w.Append(llm.Message{Role: llm.ToolResult, CallID: "c", Text: name}, now)
			want = append(want, "tool "+name+" "+name)
		}
		changes = append(changes, store.Annotate(s.Conversation.ID(), store.Annotation{Kind: store.AnnotatedFailure, Seq: w.State.Last, Text: name}))
		want = append(want, "failure "+name)
	}
	if err := rt.Store.Commit(t.Context(), s.Conversation, store.All(changes...)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for q := (threadQuery{Path: chatPath{"main"}}); len(got) == 0 || q.Before > 0; {
		thread, err := showThread(t.Context(), rt, q)
		if err != nil || len(thread.Items) == 0 {
			t.Fatalf("before %d there are %d items; %v", q.Before, len(thread.Items), err)
		}
		var page []string
		for _, item := range thread.Items {
			line := string(item.Kind) + " " + item.Text
			if item.Result != nil {
				line += " " + item.Result.Text
			}
			page = append(page, line)
		}
		got, q.Before = append(page, got...), thread.First
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages hold %q", got)
	}
}

func TestAWarningIsShownOnceUnlessItsTurnEndedEarly(t *testing.T) {
	lasting := store.Annotation{Kind: store.AnnotatedWarning, Text: "lasting"}
	cut := store.Annotation{Kind: store.AnnotatedWarning, Text: "cut", Early: true}
	var got []string
	for _, item := range itemsOf(store.Excerpt{Annotations: []store.Annotation{lasting, cut, lasting, cut}}, nil) {
		got = append(got, item.Text)
	}
	if want := []string{"lasting", "cut", "cut"}; !slices.Equal(got, want) {
		t.Errorf("shown are %q, want %q", got, want)
	}
}

func TestSearchFindsOnlyWhatThePageShows(t *testing.T) {
	rt := newRuntime(t)
	converse(t, rt, agent.Address{}, tool.SkillMessage("weather", "/skills", "The secret is out.", "Oslo"), "<think>secret</think>Rain.",
		"Keep it SECRET.", strings.Repeat("İ ", 40)+"It is a secret.")
	converse(t, rt, agent.Address{SessionID: "Secrets"}, "Hi.")
	found, err := searchChats(t.Context(), rt, searchQuery{Agent: "main", Text: " secret "})
	if len(found.Titled) != 1 || found.Titled[0].Title != "secrets" {
		t.Errorf("by their titles it found %+v", found.Titled)
	}
	var got []string
	for _, hit := range found.Hits {
		got = append(got, fmt.Sprint(hit.Seq, " ", hit.Snippet))
	}
	if want := []string{"4 …" + strings.Repeat("İ ", 11) + "It is a secret.", "3 Keep it SECRET."}; err != nil || !slices.Equal(got, want) {
		t.Errorf("found %q, %v; want %q", got, err, want)
	}
}
