package events

import "github.com/chela-agent/chela/internal/agent"

// A Viewer says who reads a subscription. The zero value sees nothing.
type Viewer struct {
	// Private says that only an owner reads it. A private viewer gets every event, of private and shared conversations alike.
	// A shared viewer gets only the shared conversation with its Key, and of that only the turns that began in its chat:
	// their replies, and when they start and end. The reply to a job or an HTTP caller may never reach that chat.
	Private bool
	// Key names a conversation. For a private viewer, "" means all.
	Key string
}

// view returns an event as the viewer may see it, and reports whether it may at all.
func (v Viewer) view(e Envelope) (_ Envelope, visible bool) {
	if v.Private {
		return e, v.Key == "" || v.Key == e.Conversation.Key
	}
	if e.Conversation != (Conversation{Key: v.Key, Shared: true}) || e.trigger != agent.ByChat {
		return Envelope{}, false
	}
	// This lists what is allowed, so that a new kind of event, or a new field of these, is private until it is added here.
	switch event := e.Event.Event.(type) {
	case agent.TextDelta, agent.MessageRestart, agent.MessageEnd:
	case agent.TurnStart:
		e.Event.Event = agent.TurnStart{Trigger: event.Trigger}
	case agent.TurnEnd:
		e.Event.Event = agent.TurnEnd{Status: event.Status}
	default:
		return Envelope{}, false
	}
	return e, true
}
