package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	maxBlocks, maxElements          = 50, 25
	maxSection                      = 3000
	maxLabel, maxActionID, maxValue = 75, 255, 2000
)

// A Button is one of an actions block.
type Button struct{ Label, ActionID, Value string }

// A block is a section, an actions block, or a button in one.
type block struct {
	Type     string `json:"type"`
	Text     struct{ Type, Text string }
	ActionID string  `json:"action_id"`
	Value    string  `json:"value"`
	Elements []block `json:"elements"`
}

// LastButtons returns the id of the latest message that was sent with buttons, and those that it now has.
func (s *Server) LastButtons() (id string, buttons []Button) {
	defer s.lock()()
	if s.withButtons == nil {
		return "", nil
	}
	return s.withButtons.ts, s.withButtons.buttons
}

// Press delivers a press of a button under a message, by Ann if from is empty.
func (s *Server) Press(from, id string, button Button) {
	defer s.lock()()
	m := s.said[slices.IndexFunc(s.said, func(m *message) bool { return m.ts == id })]
	action := object{
		"type": "button", "action_id": button.ActionID, "value": button.Value, "action_ts": fmt.Sprintf("%d.%06d", time.Now().Unix(), s.newID()),
	}
	s.enqueue("interactive", object{
		"type": "block_actions", "user": object{"id": cmp.Or(from, Ann)}, "team": object{"id": Team}, "channel": object{"id": m.Channel},
		"container": object{"type": "message", "message_ts": m.ts, "channel_id": m.Channel}, "message": m.event, "actions": []object{action},
	})
}

func readButtons(r *http.Request) (buttons []Button, valid bool) {
	var blocks []block
	if json.Unmarshal([]byte(cmp.Or(r.FormValue("blocks"), "[]")), &blocks) != nil || len(blocks) > maxBlocks {
		return nil, false
	}
	for _, b := range blocks {
		isSection := b.Type == "section" && within(b.Text.Text, maxSection)
		isActions := b.Type == "actions" && len(b.Elements) > 0 && len(b.Elements) <= maxElements
		if !isSection && !isActions {
			return nil, false
		}
		for _, e := range b.Elements {
			if !e.isButton() || slices.ContainsFunc(buttons, func(other Button) bool { return other.ActionID == e.ActionID }) {
				return nil, false
			}
			buttons = append(buttons, Button{e.Text.Text, e.ActionID, e.Value})
		}
	}
	return buttons, true
}

func (b block) isButton() bool {
	return b.Type == "button" && b.Text.Type == "plain_text" &&
		within(b.Text.Text, maxLabel) && within(b.ActionID, maxActionID) && within(b.Value, maxValue)
}

func within(text string, limit int) bool { return text != "" && utf8.RuneCountInString(text) <= limit }

// updateMessage needs a DM's id, and not its person's.
func (s *Server) updateMessage(r *http.Request) object {
	m, text := s.find(r.FormValue("channel"), r.FormValue("ts")), r.FormValue("text")
	buttons, valid := readButtons(r)
	switch {
	case m == nil:
		return refuse("message_not_found")
	case m.From != Bot:
		return refuse("cant_update_message")
	case !valid:
		return refuse("invalid_blocks")
	case utf8.RuneCountInString(text) > maxText:
		return refuse("msg_too_long")
	}
	m.buttons, m.event["text"] = buttons, text
	if p := (Post{Channel: m.Channel, Thread: m.Thread, Text: text}); s.log.Unfinished[m.ts] != "" {
		s.logMessage(m.ts, p)
	} else {
		s.log.Edits = append(s.log.Edits, p)
	}
	return object{"channel": m.Channel, "ts": m.ts}
}

func (s *Server) postEphemeral(r *http.Request) object {
	switch user := r.FormValue("user"); {
	case kindOf(r.FormValue("channel")) == "":
		return refuse("channel_not_found")
	case user != Ann && user != Bob:
		return refuse("user_not_in_channel")
	case r.FormValue("text") == "":
		return refuse("no_text")
	}
	s.log.PressReplies = append(s.log.PressReplies, r.FormValue("text"))
	return object{}
}
