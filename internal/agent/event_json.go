package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// Kind implements [Event].
func (TurnStart) Kind() string { return "turn_start" }

// Kind implements [Event].
func (TurnEnd) Kind() string { return "turn_end" }

// Kind implements [Event].
func (TextDelta) Kind() string { return "text_delta" }

// Kind implements [Event].
func (ThinkingDelta) Kind() string { return "thinking_delta" }

// Kind implements [Event].
func (MessageRestart) Kind() string { return "message_restart" }

// Kind implements [Event].
func (MessageEnd) Kind() string { return "message_end" }

// Kind implements [Event].
func (Attachment) Kind() string { return "attachment" }

// Kind implements [Event].
func (ToolCall) Kind() string { return "tool_call" }

// Kind implements [Event].
func (ToolResult) Kind() string { return "tool_result" }

// Kind implements [Event].
func (Progress) Kind() string { return "progress" }

// Kind implements [Event].
func (Warning) Kind() string { return "warning" }

// ErrUnknownEvent says that the JSON of an event names no kind that this version has.
var ErrUnknownEvent = errors.New("unknown kind of event")

// A TaggedEvent gives an event its JSON form, in which a member "kind" precedes the event's own fields:
//
//	{"kind":"text_delta","text":"Hello"}
type TaggedEvent struct{ Event }

// MarshalJSON implements [json.Marshaler].
func (t TaggedEvent) MarshalJSON() ([]byte, error) {
	object, err := json.Marshal(t.Event)
	if err != nil {
		return nil, err
	}
	if string(object) == "{}" {
		return fmt.Appendf(nil, `{"kind":%q}`, t.Kind()), nil
	}
	return fmt.Appendf(nil, `{"kind":%q,%s`, t.Kind(), object[1:]), nil
}

// UnmarshalJSON implements [json.Unmarshaler]. It fails with [ErrUnknownEvent] unless the kind is known.
func (t *TaggedEvent) UnmarshalJSON(data []byte) error {
	var tag struct {
		Kind string `json:"kind"`
	}
	if err := json.Unmarshal(data, &tag); err != nil {
		return fmt.Errorf("%w: %w", ErrUnknownEvent, err)
	}
	for _, zero := range []Event{
		TextDelta{}, ThinkingDelta{}, MessageRestart{}, MessageEnd{}, Attachment{},
		ToolCall{}, ToolResult{}, Progress{}, Warning{}, TurnStart{}, TurnEnd{},
	} {
		if zero.Kind() == tag.Kind {
			event := reflect.New(reflect.TypeOf(zero))
			err := json.Unmarshal(data, event.Interface())
			t.Event = event.Elem().Interface().(Event)
			return err
		}
	}
	return fmt.Errorf("%w %.40q", ErrUnknownEvent, tag.Kind)
}
