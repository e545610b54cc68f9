package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
)

// additions are what /reasoning and /usage add to a reply. The model never sees them.
type additions struct {
	inChat   bool
	session  *agent.Session
	emit     func(agent.Event)
	thinking []byte
	whole    int // is how many bytes of thinking belong to messages that have ended
}

func (a *additions) listen(e agent.Event) {
	switch e := e.(type) {
	case agent.ThinkingDelta:
		a.thinking = append(a.thinking, e.Text...)
	case agent.MessageRestart:
		a.thinking = a.thinking[:a.whole]
	case agent.MessageEnd:
		if len(a.thinking) > a.whole {
			a.thinking = append(a.thinking, "\n\n"...)
		}
		a.whole = len(a.thinking)
	}
	a.emit(e)
}

// addTo returns a reply with the additions. It leaves a silent reply silent.
func (a *additions) addTo(reply agent.Reply) agent.Reply {
	if len(reply.Outputs) == 0 {
		return reply
	}
	footer := usageFooter(a.session.Conversation.Settings.Usage, reply)
	if footer != "" {
		addParagraph(&reply, footer+renewalsNote(reply.Renewals), a.emit)
	}
	// Other surfaces have shown the thinking as it came.
	thinking := strings.TrimSpace(string(a.thinking))
	if thinking != "" && a.inChat && !a.session.Audience.Shared {
		reply.Outputs = slices.Insert(reply.Outputs, 0, agent.Output{Text: "Reasoning:\n" + thinking})
	}
	return reply
}

// addParagraph ends a reply's last message with a text, and emits that. A reply without messages gets one.
func addParagraph(reply *agent.Reply, text string, emit func(agent.Event)) {
	if len(reply.Outputs) == 0 {
		reply.Outputs = append(reply.Outputs, agent.Output{})
	}
	last := &reply.Outputs[len(reply.Outputs)-1]
	last.Text = strings.TrimSpace(last.Text + "\n\n" + text)
	emit(agent.TextDelta{Text: text})
	emit(agent.MessageEnd{})
}

func usageFooter(mode string, reply agent.Reply) string {
	u := reply.Usage
	switch {
	case len(reply.Calls) == 0: // The reply was read back from the transcript, or broke off.
	case mode == "tokens":
		return fmt.Sprintf("Usage: %d in, %d out", u.Input(), u.Output)
	case mode == "cost":
		return "Usage: " + cost(reply.Calls)
	case mode == "full":
		return fmt.Sprintf("Usage: %d in (%d cached), %d out, %s, %s", u.Input(), u.CacheRead, u.Output, cost(reply.Calls), reply.Model.Ref())
	}
	return ""
}

// renewalsNote returns what the footer adds for the renewals since the last turn, or "".
func renewalsNote(renewals []store.Call) string {
	if len(renewals) == 0 {
		return ""
	}
	tokens := 0
	for _, call := range renewals {
		tokens += call.Usage.Input()
	}
	return fmt.Sprintf("\nCache renewed %d× since the last reply: %d in, %s", len(renewals), tokens, cost(renewals))
}

func cost(calls []store.Call) string {
	dollars := 0.0
	for _, call := range calls {
		if call.Cost == nil {
			return "price unknown"
		}
		dollars += *call.Cost
	}
	return fmt.Sprintf("$%.4f", dollars)
}
