//go:build unix

package gateway_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
)

// waitsForGo writes its process id, and ends once the test has made the file "go".
const waitsForGo = `echo $$ > pid; until test -e go; do sleep 0.05; done; echo finished; exit 3`

func (h *household) commandRuns() bool {
	var pid int
	h.until("the command started", func() bool {
		data, _ := os.ReadFile(h.path("workspace/pid")) // The next try sees past a failure.
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid != 0
	})
	return syscall.Kill(pid, 0) == nil
}

func TestCommandOutlivesItsTurnAndAReloadAndWakesTheChat(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.startCommand(waitsForGo)
	first := h.gateway.Config()
	h.configure(runsFreely + `, messages: {queue: {mode: "followup"}}`)
	h.until("the config was reloaded", func() bool { return h.gateway.Config() != first })
	h.send(1, 1, "/new")
	h.gets(1, "Still running: the command")

	h.send(1, 1, "How is it going?")
	h.asked("going?").call("process", `{"action":"list"}`)
	h.asked("(running)").say("It runs.")
	h.gets(1, "It runs.")
	h.write("workspace/go", "")
	h.asked("has ended: exit status 3.\nIts output:\nfinished").call("process", `{"action":"log"}`)
	h.asked("finished").say("It failed.")
	h.gets(1, "It failed.")
}

func TestTurnThatAReportBeginsIsSteered(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.startCommand(waitsForGo)
	h.send(1, 1, "/status")
	h.gets(1, "In the background: sub-agents 0, commands 1")
	h.write("workspace/go", "")
	woken := h.asked("has ended")
	h.send(1, 1, "Do not try again.")
	woken.call("exec", `{"command":"echo ran >> count"}`)
	h.asked("Do not try again.").say("I have left it.")
	h.gets(1, "I have left it.")
	h.wantCount(0)
	h.exchange()
}

func TestCommandWhoseEndTheModelHasSeenWakesNobody(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.startCommand("tr a-z A-Z")
	h.send(1, 1, "Feed it.")
	h.asked("Feed it.").call("process", `{"action":"submit","data":"quiet","eof":true}`)
	h.asked("Sent.").call("process", `{"action":"poll"}`)
	h.asked("QUIET").say("Fed.")
	h.gets(1, "Fed.")
	h.awaitNoBackground()
	if history := h.nextHistory(); strings.Contains(history, "has ended") {
		t.Errorf("the end was reported again:\n%s", history)
	}
}

func TestCommandBehindAnAmpersandIsKeptUntilItsTimeLimit(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.send(1, 1, "Serve.")
	h.asked("Serve.").call("exec", `{"command":"sleep 600 &","timeout":3}`)
	h.asked("It goes on after your reply").say("Serving.")
	h.gets(1, "Serving.")
	h.asked("time limit of 3s").say("It has ended.")
	h.gets(1, "It has ended.")
}

func TestStopEndsItsTurnsCommandsAndThenTheOthers(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.startCommand(waitsForGo)
	h.send(1, 1, "Another.")
	h.asked("Another.").call("exec", `{"command":"sleep 600","background":true}`)
	h.asked("still running")
	h.send(1, 1, "/stop")
	if text := h.gets(1, "Still running: the command `echo").Text; strings.Contains(text, "sleep 600") || !h.commandRuns() {
		t.Errorf("the first /stop said %q", text)
	}
	h.send(1, 1, "/stop")
	h.gets(1, "the command `echo")
	h.awaitNoBackground()
	if history := h.nextHistory(); strings.Count(history, "was stopped on request") != 2 || h.commandRuns() {
		t.Errorf("the model was then sent:\n%s", history)
	}
}

func TestCommandEndsWithItsGatewayAndIsReported(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.startCommand(waitsForGo)
	row := h.backgroundRows()[0]
	h.commandRuns()
	h.stop()
	if h.commandRuns() {
		t.Error("the command outlived its gateway")
	}
	h.start()
	h.asked("the gateway was stopped").say("It was cut short.")
	h.gets(1, "It was cut short.")

	h.must(h.base.Store.Apply(h.Context(), store.AddBackground(row))) // That is what a crash leaves.
	h.stop()
	h.start()
	h.asked("the gateway went down").say("It was lost.")
	h.gets(1, "It was lost.")
	h.exchange()
}

func TestCommandEndsWhenTheConfigForbidsIt(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.startCommand(waitsForGo)
	h.commandRuns()
	h.configure(`tools: {deny: ["exec"]}`)
	h.asked("tools.deny").say("It had to end.")
	h.gets(1, "It had to end.")
	if h.commandRuns() {
		t.Error("the command still runs")
	}
}

func TestCommandEndsWhenItsGrantIsRevoked(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, asksFirst)
	h.send(1, 1, "Wait.")
	h.asked("Wait.").call("exec", `{"command":"sleep 600","yieldMs":1}`)
	h.asksOwner("sleep 600")
	h.send(1, 1, "always")
	h.gets(1, "Allowed always.")
	h.asked("It goes on after your reply").say("Waiting.")
	h.gets(1, "Waiting.")
	all, err := grant.All(h.Context(), h.base.Store)
	h.must(err)
	h.must(h.base.Store.Apply(h.Context(), store.RemoveGrant(all[0].ID)))
	h.asked("no longer has the owner's permission").say("It had to end.")
	h.gets(1, "It had to end.")
}

func TestLaterTurnThatReadAnOutsiderAsksBeforeWritingToACommand(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, runsFreely)
	h.startCommand("sh")
	forward := h.message(1, 1, "Type this.")
	forward.Forwarded = true
	h.must(h.chat.receive(h.Context(), forward))
	h.asked("Type this.").call("process", fmt.Sprintf(`{"action":"submit","data":%q}`, "echo ran >> count"))
	h.asksOwner("echo ran")
	h.send(1, 1, "no")
	h.gets(1, "Denied.")
	h.asked("said no").say("Left.")
	h.gets(1, "Left.")
	h.wantCount(0)
}

func TestNotifyOnExitFalseOnlyLeavesANote(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `tools: {exec: {security: "full", ask: "off", notifyOnExit: false}}`)
	h.startCommand(waitsForGo)
	h.write("workspace/go", "")
	h.awaitNoBackground()
	if history := h.nextHistory(); !strings.Contains(history, "has ended: exit status 3") {
		t.Errorf("the model was then sent:\n%s", history)
	}
}

func TestChatsTurnGoesToTheGatewayThatHasItsCommand(t *testing.T) {
	t.Parallel()
	storetest.NeedPostgres(t)
	first := newHousehold(t, runsFreely)
	second := first.standBy()
	answer := second.call("Start it.", nil)
	first.asked("Start it.").call("exec", `{"command":"cat","background":true}`)
	first.asked("It goes on").say("It runs.")
	first.hears(answer, "It runs.")
	for range 4 {
		first.send(1, 1, "Look.")
		first.asked("Look.").call("process", `{"action":"list"}`)
		first.asked("(running)").say("Still.")
		first.gets(1, "Still.")
	}
	answer = first.call("End it.", nil)
	first.asked("End it.").call("process", `{"action":"kill"}`)
	first.asked("being stopped").say("Ended.")
	first.hears(answer, "Ended.")
	first.awaitNoBackground()
}
