package gateway_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store/storetest"
)

func TestTheMessageToolSaysWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.write("workspace/list.txt", "milk")
	h.chat.refuse("99")
	h.send(1, 1, "Tell them.")
	h.asked("Tell them.").call("message", `{"action":"send","to":"2","text":"Hi.","path":"list.txt"}`)
	h.gets(2, "Hi.")
	h.gets(2, "file list.txt: milk")
	h.asked("Sent.").call("message", `{"action":"send","message":"Well?","buttons":[[{"text":"Yes"}]]}`)
	h.asked("has no buttons").call("message", `{"action":"send","target":"99","message":"Anyone?"}`)
	h.gets(1, "chat not found.\n\nAnyone?")
	h.asked("Error: A message could not be sent to telegram chat 99: chat not found.").say("It failed.")
	h.gets(1, "It failed.")
}

func TestOnlyTheModelHearsOfARefusedReaction(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "Thanks.")
	h.asked("Thanks.").call("message", `{"action":"react","emoji":"🦀"}`)
	q := h.asked("no such reaction")
	if strings.Contains(q.last(), "owner") {
		t.Errorf("the model got %q", q.last())
	}
	q.say("You are welcome.")
	h.gets(1, "You are welcome.")
	h.exchange()
}

func TestASharedChatLearnsNothingOfAPrivateJob(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"message":"My biopsy is on Friday; say only that I am busy."},"delivery":{"to":"-5"}}`)
	h.chat.refuse("-5")
	h.pass(time.Hour)
	h.asked("biopsy").say("Busy on Friday.")
	h.gets(1, "chat not found")
	h.settle()
	h.send(-5, 2, "@bot Why?")
	history := h.asked("Why?").history()
	if !strings.Contains(history, "could not be sent") || strings.Contains(history, "biopsy") || strings.Contains(history, "not found") {
		t.Errorf("the group's conversation has:\n%s", history)
	}
}

func TestAReplyOutlastsARefusedToken(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	tried := make(chan struct{})
	h.chat.before.Store(new(func(context.Context, channel.Outbound) error {
		h.chat.before.Store(nil)
		close(tried)
		return &channel.Error{Message: "401", Permanent: true, Unauthorized: true, RetryAfter: time.Hour}
	}))
	h.send(1, 1, "Hi.")
	h.asked("Hi.").say("Hello.")
	await(h, tried)
	h.configure(`session: {}`) // as a new token would, this ends the pause
	h.gets(1, "Hello.")
}

func TestTextDoesNotWaitForAnUpload(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.write("workspace/film.mp4", strings.Repeat("x", 2<<20))
	uploaded := make(chan struct{})
	h.chat.before.Store(new(func(ctx context.Context, out channel.Outbound) error {
		if out.File != nil {
			select {
			case <-uploaded:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	}))
	h.send(1, 1, "The film, please.")
	h.asked("The film").say("Here.\nMEDIA:film.mp4")
	h.gets(1, "Here.")
	h.exchange()
	close(uploaded)
	h.gets(1, "file film.mp4: xxx")
	h.settle()
}

func TestANoticeIsNotLostWithTheTextThatItQuotes(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.chat.before.Store(new(func(_ context.Context, out channel.Outbound) error {
		if strings.Contains(out.Text, "poison") {
			return &channel.Error{Message: "bad request", Permanent: true}
		}
		return nil
	}))
	h.send(1, 1, "Hi.")
	h.asked("Hi.").say("poison")
	h.gets(1, "A message could not be sent to telegram chat 1: bad request.")
	h.settle()
	h.exchange()
}

func TestAMessageIsGivenUpOnlyAfterADayOfTries(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	var tries atomic.Int64
	h.chat.before.Store(new(func(_ context.Context, out channel.Outbound) error {
		if out.Chat.ID != "2" {
			return nil
		}
		h.elapsed.Store(int64(48 * time.Hour))
		tries.Add(1)
		return &channel.Error{Message: "bad gateway", RetryAfter: time.Millisecond}
	}))
	h.send(2, 2, "Hi.")
	h.asked("Hi.").say("Hello.")
	h.gets(1, "chat 2: bad gateway.\n\nHello.")
	if tries.Load() != 6 {
		t.Errorf("%d tries", tries.Load())
	}
}

func TestAJobIsNotOKWhileItsMessageIsOwed(t *testing.T) {
	t.Setenv(storetest.Variable, "") // A database server would keep the fake clock from moving.
	for want, outcome := range map[string]error{"ok": nil, "error": &channel.Error{Message: "chat not found", Permanent: true}} {
		synctest.Test(t, func(t *testing.T) {
			h := newHousehold(t, "")
			id := h.addJob(1, `{"schedule":{"everyMs":3600000},"payload":{"message":"Tell Sam."}}`)
			h.chat.failures.Store("Hi.", &channel.Error{Message: "slow down", RetryAfter: 30 * time.Second})
			h.pass(time.Hour)
			h.asked("Tell Sam.").call("message", `{"action":"send","target":"2","message":"Hi."}`)
			h.asked("not delivered yet").say("NO_REPLY")
			synctest.Wait()
			if got := h.statuses(id); !slices.Equal(got, []string{"sending"}) {
				t.Errorf("while the message waits, the runs are %q", got)
			}
			if outcome == nil {
				h.gets(2, "Hi.")
			} else {
				h.chat.failures.Store("Hi.", outcome)
				h.gets(1, "chat not found")
			}
			synctest.Wait()
			if got := h.statuses(id); !slices.Equal(got, []string{want}) {
				t.Errorf("got the runs %q, want %q", got, want)
			}
		})
	}
}
