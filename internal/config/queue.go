package config

import "cmp"

// Queue says what becomes of messages that arrive during a turn.
type Queue struct {
	Mode      string            `key:"mode"`
	ByChannel map[string]string `key:"byChannel"`
}

// A QueueMode is one way to treat them.
type QueueMode string

// The modes. A message that can neither steer nor interrupt is collected.
const (
	Steer     QueueMode = "steer"     // The turn sees its owner's message at the next step.
	Collect   QueueMode = "collect"   // The messages share the next turn.
	Followup  QueueMode = "followup"  // Each gets a turn of its own.
	Interrupt QueueMode = "interrupt" // The owner's message stops the turn.
)

// For returns the mode on a chat service, or outside any for "", unless the conversation has chosen its own.
// OpenClaw's older modes, such as "steer-backlog", all steer.
func (q Queue) For(service, chosen string) QueueMode {
	switch mode := QueueMode(cmp.Or(chosen, q.ByChannel[cmp.Or(service, "webchat")], q.Mode)); mode {
	case Collect, Followup, Interrupt:
		return mode
	}
	return Steer
}
