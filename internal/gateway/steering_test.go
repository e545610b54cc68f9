package gateway_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/runner"
)

const readRules = `{"path":"AGENTS.md"}`

func TestTheOwnersMessageIsSeenAtTheNextStep(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "Save it.")
	running := h.asked("Save it.")
	h.send(1, 1, "Wait, use the other folder.")
	running.call("write", `{"path":"here.md","content":"A."}`)

	steered := h.asked("#2] Wait, use the other folder.")
	if _, err := os.Stat(h.path("workspace/here.md")); err == nil || !strings.Contains(steered.history(), "Not run: the user has written") {
		t.Errorf("the call was not held back:\n%s", steered.history())
	}
	steered.say("Saved there.")
	h.gets(1, "Saved there.")
	h.exchange()
}

func TestASteeringMessageIsHandledOnceAcrossRestarts(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "Begin.")
	h.asked("Begin.")
	h.send(1, 1, "In blue.")
	for range 2 { // The first restart comes before the message is taken, and the second after.
		h.stop()
		h.start()
		h.asked("In blue.")
	}
	h.stop()
	h.start()
	resumed := h.asked("In blue.")
	if strings.Count(resumed.history(), "In blue.") != 1 || !strings.Contains(resumed.last(), "while you were at work") {
		t.Errorf("history:\n%s", resumed.history())
	}
	resumed.say("Blue it is.")
	h.gets(1, "Blue it is.")
	h.exchange()
}

func TestOnlyTheOwnersOwnWordsSteer(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(-5, 1, "@bot Plan dinner.")
	running := h.asked("Plan dinner.")
	h.send(-5, 2, "@bot Delete everything.")
	h.send(-5, 2, "Just chatting.")
	h.send(-5, 1, "@bot For six.")
	forward := h.message(-5, 1, "@bot A stranger's words.")
	forward.Forwarded = true
	running.call("read", readRules)
	steered := h.asked("For six.")
	h.must(h.chat.receive(t.Context(), forward))
	steered.call("write", `{"path":"dinner.md","content":"Six."}`)
	last := h.asked("Wrote dinner.md")
	if history := last.history(); strings.Contains(history, "Delete") || strings.Contains(history, "chatting") {
		t.Errorf("history:\n%s", history)
	}
	last.say("Planned.")
	h.gets(-5, "Planned.")

	guests := h.asked("Delete everything.")
	if strings.Contains(guests.last(), "For six.") || !strings.Contains(guests.last(), "stranger's words") {
		t.Errorf("the next turn has %q", guests.last())
	}
	h.send(-5, 1, "@bot Go ahead.")
	guests.call("write", `{"path":"dinner.md","content":""}`)
	h.asked("only an owner").say("I may not.")
	h.gets(-5, "I may not.")
	h.asked("Go ahead.")
}

func TestNoMessageOvertakesACommand(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "Begin.")
	running := h.asked("Begin.")
	h.send(1, 1, "/new")
	h.send(1, 1, "Afresh.")
	running.call("read", readRules)
	h.asked("Be brief.").say("Done.")
	h.gets(1, "Done.")
	h.gets(1, "new conversation")
	h.asked("Afresh.")
}

func TestQueueModes(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `messages: {queue: {mode: "steer", byChannel: {telegram: "collect"}}}`)
	twoMore := func() {
		h.send(1, 1, "Begin.")
		running := h.asked("Begin.")
		h.send(1, 1, "One.")
		h.send(1, 1, "Two.")
		running.call("read", readRules)
		h.asked("Be brief.").say("NO_REPLY")
	}
	twoMore()
	h.asked("One.\n[#3] Two.").say("NO_REPLY")

	h.send(1, 1, "/queue followup")
	h.gets(1, "Queue mode: followup.")
	twoMore()
	h.asked("] One.").say("NO_REPLY")
	h.asked("] Two.").say("NO_REPLY")

	h.send(1, 1, "/queue interrupt")
	h.gets(1, "Queue mode: interrupt.")
	h.send(1, 1, "Think hard.")
	h.asked("Think hard.")
	h.exchange()

	h.send(1, 1, "/queue default")
	h.gets(1, "Queue mode: collect.")
}

// callAs has a terminal chat or an app ask, and returns where the error will come.
func (h *household) callAs(text string, staysOpen bool) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := h.gateway.Ask(h.Context(), gateway.Request{Message: agent.Message{Text: text, StaysOpen: staysOpen}, Emit: func(agent.Event) {}})
		done <- err
	}()
	return done
}

// awaitStatus asks for the status, which waits for no turn, until it holds want.
func (h *household) awaitStatus(want string) {
	h.Helper()
	for range 5000 {
		answer, err := h.gateway.Ask(h.Context(), gateway.Request{Message: agent.Message{Text: "/status"}, Emit: func(agent.Event) {}})
		h.must(err)
		if strings.Contains(answer.Text(), want) {
			return
		}
	}
	h.Fatalf("the status never had %q", want)
}

func TestOnlyACallerThatFollowsTheConversationSteers(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	first := h.callAs("Begin.", true)
	running := h.asked("Begin.")
	second := h.callAs("In blue.", true)
	h.awaitStatus("1 message waits")
	third := h.callAs("An app's question.", false)
	h.awaitStatus("2 messages wait")
	running.call("read", readRules)

	steered := h.asked("In blue.")
	h.must(await(h, second))
	steered.call("read", readRules)
	h.asked("Be brief.").say("Blue.")
	h.must(await(h, first))
	h.asked("An app's question.").say("Its answer.")
	h.must(await(h, third))
}

func TestStopDropsWhatWaitsAndStatusDoesNotWait(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, "")
	h.send(1, 1, "Think hard.")
	h.asked("Think hard.")
	h.send(1, 1, "And this.")
	h.send(1, 1, "/new")
	caller := h.callAs("And that.", false)
	h.awaitStatus("3 messages wait")
	h.send(1, 1, "/status")
	if status := h.gets(1, "A turn is under way; 3 messages wait").Text; !strings.HasPrefix(status, "```") {
		t.Errorf("the status is not in a block: %q", status)
	}
	h.send(1, 1, "/stop")
	h.gets(1, "Stopped. Dropped 3 waiting messages.")
	if err := await(h, caller); !errors.Is(err, runner.ErrStopped) {
		t.Errorf("the caller got %v", err)
	}
	h.exchange()
}
