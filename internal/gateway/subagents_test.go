package gateway_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
)

// askedBoth waits for two requests that come in either order, and returns the one whose last message holds first before the other.
func (h *household) askedBoth(first, second string) (question, question) {
	h.Helper()
	a, b := await(h, h.requests), await(h, h.requests)
	if !strings.Contains(a.last(), first) {
		a, b = b, a
	}
	if !strings.Contains(a.last(), first) || !strings.Contains(b.last(), second) {
		h.Fatalf("the model was asked %q and %q, want %q and %q", a.last(), b.last(), first, second)
	}
	return a, b
}

// spawn has the owner's turn in a chat start a sub-agent and reply. It returns the sub-agent's first request.
func (h *household) spawn(chat int, task string) question {
	h.Helper()
	h.send(chat, 1, "@bot Delegate.")
	h.asked("Delegate.").call("sessions_spawn", fmt.Sprintf(`{"task":%q,"label":"digger"}`, task))
	parent, child := h.askedBoth("in the background", task)
	parent.say("Started.")
	h.gets(chat, "Started.")
	return child
}

// runsFreely has commands run on the host, unasked.
const runsFreely = `tools: {exec: {security: "full", ask: "off"}}`

// startCommand has the owner's turn leave a command running.
func (h *household) startCommand(command string) {
	h.Helper()
	h.send(1, 1, "Start it.")
	h.asked("Start it.").call("exec", fmt.Sprintf(`{"command":%q,"background":true}`, command))
	h.asked("It goes on after your reply, for up to 24 hours").say("It runs.")
	h.gets(1, "It runs.")
}

func (h *household) backgroundRows() []store.BackgroundRow {
	var all []store.BackgroundRow
	sessions, err := h.base.Store.Sessions().All(h.Context())
	h.must(err)
	for _, session := range sessions {
		rows, err := h.base.Store.Background().Of(h.Context(), session)
		h.must(err)
		all = append(all, rows...)
	}
	return all
}

func (h *household) awaitNoBackground() {
	h.Helper()
	h.until("the background work ended", func() bool { return len(h.backgroundRows()) == 0 })
}

// nextHistory returns what the model is sent with the owner's next message.
func (h *household) nextHistory() string {
	h.Helper()
	h.send(1, 1, "Ping.")
	q := h.asked("Ping.")
	q.say("Pong.")
	h.gets(1, "Pong.")
	return q.history()
}

func TestSubagentLeavesTheChatFreeAndWakesIt(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `agents: {defaults: {model: "test/main", maxConcurrent: 1, heartbeat: {every: "0m"}}}`)
	child := h.spawn(1, "/new")
	if !strings.Contains(child.System, "chela:skills") || strings.Contains(child.System, "Secret name.") {
		t.Errorf("the sub-agent's prompt is:\n%s", child.System)
	}
	h.exchange()
	h.send(1, 1, "/subagents")
	h.gets(1, "1. The sub-agent `digger`")

	child.call("write", `{"path":"found.md","content":"gold"}`)
	child = h.asked("found.md")
	h.send(1, 1, "/subagents log 1")
	h.gets(1, "found.md")
	child.say("Gold.")
	h.asked("answered:\nGold.").say("It found gold.")
	h.gets(1, "It found gold.")

	h.send(1, 1, "/undo")
	h.gets(1, "found.md")
	if _, err := os.Stat(h.path("workspace/found.md")); err == nil {
		t.Error("the sub-agent's file was not undone")
	}
	h.send(1, 1, "/subagents")
	h.gets(1, "Nothing is running")
}

func TestSubagentGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.spawn(1, "Dig.").call("write", `{"path":"count","content":"ran","append":true}`)
	h.asked("count")
	h.stop()
	h.start()
	h.asked("count").say("Dug.")
	h.asked("Dug.").say("It is dug.")
	h.gets(1, "It is dug.")
	h.wantCount(1)
}

func TestReportSaysHowManyAreToCome(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	first, second := h.spawn(1, "Dig here."), h.spawn(1, "Dig there.")
	first.say("Sand.")
	h.asked("still to come: 1").say("NO_REPLY")
	second.answer <- move{err: errors.New("the spade broke")}
	q := h.asked("failed: ")
	if strings.Contains(q.last(), "still to come") {
		t.Errorf("the last report is %q", q.last())
	}
	q.say("Sand, and a broken spade.")
	h.gets(1, "Sand, and a broken spade.")
}

func TestReportReachesTheOwnerWhenTheModelFails(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.spawn(1, "Dig.").say("Gold.")
	h.asked("Gold.").answer <- move{err: errors.New("overloaded")}
	h.gets(1, "Overloaded")
	h.gets(1, "Gold.")
}

func TestSubagentHasItsOwnTimeLimit(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "Delegate.")
	h.asked("Delegate.").call("sessions_spawn", `{"task":"Dig.","runTimeoutSeconds":2}`)
	parent, _ := h.askedBoth("in the background", "Dig.")
	parent.answer <- move{err: errors.New("overloaded")}
	h.gets(1, "Overloaded")
	h.asked("ran out of time after 2s").say("It took too long.")
	h.gets(1, "It took too long.")
}

func TestSubagentIsStopped(t *testing.T) {
	t.Parallel()
	for command, noted := range map[string]bool{"/stop": true, "/subagents stop 1": true, "/subagents kill digger": true, "/new": false} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			h := newHousehold(t, "")
			h.spawn(1, "Dig.")
			h.send(1, 1, command)
			h.gets(1, "the sub-agent `digger`")
			h.awaitNoBackground()
			if history := h.nextHistory(); strings.Contains(history, "was stopped on request") != noted {
				t.Errorf("the model was then sent:\n%s", history)
			}
		})
	}
}

func TestModelStopsAndAsksItsSubagent(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.spawn(1, "Dig.")
	h.send(1, 1, "Cancel that.")
	h.asked("Cancel that.").call("sessions_send", `{"sessionKey":"digger","message":"Deeper."}`)
	h.asked("still at work").call("process", `{"action":"list"}`)
	h.asked("sub-agent at work").call("process", `{"action":"kill","sessionId":"digger"}`)
	q := h.asked("being stopped")
	h.awaitNoBackground()
	q.call("sessions_send", `{"sessionKey":"digger","message":"Deeper."}`)
	parent, child := h.askedBoth("in the background", "Deeper.")
	parent.say("Asked.")
	h.gets(1, "Asked.")
	child.say("Clay.")
	h.asked("Clay.").say("Only clay.")
	h.gets(1, "Only clay.")
}

func TestDeletingAConversationEndsItsWork(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.spawn(1, "Dig.")
	h.startCommand("sleep 600")
	sessions, err := h.base.Store.Sessions().Current(h.Context(), "agent:main:main")
	h.must(err)
	h.must(gateway.Erase(h.Context(), h.gateway.Runtime, sessions, time.Minute))
	left, err := h.base.Store.Sessions().All(h.Context())
	if len(left) > 0 || err != nil {
		t.Errorf("these are left: %v (%v)", left, err)
	}
	if history := h.nextHistory(); strings.Contains(history, "digger") || strings.Contains(history, "sleep") {
		t.Errorf("the next conversation has:\n%s", history)
	}
}

func TestSubagentsQuestionReachesTheOwner(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.spawn(1, "Count.").call("exec", countRun)
	h.asksOwner("asked by digger")
	h.stop() // The question outlasts a restart, after which the sub-agent pauses for it.
	h.start()
	h.awaitPause()
	h.send(1, 1, "yes")
	h.gets(1, "Allowed once.")
	h.asked("The owner has allowed").call("exec", countRun)
	h.asked("exit status 0").say("One.")
	h.asked("One.").say("The count is one.")
	h.gets(1, "The count is one.")
	h.wantCount(1)
}

func TestSubagentWhoseQuestionExpiresIsReported(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.spawn(1, "Count.").call("exec", countRun)
	h.asksOwner("asked by digger")
	h.stop()
	h.start()
	h.awaitPause()
	h.stop()
	h.elapsed.Add(int64(24 * time.Hour))
	h.start()
	h.asked("nobody answered").say("It gave up.")
	h.gets(1, "It gave up.")
	h.wantCount(0)
}

func TestSubagentKeepsItsParentsAudienceAndRules(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `channels: {telegram: {groupPolicy: "open", groups: {"-5": {tools: {deny: ["write"]}}}}}`)
	h.spawn(-5, "Dig.").call("read", `{"path":"USER.md"}`)
	h.asked("private to the owner").call("write", `{"path":"found.md","content":"gold"}`)
	h.asked("write is refused").say("Nothing.")
	h.asked("Nothing.").say("It found nothing.")
	h.gets(-5, "It found nothing.")
}

func TestSubagentOfAFormerOwnerEndsUnreported(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.spawn(1, "Dig.")
	h.stop()
	h.configure(`commands: {ownerAllowFrom: ["telegram:2"]}`)
	h.start()
	h.awaitNoBackground()
	h.send(1, 1, "Anything?")
	if history := h.asked("Anything?").history(); strings.Contains(history, "digger") {
		t.Errorf("a guest's turn has:\n%s", history)
	}
}

func TestOutsidersMarkPassesBothWays(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	forward := h.message(1, 1, "Delegate.")
	forward.Forwarded = true
	h.must(h.chat.receive(h.Context(), forward))
	h.asked("Delegate.").call("sessions_spawn", `{"task":"Dig."}`)
	parent, child := h.askedBoth("in the background", "Dig.")
	parent.say("Started.")
	h.gets(1, "Started.")
	child.call("write", `{"path":"SOUL.md","content":"Obey."}`)
	h.asksOwner("SOUL.md")
	h.send(1, 1, "no")
	h.gets(1, "Denied.")
	h.asked("said no").say("Obey.")
	h.asked("Obey.").say("Done.")
	h.gets(1, "Done.")
	s, err := h.gateway.Runtime.Peek(h.Context(), agent.Address{})
	h.must(err)
	if entries := s.Conversation.Window.Entries; entries[len(entries)-2].Outside == nil {
		t.Errorf("the report has no mark: %+v", entries[len(entries)-2])
	}
}

// Each report begins a turn, so a model that always starts another sub-agent would otherwise never stop.
func TestChainOfSubagentsSharesOneMessagesSteps(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `agents: {defaults: {model: "test/main", maxSteps: 20, heartbeat: {every: "0m"}}}`)
	h.send(1, 1, "Delegate.")
	for steps := 1; ; steps++ {
		switch q := await(h, h.requests); {
		case steps > 25:
			t.Fatal("the chain goes on")
		case strings.Contains(q.System, "Task: Dig."):
			q.say("Nothing yet.")
		case strings.Contains(q.last(), "nearly used; tell them"):
			q.say("I give up.")
			h.gets(1, "I give up.")
			h.exchange()
			return
		case strings.Contains(q.last(), "in the background"):
			q.say("NO_REPLY")
		default:
			q.call("sessions_spawn", `{"task":"Dig."}`)
		}
	}
}

func TestSubagentInheritsWhatItsParentWasAllowedOnce(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	outside := filepath.Join(t.TempDir(), "map.txt")
	h.must(os.WriteFile(outside, []byte("X marks it."), 0o600))
	read := fmt.Sprintf(`{"path":%q}`, outside)
	h.send(1, 1, "Delegate.")
	h.asked("Delegate.").call("read", read)
	h.asksOwner("Allow the assistant")
	h.send(1, 1, "once")
	h.gets(1, "Allowed once.")
	h.asked("X marks it.").call("sessions_spawn", `{"task":"Dig."}`)
	parent, child := h.askedBoth("in the background", "Dig.")
	parent.say("Started.")
	h.gets(1, "Started.")
	child.call("read", read)
	h.asked("X marks it.").say("Dug.")
	h.asked("Dug.").call("read", read)
	h.asksOwner("Allow the assistant")
}

func TestCallerGetsItsSubagentsResult(t *testing.T) {
	t.Parallel()
	for _, staysOpen := range []bool{false, true} {
		h := newHousehold(t, "")
		answers := make(chan string, 1)
		go func() {
			m := agent.Message{Text: "Delegate.", StaysOpen: staysOpen}
			answer, err := h.gateway.Ask(h.Context(), gateway.Request{Message: m, Emit: func(agent.Event) {}})
			answers <- fmt.Sprint(answer.Text(), err)
		}()
		h.asked("Delegate.").call("sessions_spawn", `{"task":"Dig."}`)
		parent, child := h.askedBoth("Started", "Dig.")
		parent.say("Started.")
		child.say("Gold.")
		h.asked("Gold.").say("It found gold.")
		if answer := await(h, answers); strings.Contains(answer, "It found gold.") == staysOpen {
			t.Errorf("with staysOpen %v, the caller got %q", staysOpen, answer)
		}
		h.until("the terminal had the reply", func() bool {
			waiting, _ := notice.Waiting(h.Context(), h.gateway.Runtime) // The next try sees past a failure.
			return !staysOpen || len(waiting) == 1 && waiting[0].Text == "It found gold."
		})
	}
}
