package discordtest

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"time"
)

// A Message is something that a person writes.
type Message struct {
	From    string // Ann if empty
	Channel string // their DM if empty
	Text    string // with mentions as Discord writes them, such as "<@100>"
	ReplyTo string // a message's id
	Forward string // the text of a message that it forwards
	Sticker string
	Files   []File
	Type    int       // Discord's message type, if not an ordinary one
	Bot     bool      // From is another bot
	At      time.Time // when it was written; now if zero
}

// A File is an attachment.
type File struct{ Name, Type, Data string }

type object = map[string]any

type message struct {
	Message
	id      string
	buttons []Button
	edited  time.Time
}

// Say delivers a message, and returns its id. As on Discord, it reaches a bot that
// is disconnected only if that resumes its session.
func (s *Server) Say(m Message) (id string) {
	defer s.lock()()
	return s.create(m).id
}

// Repeat delivers a message once more, as a resumed session may.
func (s *Server) Repeat(id string) {
	defer s.lock()()
	s.dispatch("MESSAGE_CREATE", s.encode(s.said[id]))
}

// Edit replaces the text of a message.
func (s *Server) Edit(id, text string) {
	defer s.lock()()
	s.said[id].Text, s.said[id].edited = text, time.Now()
	s.dispatch("MESSAGE_UPDATE", s.encode(s.said[id]))
}

func (s *Server) create(m Message) *message {
	m.From = cmp.Or(m.From, Ann)
	m.Channel = cmp.Or(m.Channel, DM(m.From))
	if m.At.IsZero() {
		m.At = time.Now()
	}
	made := &message{Message: m, id: s.newID()}
	s.said[made.id] = made
	for _, f := range m.Files {
		s.files[attachmentPath(made, f)] = f.Data
	}
	intent := intentDirectMessages
	if inGuild(m.Channel) {
		intent = intentGuildMessages
	}
	if s.session != nil && s.session.intents&intent != 0 {
		s.dispatch("MESSAGE_CREATE", s.encode(made))
	}
	return made
}

func (s *Server) encode(m *message) object {
	o := object{"id": m.id, "channel_id": m.Channel, "type": m.Type, "content": m.Text, "author": user(m.From, m.Bot)}
	o["timestamp"] = m.At.UTC().Format("2006-01-02T15:04:05.000000-07:00")
	if !m.edited.IsZero() {
		o["edited_timestamp"] = m.edited
	}
	var mentions, attachments []object
	for _, id := range []string{Bot, Ann, Bob} {
		if strings.Contains(m.Text, "<@"+id+">") || strings.Contains(m.Text, "<@!"+id+">") {
			mentions = append(mentions, user(id, false))
		}
	}
	for _, f := range m.Files {
		url := s.http.URL + attachmentPath(m, f) + "?hm=signed"
		attachments = append(attachments, object{"filename": f.Name, "content_type": f.Type, "size": len(f.Data), "url": url})
	}
	o["mentions"], o["attachments"] = mentions, attachments
	if original := s.said[m.ReplyTo]; original != nil {
		o["type"], o["referenced_message"] = 19, s.encode(original)
	}
	if m.Forward != "" {
		o["message_snapshots"] = []object{{"message": object{"content": m.Forward}}}
	}
	if m.Bot { // Many bots lay their messages out in a container, a kind of component that older clients do not know.
		o["components"] = []object{{"type": 17, "components": []object{{"type": 10, "content": m.Text}}}}
	}
	if m.Sticker != "" {
		o["sticker_items"] = []object{{"name": m.Sticker}}
	}
	if inGuild(m.Channel) {
		s.addGuildFields(o, m)
	}
	return o
}

func (s *Server) addGuildFields(o object, m *message) {
	o["guild_id"], o["member"] = Guild, memberOf(m.From)
	if strings.Contains(m.Text, "<@&"+BotRole+">") {
		o["mention_roles"] = []string{BotRole}
	}
	if s.session != nil && s.session.intents&intentContent == 0 && !strings.Contains(m.Text, "<@"+Bot+">") {
		o["content"], o["attachments"] = "", nil
	}
}

func user(id string, bot bool) object {
	name := map[string]string{Bot: "Chela", Ann: "Ann", Bob: "Bob"}[id]
	return object{"id": id, "username": strings.ToLower(name), "global_name": name, "bot": bot || id == Bot}
}

func inGuild(channel string) bool {
	return channel == General || channel == Thread || channel == Locked
}

func attachmentPath(m *message, f File) string { return "/attachments/" + m.id + "/" + f.Name }

// serveAttachment stands for the CDN, which wants a signed address and must not see a token.
func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	data, ok := s.files[r.URL.Path]
	if !ok || r.FormValue("hm") != "signed" || r.Header.Get("Authorization") != "" {
		http.NotFound(w, r)
		return
	}
	_, _ = io.WriteString(w, data)
}
