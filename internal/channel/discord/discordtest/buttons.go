package discordtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	maxRows, maxPerRow    = 5, 5
	maxLabel, maxCustomID = 80, 100
	// responseTime is how long an interaction waits for its response.
	responseTime  = 3 * time.Second
	ephemeralFlag = 1 << 6
)

// A Button is one under a message.
type Button struct{ Label, CustomID string }

// A component is an action row, or a button in one.
type component struct {
	Type       int         `json:"type"`
	Style      int         `json:"style"`
	Label      string      `json:"label"`
	CustomID   string      `json:"custom_id"`
	Components []component `json:"components"`
}

// An interaction is a press that has no response yet.
type interaction struct {
	token string
	at    time.Time
}

// LastButtons returns the id of the latest message that was sent with buttons, and those that it now has.
func (s *Server) LastButtons() (id string, buttons []Button) {
	defer s.lock()()
	if s.withButtons == nil {
		return "", nil
	}
	return s.withButtons.id, s.withButtons.buttons
}

// Press delivers a press of the button with a custom id under a message, by Ann if from is empty.
func (s *Server) Press(from, id, customID string) {
	defer s.lock()()
	m := s.said[id]
	data := object{"custom_id": customID, "component_type": 2}
	s.interact(from, object{"type": 3, "channel_id": m.Channel, "message": s.encode(m), "data": data}, m.Channel)
}

func readButtons(rows []component) (buttons []Button, valid bool) {
	for _, row := range rows {
		if row.Type != 1 || len(row.Components) == 0 || len(row.Components) > maxPerRow {
			return nil, false
		}
		for _, c := range row.Components {
			repeated := slices.ContainsFunc(buttons, func(b Button) bool { return b.CustomID == c.CustomID })
			if c.Type != 2 || c.Style < 1 || c.Style > 4 || repeated || !within(c.Label, maxLabel) || !within(c.CustomID, maxCustomID) {
				return nil, false
			}
			buttons = append(buttons, Button{c.Label, c.CustomID})
		}
	}
	return buttons, len(rows) <= maxRows
}

func within(text string, limit int) bool { return text != "" && utf8.RuneCountInString(text) <= limit }

// edit keeps a message's buttons, unless the request has a list of components.
func (s *Server) edit(_ http.Header, r *http.Request) any {
	d, err := readDraft(r)
	buttons, valid := readButtons(d.Components)
	m := s.said[r.PathValue("message")]
	switch {
	case m == nil || m.Channel != r.PathValue("channel"):
		return refusal(http.StatusNotFound, 10008, "Unknown Message")
	case m.From != Bot:
		return refusal(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
	case err != nil || !valid || !within(d.Content, maxContent):
		return refusal(http.StatusBadRequest, 50035, "Invalid Form Body")
	case d.Components != nil:
		m.buttons = buttons
	}
	m.Text = d.Content
	if p := d.asPost(m.Channel); !s.logPreview(m.id, p) {
		s.log.Edits = append(s.log.Edits, p)
	}
	return object{"id": m.id}
}

// respondToPress takes one response to each interaction, if it comes in time.
func (s *Server) respondToPress(_ http.Header, r *http.Request) any {
	var response struct {
		Type int   `json:"type"`
		Data draft `json:"data"`
	}
	err := json.NewDecoder(r.Body).Decode(&response)
	pending := s.interactions[r.PathValue("id")]
	switch {
	case pending.token != r.PathValue("token") || time.Since(pending.at) > responseTime:
		return refusal(http.StatusNotFound, 10062, "Unknown interaction")
	case err != nil || response.Type != 4 && response.Type != 6:
		return refusal(http.StatusBadRequest, 50035, "Invalid Form Body")
	case response.Type == 4 && response.Data.Content == "":
		return refusal(http.StatusBadRequest, 50006, "Cannot send an empty message")
	}
	delete(s.interactions, r.PathValue("id"))
	if response.Type == 4 && response.Data.Flags&ephemeralFlag == 0 {
		s.log.Posts = append(s.log.Posts, response.Data.asPost(""))
		return nil
	}
	s.log.PressReplies = append(s.log.PressReplies, response.Data.Content)
	return nil
}
