package agent

import "sync"

// An Event is something that happened in a turn, for whoever presents it. The types in this file are all
// that there are, and a listener ignores those that it does not show. [TaggedEvent] is the JSON form.
type Event interface {
	// Kind returns the event's name in the JSON form.
	Kind() string
}

// TurnStart says that a message has left the gateway's queue, because its conversation is free.
// A turn that runs without a gateway has neither this nor a [TurnEnd].
type TurnStart struct {
	Trigger   Trigger `json:"trigger"`
	SessionID string  `json:"sessionId,omitempty"`
	// Text is the message that the turn answers. A heartbeat has none.
	Text string `json:"text,omitempty"`
}

// A Trigger is what began a turn.
type Trigger string

// The triggers.
const (
	ByChat      Trigger = "chat" // a message on a chat service
	ByHTTP      Trigger = "http" // the command line, the page or the API
	ByJob       Trigger = "job"
	ByHeartbeat Trigger = "heartbeat"
	ByParent    Trigger = "parent" // a sub-agent's task
	ByReport    Trigger = "report" // the end of a sub-agent, or of a background command
)

// TurnEnd is a turn's last event. All that the turn leaves behind has been stored by then.
type TurnEnd struct {
	Status TurnStatus `json:"status"`
	// Error is the cause of [TurnFailed].
	Error string `json:"error,omitempty"`
	// SessionID differs from that of the start if the conversation was reset meanwhile.
	SessionID string `json:"sessionId,omitempty"`
}

// A TurnStatus says how a turn ended.
type TurnStatus string

// The ways in which a turn ends.
const (
	TurnDone      TurnStatus = "done"
	TurnCut       TurnStatus = "cut"       // at the model's output limit
	TurnRefused   TurnStatus = "refused"   // by the model's provider
	TurnStopped   TurnStatus = "stopped"   // by /stop, or because its caller left
	TurnSuspended TurnStatus = "suspended" // to be taken up again, as a new turn
	TurnFailed    TurnStatus = "failed"
)

// TextDelta is a piece of the model's message.
type TextDelta struct {
	Text string `json:"text"`
}

// ThinkingDelta is a piece of the model's thinking. It is sent only if the user asked to see that.
type ThinkingDelta struct {
	Text string `json:"text"`
}

// MessageRestart withdraws the pieces of the current message, which came from a failed attempt or turned out to be reasoning.
type MessageRestart struct{}

// MessageEnd says that the current message is whole.
type MessageEnd struct{}

// Attachment is a file that goes with the message that has just ended.
type Attachment struct {
	Path string `json:"path"` // on the host
}

// ToolCall says that a tool is about to run. Secrets in its arguments are masked.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them, so not always valid JSON
}

// ToolResult is the text that the model gets for the [ToolCall] with the same ID. Secrets in it are masked.
type ToolResult struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// Progress says that the runtime is at work on something slow.
type Progress struct {
	Text string `json:"text"`
}

// Warning is for the owner alone.
type Warning struct {
	Text string `json:"text"`
}

// An emitter passes a turn's events to its listener, one at a time. Child runs use it from their own goroutines.
type emitter struct {
	mu       sync.Mutex
	listener func(Event)
	warned   map[string]bool
}

func newEmitter(listener func(Event)) *emitter {
	return &emitter{listener: listener, warned: map[string]bool{}}
}

func (e *emitter) emit(event Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listener(event)
}

// warn emits each warning that the turn has not given yet.
func (e *emitter) warn(warnings ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, text := range warnings {
		if !e.warned[text] {
			e.warned[text] = true
			e.listener(Warning{text})
		}
	}
}
