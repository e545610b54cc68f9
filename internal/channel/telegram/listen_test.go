package telegram_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	fake "github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// listenWith listens until stop is called, which the end of the test does too.
func (r *rig) listenWith(receive func(context.Context, channel.Inbound) error) (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	ready, done := make(chan bool), make(chan error, 1)
	connected := sync.OnceFunc(func() { close(ready) })
	report := func(problem error) {
		if problem == nil {
			connected()
		}
	}
	go func() { done <- r.Listen(ctx, report, receive) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.t.Errorf("Listen: %v", err)
		}
	})
	r.t.Cleanup(stop)
	take(r, ready)
	return stop
}

func (r *rig) listen() <-chan channel.Inbound {
	inbox := make(chan channel.Inbound, 300)
	r.listenWith(func(_ context.Context, in channel.Inbound) error {
		inbox <- in
		return nil
	})
	return inbox
}

func (r *rig) expect(inbox <-chan channel.Inbound, texts ...string) {
	r.t.Helper()
	for _, want := range texts {
		if got := take(r, inbox).Text; got != want {
			r.t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func isIdle(log fake.Log) bool { return log.Unconfirmed == 0 && log.Waiting == 1 }

func TestInbound(t *testing.T) {
	r := newRig(t, "")
	r.send(channel.Outbound{Chat: groupChat, Text: "an answer"})
	written := time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)
	answer := r.Log().Posts[0].ID
	for _, m := range []fake.Message{
		{Text: "a <b> &amp; c"},
		{Text: "/new@Chela_Bot now"},
		{Chat: fake.Group, From: fake.Bob, Text: "for nobody: me@chela_bot.example, @chela_bot2, /etc/hosts"},
		{Chat: fake.Group, Text: "@CHELA_BOT, /status@chela_bot"},
		{Chat: fake.Group, Text: "😀😀 ask @chela_bot"},
		{Chat: fake.Group, Text: "@chela_bot"},
		{Chat: fake.Group, Text: "/status"},
		{Chat: fake.Group, Text: "/status@other_bot", ReplyTo: answer},
		{Chat: fake.Group, Text: "thanks", ReplyTo: answer},
		{Chat: fake.Forum, Topic: fake.Topic, Text: "in a topic that the bot made"},
		{Chat: fake.Group, Text: "@chela_bot what is it?", File: &fake.File{Data: "jpeg"}},
		{File: &fake.File{Name: "scan.png", Type: "image/png"}},
		{Text: "read it", File: &fake.File{Name: "tax.pdf", Type: "application/pdf"}},
	} {
		m.At = written
		r.Say(m)
	}
	general := r.Say(fake.Message{Chat: fake.Forum, Text: "in General", At: written})
	r.Say(fake.Message{Chat: fake.Forum, Text: "a reply is no topic", ReplyTo: general, At: written})
	const ann, standIn = `"from":{"id":201,"first_name":"Ann"},`, `"from":{"id":1087968824,"is_bot":true},`
	for i, fields := range []string{
		standIn + `"sender_chat":{"id":-100500,"title":"Club"},"author_signature":"Boss","text":"an anonymous admin"`,
		standIn + `"sender_chat":{"id":-100600,"title":"News","username":"ann_lee"},"text":"as a channel"`,
		`"from":{"id":777000},"sender_chat":{"id":-100600},"is_automatic_forward":true,"text":"a linked channel's post"`,
		`"from":{"id":999,"is_bot":true},"text":"another bot"`,
		ann + `"new_chat_members":[{"id":202}]`,
		ann + `"forward_origin":{"type":"hidden_user","sender_user_name":"Eve"},"text":"/new","entities":[{"type":"bot_command","offset":0,"length":4}]`,
		ann + `"text":"Chela: 😀 see this","entities":[{"type":"text_mention","offset":0,"length":5,"user":{"id":100}},{"type":"text_link","offset":14,"length":4,"url":"https://example.com"}]`,
		ann + `"text":"why?","quote":{"text":"part"},"reply_to_message":{"message_id":1,"text":"a part of it"}`,
		ann + `"text":"out of range","entities":[{"type":"mention","offset":9,"length":50}]`,
		ann + `"voice":{"file_id":"v","file_unique_id":"u","duration":4}`,
		ann + `"sticker":{"emoji":"👍"}`,
		ann + `"location":{"latitude":52.5,"longitude":13.4}`,
		ann + `"text":5`,
		ann + `"text":"what is this?","reply_to_message":{"message_id":2,"photo":[{"file_id":"earlier"}]}`,
		ann + `"text":"and this?","reply_to_message":{"message_id":3,"document":{"file_id":"d","file_name":"tax.pdf"}}`,
		ann + `"rich_message":{"blocks":[
			{"type":"heading","size":1,"text":[{"type":"mention","text":"@chela_bot","username":"chela_bot"}," 😀 ",{"type":"bold","text":"Plan"}]},
			{"type":"list","items":[{"label":"1.","blocks":[{"type":"paragraph","text":{"type":"url","text":"this","url":"https://example.com"}}]}]},
			{"type":"table","cells":[[{"text":"a"},{"text":"b"}],[{},{"text":"2"}]],"caption":"Sums"},
			{"type":"photo","photo":[{"file_id":"inside"}],"caption":{"text":"A view"}}]}`,
	} {
		r.SayJSON(fmt.Sprintf(`{"message_id":%d,"chat":{"id":-100500,"type":"supergroup"},%s}`, 100+i, fields))
	}

	var got strings.Builder
	encoder := json.NewEncoder(&got)
	encoder.SetEscapeHTML(false)
	stop := r.listenWith(func(_ context.Context, in channel.Inbound) error { return encoder.Encode(in) })
	r.await(isIdle)
	stop()
	golden.Check(t, "inbound.jsonl", got.String())
	r.awaitWarning("unreadable message")
}

func TestOnlyStoredMessagesAreConfirmed(t *testing.T) {
	r := newRig(t, "")
	for _, text := range []string{"a", "b", "c"} {
		r.Say(fake.Message{Text: text})
	}
	offered, outcomes := make(chan channel.Inbound, 1), make(chan error)
	stop := r.listenWith(func(ctx context.Context, in channel.Inbound) error {
		offered <- in
		select {
		case err := <-outcomes:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	r.expect(offered, "a")
	outcomes <- nil
	r.expect(offered, "b")
	outcomes <- errors.New("disk full")
	r.awaitWarning("disk full")
	r.expect(offered, "b")
	stop()

	r.expect(r.listen(), "b", "c")
	r.await(isIdle)
}

func TestBacklogComesInOrder(t *testing.T) {
	r := newRig(t, "")
	var texts []string
	for i := range 250 {
		texts = append(texts, fmt.Sprint(i))
		r.Say(fake.Message{Text: texts[i]})
	}
	r.expect(r.listen(), texts...)
}

func TestListenRidesOutFaults(t *testing.T) {
	r := newRig(t, "")
	inbox := r.listen()
	r.await(isIdle)
	r.Fail(http.StatusBadGateway)
	r.Say(fake.Message{Text: "before"})
	r.awaitWarning("502")
	r.await(isIdle)
	r.Drop()
	r.Say(fake.Message{Text: "after"})
	r.expect(inbox, "before", "after")
}

func TestAnOutageIsReported(t *testing.T) {
	r := newRig(t, "")
	l := channeltest.Listen(t, r.Channel).Ready()
	r.await(isIdle)
	r.Fail(http.StatusBadGateway)
	r.Fail(http.StatusBadGateway)
	r.Say(fake.Message{Text: "ends the poll"})
	checkFailure(t, l.Problem(), false, "502")
	l.Ready()
}

func TestIDsMayStartAgain(t *testing.T) {
	r := newRig(t, "")
	r.Say(fake.Message{Text: "last week"})
	r.Say(fake.Message{Text: "and then"})
	inbox := r.listen()
	r.expect(inbox, "last week", "and then")
	r.await(isIdle)
	polls := r.Log().Polls
	r.PassWeek()
	r.await(func(log fake.Log) bool { return log.Polls > polls })
	r.Say(fake.Message{Text: "today"})
	r.expect(inbox, "today")
}

func TestAnotherPollerIsNamedAndOutlasted(t *testing.T) {
	r := newRig(t, "")
	inbox := r.listen()
	r.await(isIdle)
	stop := connect(t, r.Server, r.APIRoot, "").listenWith(func(context.Context, channel.Inbound) error { return nil })
	r.awaitWarning("another program is polling")
	stop()
	r.Say(fake.Message{Text: "mine"})
	r.expect(inbox, "mine")
}

func TestListenGivesUp(t *testing.T) {
	for fix, change := range map[string]func(*fake.Rules){
		"@BotFather":    func(r *fake.Rules) { r.Token = "100:revoked" },
		"deleteWebhook": func(r *fake.Rules) { r.Webhook = true },
	} {
		r := newRig(t, "")
		r.Set(change)
		checkFailure(t, r.Listen(r.ctx, func(problem error) { t.Error("reported", problem) }, nil), true, fix)
	}
}

func TestFetch(t *testing.T) {
	r := newRig(t, "")
	r.Say(fake.Message{File: &fake.File{Data: "full size"}})
	photo := take(r, r.listen()).Attachments[0]
	if data, err := channeltest.Fetch(t, r, photo); data != "full size" {
		t.Errorf("got %q, %v", data, err)
	}
	_, err := channeltest.Fetch(t, r, channel.Attachment{Ref: "gone"})
	checkFailure(t, err, true, "invalid file_id")
}
