package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
)

// extras are what /reasoning and /usage add to a reply. The model never sees them.
type extras struct {
	inChat   bool
	session  *agent.Session
	emit     func(agent.Event)
	thinking []byte
	whole    int // how much of thinking belongs to messages that have ended
}

func (x *extras) listen(e agent.Event) {
	switch e := e.(type) {
	case agent.ThinkingDelta:
		x.thinking = append(x.thinking, e.Text...)
	case agent.MessageRestart:
		x.thinking = x.thinking[:x.whole]
	case agent.MessageEnd:
		if len(x.thinking) > x.whole {
			x.thinking = append(x.thinking, "\n\n"...)
		}
		x.whole = len(x.thinking)
	}
	x.emit(e)
}

// addTo leaves a silent reply silent.
func (x *extras) addTo(reply agent.Reply) agent.Reply {
	if len(reply.Outputs) == 0 {
		return reply
	}
	if footer := footer(x.session.Conversation.Settings.Usage, reply); footer != "" {
		last := &reply.Outputs[len(reply.Outputs)-1]
		last.Text = strings.TrimSpace(last.Text + "\n\n" + footer)
		x.emit(agent.TextDelta{Text: footer})
		x.emit(agent.MessageEnd{})
	}
	// Other surfaces have shown the thinking as it came.
	if thinking := strings.TrimSpace(string(x.thinking)); thinking != "" && x.inChat && !x.session.Audience.Shared {
		reply.Outputs = slices.Insert(reply.Outputs, 0, agent.Output{Text: "Reasoning:\n" + thinking})
	}
	return reply
}

func footer(mode string, reply agent.Reply) string {
	u := reply.Usage
	switch {
	case len(reply.Calls) == 0: // a reply that was recalled, or broken off
	case mode == "tokens":
		return fmt.Sprintf("Usage: %d in, %d out", u.Input(), u.Output)
	case mode == "cost":
		return "Usage: " + cost(reply.Calls)
	case mode == "full":
		return fmt.Sprintf("Usage: %d in (%d cached), %d out, %s, %s", u.Input(), u.CacheRead, u.Output, cost(reply.Calls), reply.Model.Ref())
	}
	return ""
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
