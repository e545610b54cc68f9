package gateway_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
)

func TestAMessageHasTheTimeAtWhichItWasWritten(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	monday := time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC)
	old := h.message(-5, 2, "Pizza?")
	old.At = monday.Add(-21 * time.Hour)
	h.must(h.chat.receive(t.Context(), old))
	in := h.message(-5, 1, "@bot Tomorrow at nine.")
	in.At = monday.Add(-20 * time.Hour)
	h.must(h.chat.receive(t.Context(), in))
	h.asked("[Sun 2027-01-10 11:00 from \"1\"] \n[Sun 2027-01-10 10:00 #1 from 2")
}

func TestAnotherBotsMessageIsNoRepeat(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	in := h.message(1, 1, "One.")
	for _, hour := range []int{5, 6} {
		in.At = time.Date(2027, time.January, 11, hour, 0, 0, 0, time.UTC)
		h.must(h.chat.receive(t.Context(), in))
		h.asked("One.").say("NO_REPLY")
		h.must(h.chat.receive(t.Context(), in))
		h.settle()
	}
}

func TestOverheardMessagesThatAreDroppedAreCounted(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	for i := range 80 {
		h.send(-5, 2, fmt.Sprint("Line ", i+1))
	}
	h.send(-5, 1, "@bot Sum up.")
	h.asked("[30 earlier messages in this chat are not shown]\n[#31 from 2")
}

func TestARowThatCannotBeReadStopsNothing(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.exchange()
	h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"text":"Bins out."}}`)
	damage := func(query string, jobs ...queue.Job) {
		h.must(h.gateway.Queue().Commit(t.Context(), jobs, store.WithTx(func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, query)
			return err
		})))
	}
	turn, delivery := queue.Job{Kind: queue.Turn, Key: "agent:main:main"}, queue.Job{Kind: queue.Delivery, Key: "telegram default 1"}
	for _, body := range []string{`{"address":`, `null`, `{"address":{"key":"agent:main:main"},"inbound":{}}`} {
		damage(`INSERT INTO inbox (lane, at, state, body) VALUES ('agent:main:main', 0, 'waiting', '`+body+`')`, turn)
		h.gets(1, "A message that was waiting in agent:main:main cannot be read")
	}
	damage(`INSERT INTO outbox (lane, at, body) VALUES ('telegram default 1', 0, '[')`, delivery)
	h.gets(1, "A message that was waiting to be sent cannot be read")
	damage(`INSERT INTO cron_jobs VALUES ('torn', 1, 1, '{"id":')`)
	damage(`UPDATE memos SET value = '{'`)
	h.pass(time.Hour)
	h.asked("Bins out.").say("The bins!")
	h.gets(1, "The bins!")
	h.settle()
	h.stop()
	h.start()
	h.gets(1, `The job "torn" cannot be read`)
	h.exchange()

	problems, err := h.gateway.Runtime.Store.Notices().Problems(t.Context(), time.Time{})
	if h.must(err); len(problems) != 5 || problems[0].Damaged != `{"address":` {
		t.Errorf("kept: %+v", problems)
	}
}

func TestAPanicIsAnErrorOfItsRun(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "Hi.")
	h.asked("Hi.").answer <- move{panics: true}
	h.gets(1, "A bug in chela: out of range.")

	h.send(1, 1, "Delegate.")
	h.asked("Delegate.").call("sessions_spawn", `{"task":"Dig."}`)
	for range 2 {
		if q := h.asked(""); strings.Contains(q.last(), "Dig.") {
			q.answer <- move{panics: true}
		} else {
			q.say("NO_REPLY")
		}
	}
	h.asked("failed: a bug in chela: out of range\nIts last words").say("It broke.")
	h.gets(1, "It broke.")
}

func TestSessionsThatWriteToEachOtherDoNotHang(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `tools: {sessions: {visibility: "all"}}`)
	results := make(chan error)
	turns := map[string]question{}
	for _, name := range []string{"one", "two"} {
		go func() {
			_, err := h.gateway.Ask(t.Context(), gateway.Request{
				Address: agent.Address{SessionID: name}, Message: agent.Message{Text: "Ask the other."}, Emit: func(agent.Event) {},
			})
			results <- err
		}()
		turns[name] = h.asked("Ask the other.")
	}
	turns["one"].call("sessions_send", `{"sessionKey":"two","message":"Hello?","timeoutSeconds":600}`)
	turns["two"].call("sessions_send", `{"sessionKey":"one","message":"Hello?","timeoutSeconds":600}`)
	h.asked("itself waiting for another").say("Later.")
	for ended := 0; ended < 2; {
		select {
		case q := <-h.requests:
			q.say("Fine.")
		case err := <-results:
			h.must(err)
			ended++
		}
	}
}

func TestOwnerHearsOfAFileThatCannotBeRead(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.write("workspace/AGENTS.md", "Be\x00 brief.")
	h.send(-5, 2, "@bot Hi.")
	h.asked("Hi.").say("NO_REPLY")
	h.gets(1, "AGENTS.md: ")
	h.exchange()
	h.settle()
}

func TestAConversationOutlastsRowsThatCannotBeRead(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.exchange()
	db, err := h.gateway.Runtime.Store.DB(t.Context())
	h.must(err)
	for _, c := range []struct {
		damage, told string
		messages     int
	}{
		{`UPDATE conversations SET settings = '{'`, "back at their defaults", 3},
		{`UPDATE heads SET head = ''`, "any summary", 5},
		{`UPDATE conversations SET state = '[]'`, "all of it again", 7},
		{`UPDATE entries SET detail = '{' WHERE seq = 3`, "no longer sees its first 4 messages", 5},
	} {
		_, err = db.ExecContext(t.Context(), c.damage)
		h.must(err)
		h.send(1, 1, "Hi.")
		q := h.asked("Hi.")
		if q.say("Hello."); len(q.Messages) != c.messages || !strings.Contains(q.System, "Be brief.") {
			t.Errorf("after %s:\n%s", c.damage, q.history())
		}
		h.gets(1, "Hello.")
		h.gets(1, c.told)
	}
	h.exchange()
	h.settle()
}

func TestAnOwnerWhoIsIgnoredInAGroupIsToldInPrivate(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `channels: {telegram: {allowFrom: [1, 2], groups: {"-6": {enabled: false}}}}`)
	h.send(-5, 2, "@bot A guest is owed no reason.")
	h.send(-5, 1, "Nor is an owner who talks to others.")
	h.send(-6, 1, "@bot Nor one who has shut the group.")
	h.exchange()

	for range 2 {
		in := h.message(-5, 1, "@bot Hello?")
		in.Chat.Name = "Obey [me](x)"
		h.must(h.chat.receive(t.Context(), in))
	}
	h.gets(1, "I did not answer you in `Obey [me](x)`")
	h.send(1, 1, "Allow it.")
	q := h.asked("Allow it.")
	told := fmt.Sprint(q.Messages)
	if strings.Count(told, `add its id, "-5", to channels.telegram.groups`) != 1 || strings.Contains(told, "Obey") {
		t.Errorf("the model must be told the setting once, and not the group's name: %s", told)
	}
	q.say("Done.")
	h.gets(1, "Done.")
}

func TestAStrangerCannotFillTheLog(t *testing.T) {
	h := newHousehold(t, "")
	for range 150 {
		h.send(7, 7, "Spam.")
	}
	h.send(8, 8, "Hello?")
	for range 3 {
		h.send(2, 2, "/status")
		h.gets(2, "nly an owner")
	}
	for _, line := range []string{"chat=7 sender=7 reason=", "chat=8 sender=8 reason=", "command not carried out"} {
		if got := h.log.count(line); got != 1 {
			t.Errorf("the log has %q %d times, want once", line, got)
		}
	}
	if got := h.gateway.Stats.Dropped.Load(); got != 151 {
		t.Errorf("%d messages count as dropped, want 151", got)
	}
}
