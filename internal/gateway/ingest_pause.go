package gateway

import (
	"time"

	"github.com/chela-agent/chela/internal/channel"
)

// These are how long the next part of a thought may take to come.
const (
	splitPause   = 1500 * time.Millisecond
	albumPause   = 700 * time.Millisecond
	forwardPause = 500 * time.Millisecond // for more forwards, or the comment on one
	leadPause    = 200 * time.Millisecond
)

// pauseAfter returns how long a message's turn waits for more from its sender. debounce is the config's, or nil.
// It adds to what the message itself signals, and replaces the guess that more may follow.
func pauseAfter(in channel.Inbound, debounce *time.Duration) (pause time.Duration) {
	switch {
	case in.Split:
		pause = splitPause
	case in.Album != "":
		pause = albumPause
	case in.Forwarded:
		pause = forwardPause
	case in.MayLead && debounce == nil:
		pause = leadPause
	}
	if debounce != nil {
		return max(pause, *debounce)
	}
	return pause
}
