package gateway_test

import (
	"crypto/rand"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
)

// onPage writes a message in the main conversation, as the page does.
func (h *household) onPage(text string) {
	h.must(h.gateway.Page().Send(h.Context(), gateway.PageMessage{ID: rand.Text(), Text: text}))
}

// awaitAnnotations waits until the main conversation is at rest, and returns its id. Each annotation must start as one of want does.
func (h *household) awaitAnnotations(want ...string) int64 {
	h.Helper()
	var id int64
	var x store.Excerpt
	h.until("the turn to end", func() bool {
		s, err := h.gateway.Runtime.Peek(h.Context(), agent.Address{})
		h.must(err)
		id = s.Conversation.ID()
		x, err = s.Runtime.Store.Chats().Excerpt(h.Context(), id, math.MaxInt64, 100)
		h.must(err)
		return len(x.Inbox) == 0
	})
	got := slices.DeleteFunc(x.Annotations, func(a store.Annotation) bool { return a.Kind == store.AnnotatedWarning })
	if !slices.EqualFunc(got, want, func(a store.Annotation, start string) bool {
		return strings.HasPrefix(string(a.Kind)+" "+a.Text, start)
	}) {
		h.Fatalf("the annotations are %+v, want %q", got, want)
	}
	return id
}

func TestAMessageThatThePageSendsAgainCountsOnce(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	for _, text := range []string{"/status", "/whoami"} {
		for range 2 {
			h.must(h.gateway.Page().Send(h.Context(), gateway.PageMessage{ID: text, Text: text}))
		}
	}
	h.awaitAnnotations("command /status", "answer ", "command /whoami", "answer You are")
}

func TestThePageKeepsNoAddressOfASignIn(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.onPage("Done: http://127.0.0.1:8989/oauth/callback?code=the-code&state=chela-sign-in-ABC")
	h.awaitAnnotations("command Done: [secret masked]", string(store.AnnotatedFailure)+" no sign-in is waiting")
}

func TestAStopKeepsTheTextOfWhatItDrops(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.onPage("One.")
	h.asked("One.")
	h.onPage("Two.")
	h.must(h.gateway.Page().Stop(h.Context(), agent.Address{}))
	h.awaitAnnotations("unsent Two.", "stop ")
}

func TestThePageGetsTheReplyToAReportOnlyInItsConversation(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.onPage("Delegate.")
	h.asked("Delegate.").call("sessions_spawn", `{"task":"Dig."}`)
	parent, child := h.askedBoth("in the background", "Dig.")
	parent.say("Started.")
	child.say("Gold.")
	h.asked("Gold.").say("It found gold.")
	h.awaitAnnotations()
	if notices, err := notice.Waiting(h.Context(), h.gateway.Runtime); err != nil || len(notices) > 0 {
		t.Errorf("the owner is also told %q, %v", notices, err)
	}
}

func TestAnEditTakesBackAllThatFollowedTheMessage(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	for _, text := range []string{"Hello.", "Pay 500.", "Thanks."} {
		h.onPage(text)
		h.asked(text).say("Heard: " + text)
		h.awaitAnnotations()
	}
	edit := mailbox.Edit{Conversation: h.awaitAnnotations(), Seq: 3}
	h.must(h.gateway.Page().Send(h.Context(), gateway.PageMessage{ID: "a", Text: "Pay 50.", Edit: &edit}))
	q := h.asked("Pay 50.")
	history := q.history()
	if !strings.Contains(history, "Heard: Hello.") || strings.Contains(history, "500") || strings.Contains(history, "Thanks") {
		t.Errorf("the model was sent:\n%s", history)
	}
	q.say("Paid.")
	h.awaitAnnotations("edit ")

	h.onPage("/new")
	h.must(h.gateway.Page().Send(h.Context(), gateway.PageMessage{ID: "b", Text: "Pay 5.", Edit: &edit}))
	h.awaitAnnotations("command /new", "answer Started", "unsent Pay 5.", "failure that message has been summarised or left behind")
}
