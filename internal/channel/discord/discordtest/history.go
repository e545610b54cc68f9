package discordtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// newestFirst returns all messages. Their ids have the same length.
func (s *Server) newestFirst() (all []*message) {
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(s.said))) {
		all = append(all, s.said[id])
	}
	return all
}

// listMessages gives a channel's messages, the newest first. Unlike events, they name no guild and no member.
func (s *Server) listMessages(_ http.Header, r *http.Request) any {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "50"))
	if err != nil || limit < 1 || limit > 100 {
		return refusal(http.StatusBadRequest, 50035, "Invalid Form Body")
	}
	list := []object{}
	for _, m := range s.newestFirst() {
		wanted := m.id < cmp.Or(r.FormValue("before"), "a") && m.id <= cmp.Or(r.FormValue("around"), "a")
		if wanted && m.Channel == r.PathValue("channel") && s.rules.MayReadHistory && len(list) < limit {
			o := s.encode(m)
			delete(o, "guild_id")
			delete(o, "member")
			list = append(list, o)
		}
	}
	return list
}

func getMember(_ http.Header, r *http.Request) any {
	if r.PathValue("guild") != Guild || !isPerson(r.PathValue("user")) {
		return refusal(http.StatusNotFound, 10007, "Unknown Member")
	}
	return memberOf(r.PathValue("user"))
}

func memberOf(id string) object {
	if id == Ann {
		return object{"nick": "Annie", "roles": []string{Staff}}
	}
	return object{}
}

// roomStates returns channels as GUILD_CREATE lists them.
func (s *Server) roomStates(ids ...string) (rooms []object) {
	all := s.newestFirst()
	for _, id := range ids {
		room := object{"id": id, "last_message_id": nil}
		if i := slices.IndexFunc(all, func(m *message) bool { return m.Channel == id }); i >= 0 {
			room["last_message_id"] = all[i].id
		}
		rooms = append(rooms, room)
	}
	return rooms
}

// PutEmoji has Ann put an emoji on the latest message that has a text.
func (s *Server) PutEmoji(text, emoji string) {
	defer s.lock()()
	all := s.newestFirst()
	m := all[slices.IndexFunc(all, func(m *message) bool { return strings.Contains(m.Text, text) })]
	event := object{"user_id": Ann, "channel_id": m.Channel, "message_id": m.id, "emoji": object{"id": nil, "name": emoji}}
	intent := intentDirectReactions
	if inGuild(m.Channel) {
		member := memberOf(Ann)
		member["user"] = user(Ann, false)
		event["guild_id"], event["member"], event["message_author_id"], intent = Guild, member, m.From, intentGuildReactions
	}
	if s.session != nil && s.session.intents&intent != 0 {
		s.dispatch("MESSAGE_REACTION_ADD", event)
	}
}

// Unfurl reports a message as updated without an edit, as Discord does when it has added a link's preview.
func (s *Server) Unfurl(id string) {
	defer s.lock()()
	s.dispatch("MESSAGE_UPDATE", s.encode(s.said[id]))
}
