package gateway_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/llm"
)

func TestAChatIsNotLeftWithoutAnAnswer(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(2, 2, "Hello?")
	h.asked("Hello?").say("")
	h.asked("was empty").say("")
	h.gets(2, "gave no answer")

	h.send(2, 2, "How do I pick a lock?")
	h.asked("lock").answer <- move{stop: llm.Refused}
	h.gets(2, "refused to answer")

	h.send(2, 2, "Count to a million.")
	h.asked("Count").answer <- move{Message: llm.Message{Text: "One, tw"}, stop: llm.Cut}
	h.gets(2, "One, tw")
	h.gets(2, "cut off")
}

func TestSilenceThatIsMeantNeedsNoNotice(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "Thanks.")
	h.asked("Thanks.").call("message", `{"action":"react","emoji":"👍"}`)
	h.gets(1, "👍")
	h.asked("Reacted.").say("")
	h.asked("NO_REPLY if the message tool has sent it").say("NO_REPLY")
	h.send(1, 1, "Good night.")
	h.asked("Good night.").say("NO_REPLY")
	h.exchange()
}

func TestAFailureIsWordedForAChat(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	for cause, want := range map[string]string{
		"the key sk-0123456789abcdef is wrong": "The key ",
		"échec du serveur":                     "Échec du serveur.",
		"\nbad gateway\n<html>":                "Bad gateway.",
		"test/main is gone":                    "test/main is gone.",
	} {
		h.send(1, 1, "Hi.")
		h.asked("Hi.").answer <- move{err: errors.New(cause)}
		if out := h.gets(1, want); strings.Contains(out.Text, "0123456789") {
			t.Errorf("the chat got the key: %q", out.Text)
		}
	}
}

func TestASharedChatDoesNotLearnWhyACommandFailed(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	db, err := h.gateway.Runtime.Store.DB(t.Context())
	h.must(err)
	_, err = db.ExecContext(t.Context(), `ALTER TABLE conversations RENAME TO lost`)
	h.must(err)
	h.send(-5, 2, "@bot /stop")
	h.gets(-5, "could not answer")
	h.send(1, 1, "/stop")
	h.gets(1, "conversations")
}

func TestAChatHearsOfAFileThatItsServiceRefused(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.write("workspace/film.mp4", "huge")
	h.chat.failures.Store("file film.mp4: huge", &channel.Error{Message: "too large", Permanent: true})
	h.send(1, 1, "The film, please.")
	h.asked("The film").say("Here.\nMEDIA:film.mp4")
	h.gets(1, "Here.")
	h.gets(1, `"film.mp4" could not be sent`)
	h.exchange()
}

func TestAMistypedCommandIsNoFailedTurn(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "/usage what")
	h.gets(1, "Use /usage")
	if n := h.gateway.Stats.FailedTurns.Load(); n != 0 {
		t.Errorf("%d turns failed", n)
	}
}

func TestALongQuoteComesWhole(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	in := h.message(1, 1, "Translate this.")
	in.Quote = strings.Repeat("Wort ", 800) + "Ende."
	h.must(h.chat.receive(t.Context(), in))
	h.asked(in.Quote)
}
