package telegramtest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

const maxBatch = 100

type update struct {
	ID       int64           `json:"update_id"`
	Message  json.RawMessage `json:"message,omitempty"`
	Edited   json.RawMessage `json:"edited_message,omitempty"`
	Reaction json.RawMessage `json:"message_reaction,omitempty"`
	Press    json.RawMessage `json:"callback_query,omitempty"`
}

// SayJSON delivers a message object as it is written, for what [Message] cannot express.
func (s *Server) SayJSON(message string) {
	s.change(func() { s.enqueue(update{Message: json.RawMessage(message)}) })
}

// Edit replaces the text of a message.
func (s *Server) Edit(id, text string) {
	s.change(func() {
		m := s.messages[int(number(id))]
		m.Text, m.Entities, m.EditDate = text, findEntities(text), int(time.Now().Unix())
		s.enqueue(update{Edited: encode(m)})
	})
}

// PassWeek lets a quiet week go by: a waiting poll ends empty, and the ids of
// updates start again from a low number.
func (s *Server) PassWeek() {
	s.change(func() {
		s.lastID = 0
		s.endPoll()
	})
}

func (s *Server) enqueue(u update) {
	if u.Press != nil && s.allowed != "" && !strings.Contains(s.allowed, `"callback_query"`) {
		return
	}
	if u.Edited != nil && s.allowed != "" && !strings.Contains(s.allowed, `"edited_message"`) {
		return
	}
	s.lastID++
	u.ID = s.lastID
	s.updates = append(s.updates, u)
}

// getUpdates lets go of the lock while it waits.
func (s *Server) getUpdates(r *http.Request) ([]update, *refusal) {
	if s.rules.Webhook {
		return nil, refuse(http.StatusConflict,
			"can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	s.allowed = cmp.Or(r.FormValue("allowed_updates"), s.allowed)
	offset := number(r.FormValue("offset"))
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(number(r.FormValue("timeout")))*time.Second)
	defer cancel()
	s.endPoll = cancel
	s.log.Polls++
	s.log.Waiting++
	defer func() { s.log.Waiting-- }()
	s.announce()
	for mine := s.log.Polls; mine == s.log.Polls; {
		if refused := s.authorize(r); refused != nil {
			return nil, refused
		}
		s.updates = slices.DeleteFunc(s.updates, func(u update) bool { return u.ID < offset })
		if len(s.updates) > 0 || ctx.Err() != nil {
			return append([]update{}, s.updates[:min(len(s.updates), maxBatch)]...), nil
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return nil, refuse(http.StatusConflict, "terminated by other getUpdates request; make sure that only one bot instance is running")
}

func encode(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Repeat delivers a message once more, as when its confirmation was lost.
func (s *Server) Repeat(id string) {
	s.change(func() { s.enqueue(update{Message: encode(s.messages[int(number(id))])}) })
}
