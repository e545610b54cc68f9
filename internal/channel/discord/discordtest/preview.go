package discordtest

import (
	"net/http"

	"github.com/chela-agent/chela/internal/channel/adapter"
)

// logPreview records a new or edited message if it is a preview, and reports whether it is.
func (s *Server) logPreview(id string, p Post) bool {
	if !adapter.IsPreview(p.Text) {
		return false
	}
	s.log.Previews = append(s.log.Previews, p)
	s.log.Unfinished = s.log.Unfinished.With(id, p.Text)
	return true
}

func (s *Server) deleteMessage(_ http.Header, r *http.Request) any {
	m := s.said[r.PathValue("message")]
	switch {
	case m == nil || m.Channel != r.PathValue("channel"):
		return refusal(http.StatusNotFound, 10008, "Unknown Message")
	case m.From != Bot:
		return refusal(http.StatusForbidden, 50013, "Missing Permissions")
	}
	delete(s.said, m.id)
	s.log.Unfinished = s.log.Unfinished.With(m.id, "")
	return nil
}
