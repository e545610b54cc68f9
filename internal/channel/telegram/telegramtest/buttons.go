package telegramtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

const (
	maxCallbackData = 64 // bytes
	maxToast        = 200
)

// A Button is one of an inline keyboard.
type Button struct{ Label, Data string }

// Keyboard returns the buttons that a message now has.
func (s *Server) Keyboard(id string) []Button {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keyboards[id]
}

// Press delivers a press of a button with some data under a message, by Ann if from is empty.
// As on Telegram, the message need not have that button any more.
func (s *Server) Press(from, id, data string) {
	s.change(func() {
		query := "query" + strconv.FormatInt(s.lastID, 10)
		s.queries[query] = true
		s.enqueue(update{Press: encode(struct {
			ID      string          `json:"id"`
			From    *models.User    `json:"from"`
			Message *models.Message `json:"message"`
			Data    string          `json:"data"`
		}{query, person(cmp.Or(from, Ann)), s.messages[int(number(id))], data})})
	})
}

func readKeyboard(r *http.Request) (buttons []Button, refused *refusal) {
	var keyboard models.InlineKeyboardMarkup
	if value := r.FormValue("reply_markup"); value != "" && json.Unmarshal([]byte(value), &keyboard) != nil {
		return nil, badRequest("can't parse reply keyboard markup JSON object")
	}
	for _, key := range slices.Concat(keyboard.InlineKeyboard...) {
		switch {
		case key.Text == "" || key.CallbackData == "":
			return nil, badRequest("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
		case len(key.CallbackData) > maxCallbackData:
			return nil, badRequest("BUTTON_DATA_INVALID")
		}
		buttons = append(buttons, Button{key.Text, key.CallbackData})
	}
	return buttons, nil
}

// editMessageText removes the keyboard, unless the request has one.
func (s *Server) editMessageText(r *http.Request) (*models.Message, *refusal) {
	p := Post{Chat: r.FormValue("chat_id"), ID: r.FormValue("message_id")}
	buttons, refused := readKeyboard(r)
	if refused == nil {
		refused = s.readText(r, &p)
	}
	m := s.messages[int(number(p.ID))]
	switch {
	case refused != nil:
		return nil, refused
	case !s.has(p.Chat, int(number(p.ID))):
		return nil, badRequest("message to edit not found")
	case !m.From.IsBot:
		return nil, badRequest("message can't be edited")
	case m.Text == p.Text && slices.Equal(buttons, s.keyboards[p.ID]):
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same")
	}
	m.Text, s.keyboards[p.ID] = p.Text, buttons
	if !s.logPreview(p) {
		s.log.Edits = append(s.log.Edits, p)
	}
	return m, nil
}

func (s *Server) answerCallbackQuery(r *http.Request) *refusal {
	query, text := r.FormValue("callback_query_id"), r.FormValue("text")
	switch {
	case !s.queries[query]:
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	case utf8.RuneCountInString(text) > maxToast:
		return badRequest("MESSAGE_TOO_LONG")
	}
	delete(s.queries, query)
	s.log.PressReplies = append(s.log.PressReplies, text)
	return nil
}
