package telegramtest

import (
	"net/http"
	"strconv"

	"github.com/chela-agent/chela/internal/channel/adapter"
)

// sendMessageDraft takes an empty text, for which Telegram shows a placeholder.
func (s *Server) sendMessageDraft(r *http.Request) *refusal {
	p := Post{Chat: r.FormValue("chat_id"), Topic: r.FormValue("message_thread_id")}
	switch refused := s.checkPlace(r, &p); {
	case s.rules.NoDrafts:
		return refuse(http.StatusNotFound, "")
	case refused != nil:
		return refused
	case number(p.Chat) < 0:
		return badRequest("TEXTDRAFT_PEER_INVALID")
	case number(r.FormValue("draft_id")) == 0:
		return badRequest("RANDOM_ID_INVALID")
	}
	if r.FormValue("text") != "" {
		if refused := s.readText(r, &p); refused != nil {
			return refused
		}
	}
	s.log.Previews = append(s.log.Previews, p)
	s.setUnfinished(draftKey(p), p.Text)
	return nil
}

func draftKey(p Post) string { return "draft " + p.Chat + "/" + p.Topic }

// logPost records a new message, which also ends the chat's draft.
func (s *Server) logPost(p Post) {
	s.setUnfinished(draftKey(p), "")
	if !s.logPreview(p) {
		s.log.Posts = append(s.log.Posts, p)
	}
}

// logPreview records a new or edited message if it is a preview, and reports whether it is.
func (s *Server) logPreview(p Post) bool {
	if !adapter.IsPreview(p.Text) {
		s.setUnfinished(p.ID, "")
		return false
	}
	s.log.Previews = append(s.log.Previews, p)
	s.setUnfinished(p.ID, p.Text)
	return true
}

func (s *Server) setUnfinished(id, text string) { s.log.Unfinished = s.log.Unfinished.With(id, text) }

func (s *Server) deleteMessage(r *http.Request) *refusal {
	id := int(number(r.FormValue("message_id")))
	switch {
	case !s.has(r.FormValue("chat_id"), id):
		return badRequest("message to delete not found")
	case !s.messages[id].From.IsBot || s.rules.MessagesAreOld:
		return badRequest("message can't be deleted")
	}
	delete(s.messages, id)
	s.setUnfinished(strconv.Itoa(id), "")
	return nil
}
