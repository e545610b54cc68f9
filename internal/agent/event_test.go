package agent_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
)

var eventForms = map[string]agent.Event{
	`{"kind":"turn_start","trigger":"chat","sessionId":"s","text":"Hi"}`: agent.TurnStart{Trigger: agent.ByChat, SessionID: "s", Text: "Hi"},
	`{"kind":"turn_end","status":"failed","error":"no key"}`:             agent.TurnEnd{Status: agent.TurnFailed, Error: "no key"},

	`{"kind":"tool_call","id":"1","name":"read","arguments":"{"}`:           agent.ToolCall{ID: "1", Name: "read", Arguments: "{"},
	`{"kind":"tool_result","id":"1","name":"read","text":"","failed":true}`: agent.ToolResult{ID: "1", Name: "read", Failed: true},

	`{"kind":"text_delta","text":"a\n"}`:   agent.TextDelta{Text: "a\n"},
	`{"kind":"thinking_delta","text":"b"}`: agent.ThinkingDelta{Text: "b"},
	`{"kind":"message_restart"}`:           agent.MessageRestart{},
	`{"kind":"message_end"}`:               agent.MessageEnd{},
	`{"kind":"attachment","path":"/a"}`:    agent.Attachment{Path: "/a"},
	`{"kind":"progress","text":"c"}`:       agent.Progress{Text: "c"},
	`{"kind":"warning","text":"d"}`:        agent.Warning{Text: "d"},
}

func TestEachEventHasAJSONFormThatNamesItsKind(t *testing.T) {
	for form, event := range eventForms {
		written, err := json.Marshal(agent.TaggedEvent{Event: event})
		if err != nil || string(written) != form {
			t.Errorf("%#v is written as %s (%v), want %s", event, written, err, form)
		}
		var read agent.TaggedEvent
		err = json.Unmarshal([]byte(form), &read)
		if err != nil || read.Event != event {
			t.Errorf("%s is read as %#v (%v)", form, read.Event, err)
		}
	}
}

func TestAnEventOfAnotherVersionIsNamedAsSuch(t *testing.T) {
	for _, form := range []string{`{"kind":"later"}`, `{"Kind":7,"Text":""}`, `{}`} {
		err := json.Unmarshal([]byte(form), new(agent.TaggedEvent))
		if !errors.Is(err, agent.ErrUnknownEvent) {
			t.Errorf("%s gave %v", form, err)
		}
	}
}

func FuzzTaggedEvent(f *testing.F) {
	for form := range eventForms {
		f.Add(form)
	}
	f.Fuzz(func(t *testing.T, form string) {
		var first, second agent.TaggedEvent
		if json.Unmarshal([]byte(form), &first) != nil {
			return
		}
		written, writeErr := json.Marshal(first)
		readErr := json.Unmarshal(written, &second)
		if writeErr != nil || readErr != nil || first != second {
			t.Errorf("%#v came back as %#v (%v, %v)", first, second, writeErr, readErr)
		}
	})
}

func TestAToolCallIsFollowedByItsResult(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("list.txt", "milk")
	history := r.send("Read both.", calls("read", `{"path":"list.txt"}`), calls("read", `{"path":"none.txt"}`)).Messages
	history = history[len(history)-4:]
	want := []agent.Event{
		agent.MessageEnd{},
		agent.ToolCall{ID: history[0].Calls[0].ID, Name: "read", Arguments: `{"path":"list.txt"}`},
		agent.ToolResult{ID: history[0].Calls[0].ID, Name: "read", Text: history[1].Text},
		agent.MessageEnd{},
		agent.ToolCall{ID: history[2].Calls[0].ID, Name: "read", Arguments: `{"path":"none.txt"}`},
		agent.ToolResult{ID: history[2].Calls[0].ID, Name: "read", Text: history[3].Text, Failed: true},
		agent.TextDelta{Text: "OK."},
		agent.MessageEnd{},
	}
	if !slices.Equal(r.events, want) {
		t.Errorf("the events are\n%#v\nwant\n%#v", r.events, want)
	}
}
