package agent

import (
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

// retryRequest returns the message that asks the model to answer after an empty reply. Sending the same request again would
// get the same answer.
func retryRequest(calls []store.AuditEvent) string {
	sent := func(call store.AuditEvent) bool {
		return call.Tool == "message" && (call.Outcome == store.Done || call.Outcome == store.Pending)
	}
	if slices.ContainsFunc(calls, sent) {
		return "Your last message was empty. Give your answer now, " +
			"or reply with only NO_REPLY if the message tool has sent it to this chat."
	}
	return "Your last message was empty, so nobody got an answer. Give it now."
}
