package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// ErrUnfinished is wrapped by the error of a turn that ran out of steps, or was caught in a loop. Its reply ends with an account of
// the work.
var ErrUnfinished = errors.New("stopped")

// stopTag encloses the request for that account.
const stopTag = "stop"

const accountRequest = "This turn is being stopped, as %s. Call no tool: none will run. " +
	"Tell the user what you have done and found, what is left, and anything that you need from them."

// stopEarly ends a turn with an account of its work: the model's if it has a step left and gives one, and else the runtime's.
// The request for it only adds a message, and keeps the tools, so that it is read from the cache.
func stopEarly(ctx context.Context, t *turn, reason string, unfinished error) error {
	if allowanceOf(ctx).takeLastStep(t.session) {
		given, err := askForAccount(ctx, t, reason)
		switch {
		case given:
			return unfinished
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			t.events.warn("the model gave no account of its work: " + err.Error())
		}
	}
	text := ownAccount(t.reply.Tools)
	t.events.emit(TextDelta{text})
	if err := t.stepper.record(ctx, llm.Message{Text: text}); err != nil {
		return err
	}
	return unfinished
}

// accountForTimeout tells a person what their turn did before its time ran out. There is no time to ask the model, and
// the text stays out of the transcript, where the last call may still lack its result.
func accountForTimeout(ctx context.Context, t *turn) {
	if len(t.reply.Tools) == 0 || t.session.depth > 0 || t.message.Tag != "" {
		return
	}
	text := ownAccount(t.reply.Tools) + "\n\nThat work is kept, and I can go on from there."
	t.events.emit(TextDelta{text})
	t.output.add(ctx, t.plan().run, llm.Message{Text: text})
}

func askForAccount(ctx context.Context, t *turn, reason string) (given bool, err error) {
	t.transcript.appendTagged(stopTag, fmt.Sprintf(accountRequest, reason))
	answer, _, err := t.stepper.step(ctx, store.Step)
	if err != nil {
		return false, err
	}
	for _, call := range answer.Message.Calls {
		t.transcript.window().Append(skipped(call, "the turn was stopped"), t.session.now())
	}
	said := reply.Parse(answer.Message.Text).Text != ""
	return said && len(answer.Message.Calls) == 0 && answer.Stop != llm.Refused, nil
}

// ownAccount lists a turn's calls by tool. It names no argument or result, since anyone in the chat may read it.
func ownAccount(calls []store.AuditEvent) string {
	var tools []string
	made, failed := map[string]int{}, map[string]int{}
	for _, call := range calls {
		name := fmt.Sprintf("%#.60q", call.Tool)
		if made[name] == 0 {
			tools = append(tools, name)
		}
		made[name]++
		if call.Outcome == store.Failed || call.Outcome == store.Refused {
			failed[name]++
		}
	}
	var text strings.Builder
	text.WriteString("I could not finish this.")
	if len(tools) > 0 {
		text.WriteString(" These are the calls that I made:\n")
	}
	for _, name := range tools {
		fmt.Fprintf(&text, "\n- %s: %d worked, %d failed", name, made[name]-failed[name], failed[name])
	}
	return text.String()
}

// skipped answers a call that is not run.
func skipped(call llm.ToolCall, why string) llm.Message {
	return llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: "Not run: " + why + ".", Failed: true}
}
