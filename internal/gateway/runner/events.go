package runner

import (
	"errors"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/llm"
)

// turnEvents passes one run's events to the caller that waits for it, and to the hub. It masks secrets in what the runtime says.
type turnEvents struct {
	hub    *events.Hub
	caller func(agent.Event)
	mask   func(string) string

	turn *events.Turn // It is nil until the run has its conversation, and again after its end.
}

func (t *turnEvents) start(c events.Conversation, start agent.TurnStart) {
	start.Text = t.mask(start.Text)
	t.turn = t.hub.Start(c, start)
	t.caller(start)
}

func (t *turnEvents) emit(e agent.Event) {
	switch event := e.(type) {
	case agent.Warning:
		e = agent.Warning{Text: t.mask(event.Text)}
	case agent.Progress:
		e = agent.Progress{Text: t.mask(event.Text)}
	}
	if t.turn != nil {
		t.turn.Publish(e)
	}
	t.caller(e)
}

// end announces the outcome of a turn that has started. Only the first call counts.
func (t *turnEvents) end(o Outcome) {
	if t.turn == nil {
		return
	}
	end := agent.TurnEnd{Status: statusOf(o), SessionID: o.SessionID}
	if end.Status == agent.TurnFailed {
		end.Error = t.mask(o.Fault().Error())
	}
	t.turn.End(end)
	t.turn = nil
	t.caller(end)
}

// suspend ends a turn that is to be taken up again. It does nothing if the turn has ended.
func (t *turnEvents) suspend() { t.end(Outcome{Err: agent.ErrSuspended}) }

func statusOf(o Outcome) agent.TurnStatus {
	fault := o.Fault()
	switch {
	case errors.Is(fault, ErrStopped):
		return agent.TurnStopped
	case errors.Is(fault, agent.ErrSuspended) || o.Paused():
		return agent.TurnSuspended
	case errors.Is(fault, errCut):
		return agent.TurnCut
	case o.Err == nil && o.Stop == llm.Refused:
		return agent.TurnRefused
	case fault != nil:
		return agent.TurnFailed
	}
	return agent.TurnDone
}

// triggerOf returns what began the turn for a message: a chat's, a caller's or a job's.
func triggerOf(b batch) agent.Trigger {
	switch {
	case b.Scheduled != nil && b.Scheduled.Webhook == nil:
		return agent.ByJob
	case b.Assignment != nil:
		return agent.ByParent
	case b.Return != nil:
		return agent.ByReport
	case b.Inbound != nil:
		return agent.ByChat
	}
	return agent.ByHTTP
}
