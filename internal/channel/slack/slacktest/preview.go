package slacktest

import (
	"net/http"
	"slices"

	"github.com/chela-agent/chela/internal/channel/adapter"
)

// logMessage records a new message, or an edit of a preview. A preview that is finished counts as a post from then on.
func (s *Server) logMessage(ts string, p Post) {
	if !adapter.IsPreview(p.Text) {
		s.log.Posts = append(s.log.Posts, p)
		s.log.Unfinished = s.log.Unfinished.With(ts, "")
		return
	}
	s.log.Previews = append(s.log.Previews, p)
	s.log.Unfinished = s.log.Unfinished.With(ts, p.Text)
}

func (s *Server) deleteMessage(r *http.Request) object {
	m := s.find(r.FormValue("channel"), r.FormValue("ts"))
	switch {
	case m == nil:
		return refuse("message_not_found")
	case m.From != Bot:
		return refuse("cant_delete_message")
	}
	m.Message = Message{} // It is in no conversation now, and keeps its place so that its ts is not used again.
	s.log.Unfinished = s.log.Unfinished.With(m.ts, "")
	return object{"ts": m.ts}
}

// history lists the messages of a conversation that are in no thread, the newest first.
func (s *Server) history(r *http.Request) object {
	var messages []object
	for _, m := range slices.Backward(s.said) {
		if m.Channel == r.FormValue("channel") && m.Thread == "" {
			messages = append(messages, m.event)
		}
	}
	return object{"messages": messages}
}
