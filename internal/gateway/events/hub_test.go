package events_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/events"
)

const mainKey, groupKey = "agent:main:main", "agent:main:telegram:group:5"

// waiting returns what a subscription holds, without waiting for more.
func waiting(s *events.Subscription) (all []agent.Event, missed int) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	batch, _ := s.Next(ended)
	for _, e := range batch.Events {
		all = append(all, e.Event.Event)
	}
	return all, batch.Missed
}

// countTo publishes a private turn whose pieces of text are the numbers from 1 to n.
func countTo(hub *events.Hub, n int) {
	turn := hub.Start(events.Conversation{Key: mainKey}, agent.TurnStart{})
	for i := range n {
		turn.Publish(agent.TextDelta{Text: strconv.Itoa(i + 1)})
	}
	turn.End(agent.TurnEnd{})
}

func TestAViewerGetsOnlyWhatItMaySee(t *testing.T) {
	start := agent.TurnStart{Trigger: agent.ByChat, SessionID: "s", Text: "the message's text"}
	end := agent.TurnEnd{Status: agent.TurnFailed, Error: "the key in /home/ann is wrong", SessionID: "s"}
	between := []agent.Event{
		agent.Warning{Text: "w"}, agent.ThinkingDelta{Text: "t"}, agent.TextDelta{Text: "Hi"}, agent.MessageRestart{}, agent.Progress{Text: "p"},
		agent.MessageEnd{}, agent.Attachment{Path: "/home/ann/a"}, agent.ToolCall{ID: "1"}, agent.ToolResult{ID: "1"},
	}
	whole := slices.Concat([]agent.Event{start}, between, []agent.Event{end})
	replies := []agent.Event{
		agent.TurnStart{Trigger: agent.ByChat}, agent.TextDelta{Text: "Hi"}, agent.MessageRestart{}, agent.MessageEnd{},
		agent.TurnEnd{Status: agent.TurnFailed},
	}
	private, group := events.Conversation{Key: mainKey}, events.Conversation{Key: groupKey, Shared: true}
	for name, c := range map[string]struct {
		viewer events.Viewer
		in     events.Conversation
		want   []agent.Event
	}{
		"an owner, a private turn":         {events.Viewer{Private: true}, private, whole},
		"an owner, a group's turn":         {events.Viewer{Private: true}, group, whole},
		"an owner who follows the group":   {events.Viewer{Private: true, Key: groupKey}, group, whole},
		"an owner who follows another":     {events.Viewer{Private: true, Key: groupKey}, private, nil},
		"the group, its own turn":          {events.Viewer{Key: groupKey}, group, replies},
		"a guest, another group's turn":    {events.Viewer{Key: mainKey}, group, nil},
		"a guest, a private turn, one key": {events.Viewer{Key: mainKey}, private, nil},
		"the zero viewer":                  {events.Viewer{}, group, nil},
	} {
		var hub events.Hub
		early := hub.Subscribe(c.viewer)
		turn := hub.Start(c.in, start)
		late := hub.Subscribe(c.viewer) // It is told of the turn that is under way.
		for _, e := range between {
			turn.Publish(e)
		}
		turn.End(end)
		for _, s := range []*events.Subscription{early, late} {
			if got, missed := waiting(s); !slices.Equal(got, c.want) || missed != 0 {
				t.Errorf("%s: got %#v, and missed %d", name, got, missed)
			}
		}
	}
}

func TestASharedViewerGetsNoTurnThatBeganOutsideItsChat(t *testing.T) {
	for _, trigger := range []agent.Trigger{agent.ByJob, agent.ByHeartbeat, agent.ByHTTP} {
		var hub events.Hub
		s := hub.Subscribe(events.Viewer{Key: groupKey})
		hub.Start(events.Conversation{Key: groupKey, Shared: true}, agent.TurnStart{Trigger: trigger}).Publish(agent.TextDelta{Text: "Hi"})
		if got, _ := waiting(s); len(got) > 0 {
			t.Errorf("%s: got %#v", trigger, got)
		}
	}
}

func TestNothingFollowsAnEndOrAClose(t *testing.T) {
	var hub events.Hub
	closed := hub.Subscribe(events.Viewer{Private: true})
	closed.Close()
	turn := hub.Start(events.Conversation{Key: mainKey}, agent.TurnStart{})
	turn.End(agent.TurnEnd{Status: agent.TurnDone})
	later := hub.Subscribe(events.Viewer{Private: true})
	turn.Publish(agent.Warning{Text: "late"})
	turn.End(agent.TurnEnd{Status: agent.TurnSuspended})
	for _, s := range []*events.Subscription{closed, later} {
		if got, _ := waiting(s); got != nil {
			t.Errorf("got %#v", got)
		}
	}
}

func TestASlowSubscriberHoldsNothingUpAndLearnsWhatItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // A publisher that waited would be reported as a deadlock.
		const pieces = 3 * events.Backlog
		var hub events.Hub
		slow, guest := hub.Subscribe(events.Viewer{Private: true}), hub.Subscribe(events.Viewer{Key: groupKey})
		countTo(&hub, pieces)

		got, missed := waiting(slow)
		if len(got) != events.Backlog || missed != pieces+2-events.Backlog || got[len(got)-1] != (agent.TurnEnd{}) {
			t.Errorf("got %d events, and missed %d", len(got), missed)
		}
		hub.Start(events.Conversation{Key: groupKey, Shared: true}, agent.TurnStart{Trigger: agent.ByChat})
		for _, s := range []*events.Subscription{slow, guest} { // The guest must not learn how much was said in private.
			if got, missed := waiting(s); len(got) != 1 || missed != 0 {
				t.Errorf("afterwards got %d events, and missed %d", len(got), missed)
			}
		}
	})
}

func TestTurnsAtOnceEachKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const turns, pieces = 8, 100
		var hub events.Hub
		s := hub.Subscribe(events.Viewer{Private: true})
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			var running sync.WaitGroup
			for range turns {
				running.Go(func() { countTo(&hub, pieces) })
			}
			running.Wait()
		}()

		counts := map[string]int{}
		batch, err := s.Next(ctx)
		for ; err == nil; batch, err = s.Next(ctx) {
			for _, e := range batch.Events {
				if piece, ok := e.Event.Event.(agent.TextDelta); ok && piece.Text != strconv.Itoa(counts[e.Turn]) {
					t.Fatalf("piece %s came as event %d", piece.Text, counts[e.Turn])
				}
				counts[e.Turn]++
			}
		}
		got := slices.Collect(maps.Values(counts))
		if !slices.Equal(got, slices.Repeat([]int{pieces + 2}, turns)) || !errors.Is(err, context.Canceled) {
			t.Errorf("the turns had %v events, and then came %v", got, err)
		}
	})
}
