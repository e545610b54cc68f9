package telegramtest

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// PutEmoji has Ann put an emoji on the latest message that has a text. The bot hears of it only if it has asked to.
func (s *Server) PutEmoji(text, emoji string) {
	s.change(func() {
		for _, n := range slices.Backward(slices.Sorted(maps.Keys(s.messages))) {
			m := s.messages[n]
			if strings.Contains(m.Text, text) && strings.Contains(s.allowed, `"message_reaction"`) {
				s.enqueue(update{Reaction: encode(map[string]any{
					"chat": m.Chat, "message_id": n, "user": person(Ann), "date": time.Now().Unix(),
					"old_reaction": []any{}, "new_reaction": []any{map[string]string{"type": "emoji", "emoji": emoji}},
				})})
				return
			}
		}
	})
}
