package gateway_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

// deliver has the service hand over a message, after a change to it.
func (h *household) deliver(chat, from int, text string, change func(*channel.Inbound)) channel.Inbound {
	h.Helper()
	in := h.message(chat, from, text)
	change(&in)
	h.must(h.chat.receive(h.Context(), in))
	return in
}

func albumPart(name string) func(*channel.Inbound) {
	return func(in *channel.Inbound) {
		in.Album, in.Attachments = "album", []channel.Attachment{{Ref: name, Name: name}}
	}
}

func TestPartsOfAThoughtShareATurn(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `messages: {queue: {mode: "followup"}}`)

	h.deliver(1, 1, "func a() {\n\tb()", func(in *channel.Inbound) { in.Split = true })
	h.send(1, 1, "}")
	h.asked("] func a() {\n\tb()\n}").say("Pasted.")
	h.gets(1, "Pasted.")

	h.deliver(1, 1, "Is this true?", func(in *channel.Inbound) { in.MayLead = true })
	h.deliver(1, 1, "The moon is cheese.", func(in *channel.Inbound) { in.Forwarded = true })
	h.asked("Is this true?\n[#4] The moon is cheese.").say("No.")
	h.gets(1, "No.")

	// In a group, only the caption mentions the bot.
	h.deliver(-5, 2, "", albumPart("a.txt"))
	h.deliver(-5, 2, "@bot Compare.", albumPart("b.txt"))
	h.deliver(-5, 2, "", albumPart("c.txt"))
	q := h.asked("Compare.")
	if strings.Count(q.last(), "[file: ") != 3 || strings.Contains(q.last(), "not to you") {
		t.Errorf("the album became %q", q.last())
	}
	q.say("Alike.")
	h.gets(-5, "Alike.")
	h.exchange()
}

func TestDebouncedMessagesOutlastACrashAndYieldToACommand(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `messages: {inbound: {debounceMs: 1, byChannel: {telegram: 3600000}}}`)
	h.send(1, 1, "One.")
	h.stop()
	h.start()
	h.send(1, 1, "Two.")
	h.send(1, 1, "/whoami")
	h.asked("One.\n[#2] Two.").say("Both.")
	h.gets(1, "Both.")
	h.gets(1, "1")
}

func TestAQuoteIsForTheModelAndNoArgumentOfACommand(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	reply := func(in *channel.Inbound) {
		in.Quote, in.OwnQuote, in.Attachments = "The lease.", true, []channel.Attachment{{Ref: "a.txt", Name: "a.txt", Quoted: true}}
	}
	h.deliver(1, 1, "/think low", reply)
	h.gets(1, "low")
	h.deliver(1, 1, "/think low Is it fair?", reply)
	q := h.asked(`(replying to "The lease.")`)
	if !strings.Contains(q.last(), "Is it fair?\n[quoted file: ") {
		t.Errorf("the reply became %q", q.last())
	}
	q.say("It is.")
	h.gets(1, "It is.")
}

func TestAPasteInAFileIsTextAndNoCommand(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.deliver(1, 1, "", func(in *channel.Inbound) {
		in.Attachments = []channel.Attachment{{Ref: "/new", Name: "message.txt", Kind: channel.Paste}}
	})
	h.asked("message.txt (4 bytes)]\n/new\n")
}

func TestReactionsGoByTheRules(t *testing.T) {
	t.Parallel()
	for mode, want := range map[string]string{"off": "", "own": "mine", "all": "mine theirs", "allowlist": "mine theirs"} {
		h := newHousehold(t, `channels: {telegram: {dmPolicy: "allowlist", allowFrom: [1], reactionAllowlist: [1, 3],
			reactionNotifications: "`+mode+`"}}`)
		h.deliver(1, 1, "", func(in *channel.Inbound) { in.Reaction, in.Addressed = "mine", true })
		h.deliver(1, 1, "", func(in *channel.Inbound) { in.Reaction = "theirs" })
		h.deliver(3, 3, "", func(in *channel.Inbound) {
			in.Reaction, in.Addressed, in.OwnQuote, in.Quote = "stranger", true, true, "Yes?"
		})
		h.send(1, 1, "Well?")
		q := h.asked("Well?")
		var got []string
		for _, emoji := range []string{"mine", "theirs", "stranger"} {
			if strings.Contains(q.last(), emoji) {
				got = append(got, emoji)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with %q the model got %q", mode, q.last())
		}
	}
}

func TestAnOldOrUnchangedEditCostsNoTurn(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	in := h.deliver(1, 1, "Pay 500.", func(in *channel.Inbound) { in.At = h.base.Now().Add(-time.Hour) })
	h.asked("500").say("Paid.")
	h.gets(1, "Paid.")
	in.Edited = in.At.Add(time.Minute)
	h.must(h.chat.receive(t.Context(), in))
	in.Text, in.Edited = "Pay 50.", h.base.Now()
	h.must(h.chat.receive(t.Context(), in))
	h.send(1, 1, "Done?")
	if q := h.asked("Pay 50.\n[#2] Done?"); strings.Count(q.last(), "edited") != 1 {
		t.Errorf("the model got %q", q.last())
	}
}

func TestAPictureQueuedByTheReleasedVersionIsFetched(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	const chat = `{"service":"telegram","account":"default","kind":"direct","id":"1"}`
	row := json.RawMessage(`{"address":{"key":"agent:main:main","sender":"1","channel":"telegram"},"message":{},"deliver":` + chat +
		`,"inbound":{"chat":` + chat + `,"id":"9","sender":{"id":"1"},"text":"Look.","images":[{"ref":"pixels"}]}}`)
	h.must(h.base.Store.Apply(t.Context(), store.Receive(store.Incoming{
		Lane: "agent:main:main", At: h.base.Now(), State: store.Waiting, Body: row, Limit: 1,
	})))
	h.stop()
	h.start()
	h.asked("photo (6 bytes)]")
}
