package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

// A signal is a message from one gateway to all on its database. Exactly one field is set.
type signal struct {
	// Stop is the key of a conversation whose turn is to end.
	Stop string `json:"stop,omitempty"`
	// Dismiss names the callers whose messages have been dropped.
	Dismiss []string `json:"dismiss,omitempty"`
	// Heartbeat is the id of an agent whose next heartbeat has been brought forward.
	Heartbeat string `json:"heartbeat,omitempty"`
}

// sendSignal reports whether the database took a signal.
func sendSignal(db *store.Store, log *slog.Logger, s signal) bool {
	err := db.Signal(context.Background(), s)
	if err != nil {
		log.Error("reaching the other gateways failed", "error", err)
	}
	return err == nil
}

func (g *Gateway) handleSignal(data []byte) {
	var s signal
	if json.Unmarshal(data, &s) != nil {
		return
	}
	switch {
	case s.Stop != "":
		g.runner.Stop(s.Stop)
	case len(s.Dismiss) > 0:
		g.callers.Dismiss(s.Dismiss)
	case s.Heartbeat != "":
		g.scheduler.ForgetHeartbeat(s.Heartbeat)
	}
}

// controls are the [runner.Controls] that reach a turn on whichever gateway it runs.
type controls struct {
	runner    *runner.Runner
	questions question.Board
	queue     queue.Queue
	store     *store.Store
	log       *slog.Logger
}

func (c controls) Stop(key string) bool {
	withdrawn, err := c.questions.Withdraw(context.Background(), key)
	if err != nil {
		c.log.Error("withdrawing a request for approval failed", "error", err)
	}
	if c.runner.Stop(key) {
		return true
	}
	elsewhere, err := c.queue.RunsElsewhere(context.Background(), queue.Job{Kind: queue.KindOfLane(key), Key: key})
	if elsewhere { // A gateway may have taken the job, and still wait for room to begin it.
		elsewhere, err = c.store.Locks().Locked(context.Background(), key)
	}
	return c.forward(signal{Stop: key}, elsewhere, err) || withdrawn
}

func (c controls) Backlog(ctx context.Context, s *agent.Session) (running bool, waiting int, err error) {
	backlog, err := c.runner.Backlog(ctx, s)
	if err != nil {
		return false, 0, err
	}
	running, err = c.store.Locks().Locked(ctx, s.Conversation.Key)
	return running, len(backlog), err
}

func (c controls) DropBacklog(ctx context.Context, s *agent.Session) (int, error) {
	backlog, err := c.runner.Backlog(ctx, s)
	if err != nil {
		return 0, err
	}
	callers, err := c.runner.Drop(ctx, s.Conversation, backlog)
	if err != nil {
		return 0, err
	}
	if len(callers) > 0 {
		c.runner.Callers.Dismiss(callers)
		sendSignal(c.store, c.log, signal{Dismiss: callers})
	}
	return len(backlog), nil
}

func (c controls) Approve(ctx context.Context, id string, answer approval.Answer) (outcome string, open bool, err error) {
	q, err := c.questions.Answer(ctx, id, answer)
	if errors.Is(err, question.ErrNotOpen) {
		return "", false, nil
	}
	return q.Outcome(), err == nil, err
}

// forward sends a signal if the turn runs elsewhere, and reports whether it did. If finding that out has failed, it logs lookErr.
func (c controls) forward(s signal, elsewhere bool, lookErr error) bool {
	if lookErr != nil {
		c.log.Error("reaching the other gateways failed", "error", lookErr)
		return false
	}
	return elsewhere && sendSignal(c.store, c.log, s)
}
