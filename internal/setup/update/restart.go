package update

import (
	"context"
	"errors"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

// restartTimeout leaves room for turns to stop and for the check of the new start.
const restartTimeout = 2 * time.Minute

// A Restart asks the gateway on this machine to start afresh. It is kept in a file, as it outlives
// the process and concerns no other machine. One version writes its JSON form and the next reads it, so that must not change.
type Restart struct {
	// Update is the one that led to the restart, if any did.
	Update Result `json:"update,omitzero"`
	// Requester is nil if the request came from another process, which waits for the outcome itself.
	Requester *Conversation `json:"asker,omitempty"`

	// Outcome is set by the gateway, once it runs again.
	Outcome string `json:"outcome,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// A Conversation says where a turn of the gateway asked for a restart. It is told the outcome.
type Conversation struct {
	Key       string        `json:"key"`
	SessionID string        `json:"sessionId"`
	Chat      *channel.Chat `json:"chat,omitempty"`
}

// ErrNoGateway reports that there is nothing to restart.
var ErrNoGateway = errors.New("no gateway is running")

// RequestRestart has the gateway restart, and returns a text about the outcome. A turn of the gateway
// itself cannot wait for that, so it gets a promise, and its conversation is told the outcome later.
func RequestRestart(ctx context.Context, cfg *config.Config, after Result, from *Conversation) (string, error) {
	file := RestartFileIn(cfg.StateDir)
	if isGateway.Load() {
		err := file.Write(Restart{Update: after, Requester: from})
		return "The gateway restarts when this turn has ended, and will report here.", err
	}
	if !file.isLocked() {
		return "", ErrNoGateway
	}
	if err := file.Write(Restart{Update: after}); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, restartTimeout)
	defer cancel()
	r, found := file.await(ctx, func(r Restart) bool { return r.Outcome != "" })
	switch {
	case !found:
		return "", errors.New("the gateway has not come back yet; see its log")
	case r.Failed:
		return "", errors.New(r.Outcome)
	}
	return r.Outcome, nil
}

// Activate has a running gateway restart on an updated binary, and returns a text about both.
func (r Result) Activate(ctx context.Context, cfg *config.Config, from *Conversation) (string, error) {
	if r.Binary == "" {
		return r.String(), nil
	}
	text, err := RequestRestart(ctx, cfg, r, from)
	if errors.Is(err, ErrNoGateway) {
		return r.String() + " It is used from the next start.", nil
	}
	return r.String() + " " + text, err
}
