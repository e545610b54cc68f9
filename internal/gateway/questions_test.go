package gateway_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	asking "github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/llm"
)

const (
	// asksFirst has every command need approval, whether or not this machine could contain it.
	asksFirst = `tools: {exec: {security: "allowlist"}}`
	// countRun can be allowed only once, and syncRun for good.
	countRun = `{"command":"echo $(echo ran) >> count"}`
	syncRun  = `{"command":"sync"}`
)

// asksOwner waits for a question in the owner's chat, and returns its id.
func (h *household) asksOwner(want string) string {
	h.Helper()
	return regexp.MustCompile(`/approve (\w+) `).FindStringSubmatch(h.gets(1, want).Text)[1]
}

func (h *household) wantCount(runs int) {
	h.Helper()
	data, _ := os.ReadFile(h.path("workspace/count")) // There is none before the first run.
	if got := strings.Count(string(data), "ran"); got != runs {
		h.Fatalf("the command ran %d times, want %d", got, runs)
	}
}

// until waits for what the gateway does with no message to show for it.
func (h *household) until(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); <-time.After(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatal("it never came about that " + what)
		}
	}
}

func (h *household) openQuestions() []asking.Question {
	open, err := asking.ListOpen(h.Context(), h.base.Store)
	h.must(err)
	return open
}

func (h *household) awaitPause() {
	h.Helper()
	h.until("a run paused", func() bool {
		open := h.openQuestions()
		return len(open) > 0 && open[len(open)-1].Paused
	})
}

func (h *household) awaitRuns(statuses ...string) []cron.Run {
	h.Helper()
	var runs []cron.Run
	h.until(fmt.Sprint("the runs were ", statuses), func() bool {
		runs, _ = cronstore.Runs(h.Context(), h.base.Store, "", 10) // The next try sees past a failure.
		var got []string
		for _, run := range runs {
			got = append(got, run.Status)
		}
		return fmt.Sprint(got) == fmt.Sprint(statuses)
	})
	return runs
}

// addHourly has the owner make a job, in a chat, that runs each hour in a conversation of the given kind.
func (h *household) addHourly(chat int, name, target string) {
	h.Helper()
	payload := `{"kind":"agentTurn","message":"Do ` + name + `."}`
	if target == "main" {
		payload = `{"kind":"systemEvent","text":"Do ` + name + `."}`
	}
	h.send(chat, 1, "@bot Schedule it.")
	const add = `{"action":"add","job":{"name":%q,"schedule":{"kind":"every","everyMs":3600000},"sessionTarget":%q,"payload":%s}}`
	h.asked("Schedule it.").call("cron", fmt.Sprintf(add, name, target, payload))
	h.asked(name).say("Scheduled.")
	h.gets(chat, "Scheduled.")
}

func TestPlainYesAnswersTheOpenQuestion(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.send(1, 1, "Count.")
	h.asked("Count.").call("exec", countRun)
	h.asksOwner("**yes** (just this once)")
	yes := h.message(1, 1, "Yes!")
	h.must(h.chat.receive(h.Context(), yes))
	h.gets(1, "Allowed once.")
	h.asked("exit status 0").call("exec", countRun)
	h.asksOwner("count")
	h.must(h.chat.receive(h.Context(), yes)) // The service sends the same message again.
	h.send(1, 1, "👎")
	h.gets(1, "Denied.")
	h.asked("said no").say("Left.")
	h.gets(1, "Left.")
	h.wantCount(1)
	h.exchange()
}

func TestOnlyAnOwnersYesCountsInAGroup(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.send(-5, 1, "@bot Count.")
	h.asked("Count.").call("exec", countRun)
	shown := h.gets(-5, "count").Text
	h.until("the question was shown", func() bool { return h.openQuestions()[0].Message != nil })
	h.send(-5, 2, "yes")
	h.send(-5, 1, "yes") // It may be meant for the other person.
	h.gets(-5, "An earlier request is still open")
	h.wantCount(0)
	reply := h.message(-5, 1, "yes")
	reply.Quote = shown
	h.must(h.chat.receive(h.Context(), reply))
	h.gets(-5, "Allowed once.")
	h.asked("exit status 0")
}

func TestTurnMakesWayAndGoesOnAfterALateAnswer(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.send(1, 1, "Count.")
	calls := []llm.ToolCall{{ID: "a", Name: "exec", Arguments: countRun}, {ID: "b", Name: "write", Arguments: `{"path":"count","content":"ran"}`}}
	h.asked("Count.").answer <- move{Message: llm.Message{Calls: calls}}
	id := h.asksOwner("count")

	// A yes from before the question is an ordinary message, and does not wait for the answer.
	early := h.message(1, 1, "yes")
	early.At = time.Now().Add(-time.Minute)
	h.must(h.chat.receive(h.Context(), early))
	h.asked("yes").say("Shall I order pizza?")
	h.gets(1, "pizza")
	h.send(1, 1, "yes")
	h.gets(1, "An earlier request is still open")
	h.asked("yes").say("Ordered.")
	h.gets(1, "Ordered.")
	h.wantCount(0)

	h.stop()
	h.start()
	h.send(1, 1, "/approve "+id+" allow-once")
	h.gets(1, "Allowed once.")
	q := h.asked("The owner has allowed")
	if !strings.Contains(q.history(), "Not run") {
		t.Errorf("the call after the question was not held back:\n%s", q.history())
	}
	q.call("exec", countRun)
	h.asked("exit status 0").say("Counted.")
	h.gets(1, "Counted.")
	h.wantCount(1)
}

func TestTurnPausesBeforeItRunsOutOfTime(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `agents: {defaults: {model: "test/main", heartbeat: {every: "0m"}, timeoutSeconds: 8}}, `+asksFirst)
	h.send(1, 1, "Count.")
	h.asked("Count.").answer <- move{Message: llm.Message{Text: "At once.", Calls: []llm.ToolCall{{ID: "a", Name: "exec", Arguments: countRun}}}}
	h.gets(1, "At once.")
	h.asksOwner("count")
	h.awaitPause()
	h.send(1, 1, "yes")
	h.gets(1, "Allowed once.")
	h.asked("The owner has allowed")
}

func TestQuestionOutlivesARestartButNotAResetOrAStop(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	pause := func() string {
		h.send(1, 1, "Count.")
		h.asked("Count.").call("exec", countRun)
		id := h.asksOwner("count")
		h.until("the question was shown", func() bool { return h.openQuestions()[0].Message != nil })
		h.stop()
		h.start()
		h.awaitPause()
		return id
	}
	id := pause()
	h.send(1, 1, "/stop")
	h.gets(1, "Stopped.")
	h.send(1, 1, "/approve "+id+" allow-once")
	h.gets(1, "request with that id")

	id = pause()
	h.send(1, 1, "/new")
	h.gets(1, "")
	h.send(1, 1, "/approve "+id+" allow-once")
	// The run goes on as soon as the answer is stored, so its failure may come before the command's own reply.
	both := h.gets(1, "").Text + "\n" + h.gets(1, "").Text
	if !strings.Contains(both, "Allowed once.") || !strings.Contains(both, "has been reset") {
		t.Errorf("the chat got:\n%s", both)
	}
	h.wantCount(0)
}

func TestJobAsksAndWaitsAcrossARestart(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"isolated", "main"} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			h := newHousehold(t, asksFirst)
			h.addHourly(1, "brief", target)
			h.elapsed.Add(int64(time.Hour))
			h.asked("Do brief.").call("exec", syncRun)
			h.asksOwner("**yes** (this run and its later ones)")
			h.awaitRuns(cron.Waiting)
			h.until("the question was shown", func() bool { return h.openQuestions()[0].Message != nil })

			h.stop()
			h.elapsed.Add(int64(5 * time.Hour))
			h.start()
			h.send(1, 1, "yes")
			h.gets(1, "Allowed for this run and its later ones.")
			q := h.asked("The owner has allowed")
			if !strings.Contains(q.history(), "Do brief.") {
				t.Errorf("the run lost its transcript:\n%s", q.history())
			}
			q.call("exec", syncRun)
			h.asked("exit status 0").say("First brief.")
			h.gets(1, "First brief.")
			h.awaitRuns(cron.OK)

			h.elapsed.Add(int64(time.Hour))
			h.asked("Do brief.").call("exec", syncRun)
			h.asked("exit status 0").say("Second brief.")
			h.gets(1, "Second brief.")

			// The grant is the job's alone.
			h.send(1, 1, "Now you.")
			h.asked("Now you.").call("exec", syncRun)
			h.asksOwner("just this once")
		})
	}
}

func TestUnansweredJobIsReportedAndANoIsRemembered(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.addHourly(1, "brief", "main")
	h.elapsed.Add(int64(time.Hour))
	h.asked("Do brief.").call("exec", syncRun)
	id := h.asksOwner("brief")
	h.awaitRuns(cron.Waiting)
	h.exchange()

	h.elapsed.Add(int64(asking.Lifetime))
	h.must(h.gateway.Questions().Expire(h.Context()))
	h.gets(1, "nobody answered its request for approval")
	h.awaitRuns(cron.Failed)
	h.send(1, 1, "/approve "+id+" allow-always")
	h.gets(1, "request with that id")

	h.elapsed.Add(int64(time.Hour))
	h.asked("Do brief.").call("exec", syncRun)
	h.asksOwner("brief")
	h.send(1, 1, "no")
	h.gets(1, "Denied.")
	h.asked("The owner said no").say("No brief.")
	h.gets(1, "No brief.")
	h.elapsed.Add(int64(time.Hour))
	h.asked("Do brief.").call("exec", syncRun)
	h.asked("said no").say("None again.")
	h.gets(1, "None again.")
	if runs := h.awaitRuns(cron.Failed, cron.Failed, cron.Failed); !strings.Contains(runs[0].Error, "refused") {
		t.Errorf("the run failed with %q", runs[0].Error)
	}
}

func TestSeveralQuestionsNeedAChoiceAndNoneGoesToAGroup(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.addHourly(-5, "digest", "isolated")
	h.elapsed.Add(int64(time.Hour))
	h.asked("Do digest.").call("exec", countRun)
	first := h.gets(1, "The job `digest` is waiting").Text
	h.send(1, 1, "Count.")
	h.asked("Count.").call("exec", syncRun)
	h.asksOwner("sync")
	h.send(1, 1, "yes")
	h.gets(1, "2 requests are open")

	reply := h.message(1, 1, "yes")
	reply.Quote = first
	h.must(h.chat.receive(h.Context(), reply))
	h.gets(1, "Allowed once.")
	h.asked("The owner has allowed").call("exec", countRun)
	h.asked("exit status 0").say("Digest.")
	h.gets(-5, "Digest.")
	h.wantCount(1)
}

func TestJobsSubagentAsksAndGoesOn(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.addHourly(1, "brief", "isolated")
	h.elapsed.Add(int64(time.Hour))
	h.asked("Do brief.").call("sessions_spawn", `{"task":"Count them.","label":"counter"}`)
	parent, child := h.asked(""), h.asked("")
	if strings.Contains(parent.last(), "Count them.") {
		parent, child = child, parent
	}
	child.call("exec", countRun)
	h.asksOwner("asked by counter")
	parent.say("Started.")
	h.awaitRuns(cron.Waiting)

	h.send(1, 1, "yes")
	h.gets(1, "Allowed once.")
	q := h.asked("The owner has allowed")
	if !strings.Contains(q.history(), "tell it with sessions_send") {
		t.Errorf("the job was not told of its sub-agent:\n%s", q.history())
	}
	q.call("sessions_send", `{"sessionKey":"counter","message":"Go on."}`)
	h.asked("Go on.").call("exec", countRun)
	h.asked("exit status 0").say("One.")
	h.asked("One.").say("The count is one.")
	h.gets(1, "The count is one.")
	h.wantCount(1)
}

func TestHeartbeatAsksOnceAndGoesOn(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `agents: {defaults: {model: "test/main", heartbeat: {every: "30m", target: "last"}}}, `+asksFirst)
	h.write("workspace/HEARTBEAT.md", "- Check the disk.")
	h.exchange()
	beat := func() question {
		for {
			h.elapsed.Add(int64(30 * time.Minute))
			select {
			case q := <-h.requests:
				return q
			case <-time.After(3 * time.Second): // The first look only sets the schedule.
			}
		}
	}
	beat().answer <- move{Message: llm.Message{Text: "First try.", Calls: []llm.ToolCall{{ID: "a", Name: "exec", Arguments: syncRun}}}}
	h.asksOwner("The heartbeat is waiting")
	h.awaitPause()
	beat().call("exec", syncRun)
	h.asked("yet to answer").say("HEARTBEAT_OK")

	h.send(1, 1, "yes")
	h.gets(1, "Allowed for this run and its later ones.")
	q := h.asked("The owner has allowed")
	if !strings.Contains(q.history(), "First try.") {
		t.Errorf("the heartbeat lost its transcript:\n%s", q.history())
	}
	q.call("exec", syncRun)
	h.asked("exit status 0").say("The disk is full.")
	h.gets(1, "The disk is full.")
}

func TestExplicitFallbackStillLetsAJobRunUnasked(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.write("exec-approvals.json", `{"version":1,"defaults":{"askFallback":"full"}}`)
	h.addHourly(1, "brief", "isolated")
	h.elapsed.Add(int64(time.Hour))
	h.asked("Do brief.").call("exec", countRun)
	h.asked("exit status 0")
}

func TestAYesOnThePageAnswersAQuestionThatHasPaused(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.onPage("Count.")
	h.asked("Count.").call("exec", countRun)
	h.until("the question", func() bool { return len(h.openQuestions()) == 1 })
	h.onPage("/whoami") // The turn pauses, so as not to hold this up.
	h.awaitPause()
	h.onPage("yes")
	h.asked("The owner has allowed").call("exec", countRun)
	h.asked("exit status 0")
	h.wantCount(1)
}

func TestRemovedJobsQuestionIsWithdrawn(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	id := h.addJob(1, `{"schedule":{"everyMs":3600000},"payload":{"message":"Count."}}`)
	h.pass(time.Hour)
	h.asked("Count.").call("exec", countRun)
	h.asksOwner("count")
	h.awaitRuns(cron.Waiting)
	h.useCron(1, 1, `{"action":"remove","jobId":"`+id+`"}`)
	h.must(h.gateway.Questions().Expire(h.Context()))
	h.awaitRuns(cron.Failed)
	if open := h.openQuestions(); len(open) > 0 {
		t.Errorf("still open: %+v", open)
	}
	h.exchange()
}
