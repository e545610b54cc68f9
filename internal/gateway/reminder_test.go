package gateway_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

var modelDown = move{err: &llm.Error{Kind: llm.Transient, Message: "the service is overloaded", RetryAfter: time.Hour}}

// failsThrice fails each try of a job's run.
func (h *household) failsThrice(want string) {
	h.Helper()
	for range 3 {
		h.asked(want).answer <- modelDown
	}
}

func (h *household) waitingNotices() (texts []string) {
	h.Helper()
	notices, err := notice.Waiting(h.Context(), h.gateway.Runtime)
	h.must(err)
	for _, n := range notices {
		texts = append(texts, n.String())
	}
	return texts
}

func TestAReminderOutlastsAShortOutage(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	id := h.addJob(1, `{"schedule":{"at":"20m"},"payload":{"text":"Call Sam."}}`)
	h.pass(20 * time.Minute)
	h.asked("Call Sam.").answer <- modelDown
	q := h.asked("Call Sam.")
	q.say("Time to call Sam.")
	h.gets(1, "Time to call Sam.")
	h.settle()
	if n := strings.Count(q.history(), "<chela:cron>"); n != 1 || !slices.Equal(h.statuses(id), []string{cron.OK}) {
		t.Errorf("the job is %d times in the conversation; runs: %v", n, h.statuses(id))
	}
}

func TestAReminderComesAsItsOwnTextOnceForEachOutage(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	id := h.addJob(-5, `{"name":"Pills","schedule":{"everyMs":7200000},"payload":{"text":"Take the red one."}}`)
	for _, outage := range []int{2, 1} {
		for i := range outage {
			h.pass(2 * time.Hour)
			if h.failsThrice("the red one"); i == 0 {
				h.gets(1, "own text, which I will not send again until the model has answered:\n\nTake the red one.")
			}
			h.settle()
		}
		h.exchange()
		h.settle()
	}
	if runs := h.statuses(id); !slices.Equal(runs, []string{cron.Failed, cron.Failed, cron.Failed}) {
		t.Errorf("runs: %v", runs)
	}
}

func TestAnEmptyReplyToAReminderIsNoSilence(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	empty := h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"text":"Bins out."}}`)
	quiet := h.addJob(1, `{"schedule":{"at":"2h"},"payload":{"text":"If it rains."}}`)
	h.pass(time.Hour)
	h.asked("Bins out.").say("")
	h.asked("was empty").say("<think>Hm.")
	h.gets(1, "own text:\n\nBins out.")
	h.settle()
	h.pass(time.Hour)
	h.asked("If it rains.").say("NO_REPLY")
	h.settle()
	if runs := slices.Concat(h.statuses(empty), h.statuses(quiet)); !slices.Equal(runs, []string{cron.Failed, cron.OK}) {
		t.Errorf("runs: %v", runs)
	}
}

func TestALateReminderSaysSo(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"text":"Bins out."}}`)
	h.pass(5 * time.Hour)
	h.asked("it was due on Mon 2027-01-11 at 08:00").say("The bins!")
	h.gets(1, "Late: this was due on Mon 11 Jan at 08:00.\n\nThe bins!")

	h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"text":"Tea."}}`)
	h.chat.down.Store(true)
	h.pass(time.Hour)
	h.asked("Tea.").say("Tea is ready.")
	h.gets(1, "(down)")
	h.stop()
	h.chat.down.Store(false)
	h.elapsed.Add(int64(time.Hour))
	h.start()
	h.gets(1, "Late: this was due on Mon 11 Jan at 13:00.\n\nTea is ready.")
}

func TestAJobIsOKOnlyOnceItsReplyIsTaken(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	id := h.addJob(1, `{"name":"Brief","schedule":{"at":"1h"},"payload":{"message":"Sum up."},"delivery":{"to":"99"}}`)
	h.chat.down.Store(true)
	h.pass(time.Hour)
	h.asked("Sum up.").say("Rain at noon.")
	h.gets(99, "(down)")
	if runs := h.statuses(id); !slices.Equal(runs, []string{cron.Sending}) {
		t.Errorf("while the service is down: %v", runs)
	}
	h.stop()
	h.chat.down.Store(false)
	h.chat.refuse("99")
	h.start()
	h.gets(1, `The reply of the job "Brief" could not be sent to telegram chat 99: chat not found.`+"\n\nRain at noon.")
	h.settle()
	job, err := h.jobs().Find(t.Context(), id)
	if err != nil || job.State.LastStatus != cron.Failed || !slices.Equal(h.statuses(id), []string{cron.Failed}) {
		t.Errorf("afterwards: %+v, %v; runs: %v", job.State, err, h.statuses(id))
	}
	h.send(1, 1, "Why?")
	if q := h.asked("Why?"); !strings.Contains(q.history(), "chat not found") {
		t.Errorf("the model was not told:\n%s", q.history())
	}
}

func TestWhatNoChatTookWaitsForTheNextContact(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"text":"Bins out."}}`)
	h.chat.refuse("1")
	h.pass(time.Hour)
	h.asked("Bins out.").say("The bins!")
	h.settle()
	if waiting := h.waitingNotices(); len(waiting) != 1 || !strings.HasSuffix(waiting[0], "The bins!") {
		t.Fatalf("the terminal would show %q", waiting)
	}
	h.chat.refuse("nobody")
	h.pass(time.Hour)
	h.send(1, 1, "Hello.")
	h.gets(1, "From Mon 11 Jan at 08:00: ⚠️ The reply of the job")
	h.asked("Hello.").say("NO_REPLY")
	h.settle()
	h.pass(time.Hour)
	if waiting := h.waitingNotices(); len(waiting) != 0 {
		t.Errorf("the terminal would show %q again", waiting)
	}
}

func TestAJobWhoseCommandsAreRefusedHasFailed(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `tools: {exec: {security: "allowlist", ask: "off"}}`)
	id := h.addJob(1, `{"name":"Backup","schedule":{"everyMs":7200000},"payload":{"message":"Back up."}}`)
	for i, refused := range []bool{true, false, true} {
		h.pass(2 * time.Hour)
		q := h.asked("Back up.")
		if refused {
			q.call("exec", `{"command":"touch copy"}`)
			q = h.asked("Error")
		}
		if q.say("NO_REPLY"); i == 0 {
			h.gets(1, `The job "Backup" failed: every command was refused`)
		}
		h.settle()
	}
	if runs := h.statuses(id); !slices.Equal(runs, []string{cron.Failed, cron.OK, cron.Failed}) {
		t.Errorf("runs: %v", runs)
	}
}

func TestASilentRunsTranscriptGoesWithItsRecord(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	id := h.addJob(1, `{"schedule":{"everyMs":300000},"payload":{"message":"Check."}}`)
	stored := func() (texts []string) {
		db := h.gateway.Runtime.Store
		sessions, err := db.Sessions().Current(t.Context(), policy.JobKey("main", id))
		h.must(err)
		h.must(db.Sessions().Transcript(t.Context(), sessions[0], 0, func(e window.Entry) error {
			texts = append(texts, e.Text)
			return nil
		}))
		return texts
	}
	h.pass(5 * time.Minute)
	h.asked("Check.").say("It is on fire.")
	h.gets(1, "on fire")
	h.settle()
	for range 205 {
		h.pass(5 * time.Minute)
		h.asked("Check.").say("NO_REPLY")
		h.settle()
	}
	h.stop()
	h.start() // which prunes
	if n := len(stored()); n != 2*(1+200) {
		t.Errorf("%d entries are kept", n)
	}
	h.must(h.jobs().Remove(t.Context(), id))
	if left := stored(); len(left) != 2 || left[1] != "It is on fire." {
		t.Errorf("after its removal: %q", left)
	}
}

func TestASilentMainRunStaysWhileTheModelSeesIt(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	id := h.addJob(1, `{"schedule":{"everyMs":300000},"payload":{"text":"Is it raining?"}}`)
	h.pass(5 * time.Minute)
	h.asked("raining?").say("NO_REPLY")
	h.settle()
	h.must(h.jobs().Remove(t.Context(), id))
	h.send(1, 1, "Mine.")
	q := h.asked("Mine.")
	if q.say("NO_REPLY"); !strings.Contains(q.history(), "is due") {
		t.Errorf("the window was rewritten:\n%s", q.history())
	}
	h.send(1, 1, "/new")
	h.gets(1, "new conversation")
	h.stop()
	h.start()
	db, kept := h.gateway.Runtime.Store, ""
	sessions, err := db.Sessions().Current(t.Context(), "agent:main:main")
	h.must(err)
	h.must(db.Sessions().Transcript(t.Context(), sessions[0], 0, func(e window.Entry) error {
		kept += e.Text + "\n"
		return nil
	}))
	if strings.Contains(kept, "is due") || !strings.Contains(kept, "Mine.") || !strings.Contains(kept, "Schedule.") {
		t.Errorf("the transcript has:\n%s", kept)
	}
}

func TestAReminderThatIsOvertakenStillComes(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"text":"Bins out."}}`)
	h.pass(time.Hour)
	h.asked("Bins out.")
	h.stop()
	db := h.database.Open(t, h.path(""))
	c, err := db.Load(t.Context(), "agent:main:main", "", false)
	h.must(err)
	c.Window.Append(llm.Message{Role: llm.User, Text: "Typed in the terminal."}, time.Now())
	h.must(errors.Join(db.Commit(t.Context(), c), db.Close()))
	h.start()
	h.gets(1, "own text:\n\nBins out.")
}

func TestAJobThatHasRemovedItselfIsResumed(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	id := h.addJob(1, `{"schedule":{"everyMs":60000},"payload":{"text":"Is it there yet?"}}`)
	h.pass(time.Minute)
	h.asked("there yet?").call("cron", `{"action":"remove","id":"`+id+`"}`)
	h.asked("Removed.").answer <- modelDown
	h.asked("Removed.").say("It has arrived.")
	h.gets(1, "It has arrived.")
}

func TestAReminderWhoseRunWasLostRunsAgain(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"message":"Bins out."}}`)
	h.pass(time.Hour)
	h.asked("Bins out.")
	h.stop()
	db := h.database.Open(t, h.path(""))
	turns, _, err := db.Mailboxes().Owed(t.Context())
	h.must(err)
	h.must(errors.Join(db.Apply(t.Context(), store.Handle(turns[0], math.MaxInt64)), db.Close()))
	h.start()
	h.asked("Bins out.").say("The bins!")
	h.gets(1, "The bins!")
}

func TestAReminderThatIsEditedWhileItRunsArrivesOnce(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	id := h.addJob(1, `{"schedule":{"at":"1h"},"payload":{"text":"Call Sam."}}`)
	h.pass(time.Hour)
	h.asked("Call Sam.")
	_, err := h.jobs().Edit(t.Context(), id, cron.Patch{SessionTarget: "isolated", Payload: cron.Payload{Message: "Call Sam."}})
	h.must(err)
	h.stop()
	h.start()
	h.asked("Call Sam.").say("Time to call Sam.")
	h.gets(1, "Time to call Sam.")
	h.settle()
	h.exchange()
}
