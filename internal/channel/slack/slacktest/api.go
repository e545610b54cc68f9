package slacktest

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// maxText is the length that Slack advises. It may cut up a longer message; this server refuses it.
const maxText = 4000

// RateLimit makes the next request to the API fail with 429.
func (s *Server) RateLimit(retryAfter time.Duration) {
	defer s.lock()()
	s.faults = append(s.faults, func(w http.ResponseWriter, _ *http.Request) { tooMany(w, retryAfter) })
}

// Fail makes the next request to the API fail with an HTTP status.
func (s *Server) Fail(status int) {
	defer s.lock()()
	s.faults = append(s.faults, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

func tooMany(w http.ResponseWriter, retryAfter time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(retryAfter.Seconds()))))
	w.WriteHeader(http.StatusTooManyRequests)
}

type method struct {
	scope string
	serve func(*http.Request) object
}

func (s *Server) methods() map[string]method {
	return map[string]method{
		"auth.test":                    {"", func(*http.Request) object { return object{"user_id": Bot, "user": "chela", "team_id": Team} }},
		"apps.connections.open":        {"connections:write", s.openConnection},
		"users.info":                   {"users:read", userInfo},
		"conversations.info":           {"channels:read", conversationInfo},
		"conversations.open":           {"im:write", openConversation},
		"conversations.replies":        {"channels:history", s.replies},
		"chat.postMessage":             {"chat:write", s.postMessage},
		"chat.update":                  {"chat:write", s.updateMessage},
		"chat.delete":                  {"chat:write", s.deleteMessage},
		"conversations.history":        {"channels:history", s.history},
		"agents.sessions.setStatus":    {"chat:write", s.setSessionStatus},
		"chat.postEphemeral":           {"chat:write", s.postEphemeral},
		"assistant.threads.setStatus":  {"chat:write", s.setStatus},
		"reactions.add":                {"reactions:write", s.addReaction},
		"files.getUploadURLExternal":   {"files:write", s.beginUpload},
		"files.completeUploadExternal": {"files:write", s.completeUpload},
	}
}

// serveMethod refuses with status 200, as Slack does.
func (s *Server) serveMethod(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	if len(s.faults) > 0 {
		s.faults[0](w, r)
		s.faults = s.faults[1:]
		return
	}
	name, token := r.PathValue("method"), s.rules.BotToken
	if name == "apps.connections.open" {
		token = s.rules.AppToken
	}
	var answer object
	switch m, known := s.methods()[name]; {
	case !known:
		answer = refuse("unknown_method")
	case tokenOf(r) != token:
		answer = refuse("invalid_auth")
	case m.scope != "" && m.scope == s.rules.MissingScope:
		answer = object{"error": "missing_scope", "needed": m.scope}
	case name == "chat.postMessage" && s.isTooFast(w, r.FormValue("channel")):
		return
	default:
		answer = m.serve(r)
	}
	answer["ok"] = answer["error"] == nil
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func tokenOf(r *http.Request) string {
	return cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostFormValue("token"))
}

func refuse(code string) object { return object{"error": code} }

func (s *Server) isTooFast(w http.ResponseWriter, channel string) bool {
	recent := slices.DeleteFunc(s.sentAt[channel], func(t time.Time) bool { return time.Since(t) >= s.rules.Window })
	if s.sentAt[channel] = recent; len(recent) >= s.rules.Burst {
		tooMany(w, s.rules.Window-time.Since(recent[0]))
		return true
	}
	s.sentAt[channel] = append(recent, time.Now())
	return false
}

func userInfo(r *http.Request) object {
	user := map[string]object{
		Ann: {"name": "ann", "real_name": "Ann Lee", "profile": object{"display_name": "Annie"}},
		Bob: {"name": "bob", "real_name": "Bob"},
		Bot: {"name": "chela", "real_name": "Chela", "is_bot": true},
	}[r.FormValue("user")]
	if user == nil {
		return refuse("user_not_found")
	}
	return object{"user": user}
}

func conversationInfo(r *http.Request) object {
	id := r.FormValue("channel")
	if kindOf(id) == "" {
		return refuse("channel_not_found")
	}
	name := map[string]string{General: "general", Locked: "locked", Trio: "mpdm-ann--bob--chela-1"}[id]
	return object{"channel": object{"id": id, "name": name, "is_" + kindOf(id): true}}
}

func openConversation(r *http.Request) object {
	if person := r.FormValue("users"); person == Ann || person == Bob {
		return object{"channel": object{"id": DM(person)}}
	}
	return refuse("user_not_found")
}

func (s *Server) replies(r *http.Request) object {
	parent := s.find(r.FormValue("channel"), r.FormValue("ts"))
	if parent == nil {
		return refuse("thread_not_found")
	}
	messages := []object{parent.event}
	for _, m := range s.said {
		if m.Thread == parent.ts && m.ts < cmp.Or(r.FormValue("latest"), "9") {
			messages = append(messages, m.event)
		}
	}
	limit, _ := strconv.Atoi(cmp.Or(r.FormValue("limit"), "1000"))
	return object{"messages": messages[:min(limit, len(messages))], "has_more": len(messages) > limit}
}

func (s *Server) postMessage(r *http.Request) object {
	text := r.FormValue("text")
	buttons, valid := readButtons(r)
	switch {
	case !valid:
		return refuse("invalid_blocks")
	case strings.TrimSpace(text) == "":
		return refuse("no_text")
	case utf8.RuneCountInString(text) > maxText:
		return refuse("msg_too_long")
	}
	answer := s.post(Post{
		Channel: r.FormValue("channel"), Thread: r.FormValue("thread_ts"), Text: text,
		Pings:   strings.Contains(text, "<@") || strings.Contains(text, "<!") || r.FormValue("link_names") != "",
		Unfurls: strings.Contains(text, "://") && (r.FormValue("unfurl_links") != "false" || r.FormValue("unfurl_media") != "false"),
	})
	if len(buttons) > 0 && answer["error"] == nil {
		s.withButtons = s.said[len(s.said)-1]
		s.withButtons.buttons = buttons
	}
	return answer
}

// post also tells the bot of its own message, as Slack does.
func (s *Server) post(p Post) object {
	switch {
	case kindOf(p.Channel) == "":
		return refuse("channel_not_found")
	case p.Channel == Locked:
		return refuse("not_in_channel")
	case p.Thread != "" && s.find(p.Channel, p.Thread) == nil:
		return refuse("thread_not_found")
	}
	m := s.create(Message{From: Bot, Channel: p.Channel, Thread: p.Thread, Text: p.Text})
	s.logMessage(m.ts, p)
	return object{"channel": p.Channel, "ts": m.ts}
}

func (s *Server) setSessionStatus(r *http.Request) object {
	switch {
	case !s.rules.Agent:
		return refuse("not_agent_app")
	case !slices.Contains([]string{"active", "processing", "suspended", "closed"}, r.FormValue("status")):
		return refuse("invalid_arguments")
	}
	return s.setStatus(r)
}

func (s *Server) setStatus(r *http.Request) object {
	channel, thread := r.FormValue("channel_id"), r.FormValue("thread_ts")
	if s.find(channel, thread) == nil {
		return refuse("invalid_thread_ts")
	}
	s.log.Statuses = append(s.log.Statuses, channel+"/"+thread+"/"+r.FormValue("status"))
	return object{}
}

func (s *Server) addReaction(r *http.Request) object {
	channel, ts, name := r.FormValue("channel"), r.FormValue("timestamp"), r.FormValue("name")
	reaction := channel + "/" + ts + "/" + name
	switch {
	case s.find(channel, ts) == nil:
		return refuse("message_not_found")
	case !slices.Contains([]string{"+1", "eyes", "heart", "tada"}, name):
		return refuse("invalid_name")
	case slices.Contains(s.log.Reactions, reaction):
		return refuse("already_reacted")
	}
	s.log.Reactions = append(s.log.Reactions, reaction)
	return object{}
}
