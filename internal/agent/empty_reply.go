package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// isEmpty reports whether a final message leaves its reader with nothing. Silence is meant
// only with NO_REPLY, or with HEARTBEAT_OK where the message that is answered asks for that.
func isEmpty(answer llm.Message, asked Message) bool {
	parsed := reply.Parse(answer.Text)
	if parsed.Text != "" || len(parsed.Media) > 0 {
		return false
	}
	meant := strings.Contains(answer.Text, "NO_REPLY") || strings.Contains(asked.Text, "HEARTBEAT_OK")
	return !parsed.Quiet || !meant
}

// retryEmpty prepares another try after so many empty replies in a row, and reports whether there is to be one.
// The model gets one more, and then each fallback gets one.
func retryEmpty(ctx context.Context, t *turn, stop llm.Stop, empties int) bool {
	if empties > 1 && t.stepper.fallBack(ctx, errors.New(t.plan().model.Ref()+" gave an empty reply")) != nil {
		return false
	}
	t.transcript.appendTagged(retryTag, retryRequest(stop, t.reply.Tools))
	return true
}

// retryRequest returns the message that asks the model to answer after an empty reply. Sending the same request again would
// get the same answer.
func retryRequest(stop llm.Stop, calls []store.AuditEvent) string {
	if stop == llm.Cut {
		return "Your last message was empty, as your reasoning used up the output limit. Think only briefly, and answer now."
	}
	sent := func(call store.AuditEvent) bool {
		return call.Tool == "message" && (call.Outcome == store.Done || call.Outcome == store.Pending)
	}
	if slices.ContainsFunc(calls, sent) {
		return "Your last message was empty. Give your answer now, " +
			"or reply with only NO_REPLY if the message tool has sent it to this chat."
	}
	return "Your last message was empty, so nobody got an answer. Give it now."
}
