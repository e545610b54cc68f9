package agent

import "sync"

// An Event is something that happened in a turn, for whoever presents it.
type Event struct {
	Kind EventKind
	Text string
}

// EventKind says what an [Event] means.
type EventKind int

// The kinds of event.
const (
	TextDelta     EventKind = iota // a piece of the model's message
	ThinkingDelta                  // a piece of its thinking, if the user asked to see that
	MessageEnd                     // the message is whole
	Restart                        // the pieces so far came from a failed attempt, or were reasoning; the message starts over
	ToolCall                       // a tool is about to run; Text is its name and arguments
	Warning                        // for the owner
	Progress                       // the runtime is at work on something slow
	Start                          // the message has left a queue, as its conversation is free
	Attachment                     // a file goes with the message that has just ended; Text is its path on the host
)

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

// warn says each thing once in a turn.
func (e *emitter) warn(warnings ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, text := range warnings {
		if !e.warned[text] {
			e.warned[text] = true
			e.listener(Event{Warning, text})
		}
	}
}
