package runner

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/llm"
)

func TestATurnEndsOnceWithItsStatusAndNoSecret(t *testing.T) {
	replied := func(r agent.Reply) *Outcome { return &Outcome{Answer: Answer{Reply: r}} }
	for _, c := range []struct {
		outcome *Outcome // is nil for a run that is to be taken up again
		want    agent.TurnEnd
	}{
		{&Outcome{}, agent.TurnEnd{Status: agent.TurnDone}},
		{replied(agent.Reply{Stop: llm.Cut}), agent.TurnEnd{Status: agent.TurnCut}},
		{replied(agent.Reply{Stop: llm.Refused}), agent.TurnEnd{Status: agent.TurnRefused}},
		{replied(agent.Reply{Empty: true}), agent.TurnEnd{Status: agent.TurnFailed, Error: ErrEmpty.Error()}},
		{&Outcome{Err: ErrStopped}, agent.TurnEnd{Status: agent.TurnStopped}},
		{&Outcome{Err: errors.New("sk-1 is wrong")}, agent.TurnEnd{Status: agent.TurnFailed, Error: "*** is wrong"}},
		{nil, agent.TurnEnd{Status: agent.TurnSuspended}},
	} {
		var hub events.Hub
		var toCaller, toSubscriber []agent.Event
		subscription := hub.Subscribe(events.Viewer{Private: true})
		turn := turnEvents{
			hub: &hub, caller: func(e agent.Event) { toCaller = append(toCaller, e) }, mask: strings.NewReplacer("sk-1", "***").Replace,
		}
		turn.start(events.Conversation{}, agent.TurnStart{Text: "Use sk-1."})
		turn.emit(agent.Warning{Text: "sk-1"})
		turn.emit(agent.Progress{Text: "sk-1"})
		if c.outcome != nil {
			turn.end(*c.outcome)
		}
		turn.suspend()

		batch, err := subscription.Next(t.Context())
		for _, e := range batch.Events {
			toSubscriber = append(toSubscriber, e.Event.Event)
		}
		want := []agent.Event{agent.TurnStart{Text: "Use ***."}, agent.Warning{Text: "***"}, agent.Progress{Text: "***"}, c.want}
		if err != nil || !slices.Equal(toCaller, want) || !slices.Equal(toSubscriber, want) {
			t.Errorf("the caller got %v and the subscriber %v (%v), want %v", toCaller, toSubscriber, err, want)
		}
	}
}
