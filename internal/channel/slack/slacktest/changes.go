package slacktest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Edit replaces the text of a message.
func (s *Server) Edit(id, text string) {
	defer s.lock()()
	m := s.said[slices.IndexFunc(s.said, func(m *message) bool { return m.ts == id })]
	before, now := m.event, fmt.Sprintf("%d.%06d", time.Now().Unix(), s.newID())
	m.Text, m.event = text, maps.Clone(before)
	m.event["text"], m.event["edited"] = text, object{"user": m.From, "ts": now}
	after := maps.Clone(m.event)
	delete(after, "channel")
	delete(after, "channel_type")
	s.dispatch(object{
		"type": "message", "subtype": "message_changed", "channel": m.Channel, "channel_type": kindOf(m.Channel), "ts": now,
		"message": after, "previous_message": before,
	})
}

// PutEmoji has Ann put the emoji with a name on the latest message that has a text.
func (s *Server) PutEmoji(text, name string) {
	defer s.lock()()
	for _, m := range slices.Backward(s.said) {
		if strings.Contains(m.Text, text) {
			item := object{"type": "message", "channel": m.Channel, "ts": m.ts}
			s.dispatch(object{"type": "reaction_added", "user": Ann, "reaction": name, "item_user": m.From, "item": item})
			return
		}
	}
}

// Warn says that the connection is about to end, and goes on using it until there is a newer one.
func (s *Server) Warn() {
	defer s.lock()()
	_ = s.conn.WriteJSON(object{"type": "disconnect", "reason": "warning"})
}
