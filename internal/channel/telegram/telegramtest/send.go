package telegramtest

import (
	"encoding/json"
	"image"
	_ "image/jpeg" // the formats of photos
	_ "image/png"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

const (
	maxText   = 4096
	maxPhoto  = 10 << 20
	maxUpload = 50 << 20
	// reactions are some of the emoji that Telegram allows.
	reactions = "👍 👎 ❤ 🔥 🎉 🤔 👀 🙏 👌 ✍ ⚡"
)

// A Post is a message that the bot sent.
type Post struct {
	ID, Chat, Topic, ReplyTo string
	Text                     string // as people see it
	HTML                     string // as it was sent, unless that was as plain text
	FileName, FileData       string
	Photo                    bool
	Pings                    bool // it would notify someone whom it mentions
	Previews                 bool // Telegram would fetch its links
	Silent                   bool // it notifies nobody
}

// post sends a message whose content read takes from the request.
func (s *Server) post(r *http.Request, read func(*http.Request, *Post) *refusal) (*models.Message, *refusal) {
	p := Post{Chat: r.FormValue("chat_id"), Topic: r.FormValue("message_thread_id")}
	p.Silent = r.FormValue("disable_notification") == "true"
	buttons, refused := readKeyboard(r)
	if refused != nil {
		return nil, refused
	}
	for _, step := range []func(*http.Request, *Post) *refusal{s.checkPlace, s.readReply, read, s.checkRate} {
		if refused := step(r, &p); refused != nil {
			return nil, refused
		}
	}
	m := s.newMessage(Bot, p.Chat)
	m.Text, p.ID = p.Text, strconv.Itoa(m.ID)
	m.IsTopicMessage, m.MessageThreadID = p.Topic != "", int(number(p.Topic))
	s.keyboards[p.ID] = buttons
	s.logPost(p)
	return m, nil
}

func (s *Server) checkChat(id string) *refusal {
	switch {
	case s.chats[id] == nil:
		return badRequest("chat not found")
	case id == Recluse:
		return refuse(http.StatusForbidden, "bot was blocked by the user")
	case id == Group && s.chats[Supergroup] != nil:
		refused := badRequest("group chat was upgraded to a supergroup chat")
		refused.Parameters.MigratedTo = number(Supergroup)
		return refused
	}
	return nil
}

func (s *Server) checkPlace(_ *http.Request, p *Post) *refusal {
	if p.Topic != "" && (p.Chat != Forum || p.Topic != Topic) {
		return badRequest("message thread not found")
	}
	return s.checkChat(p.Chat)
}

func (s *Server) checkRate(_ *http.Request, p *Post) *refusal {
	recent := slices.DeleteFunc(s.sentAt[p.Chat], func(t time.Time) bool { return time.Since(t) >= s.rules.Window })
	if s.sentAt[p.Chat] = recent; len(recent) >= s.rules.Burst {
		return s.tooMany(s.rules.Window - time.Since(recent[0]))
	}
	s.sentAt[p.Chat] = append(recent, time.Now())
	return nil
}

func (s *Server) has(chat string, id int) bool {
	return s.messages[id] != nil && s.messages[id].Chat.ID == number(chat)
}

func (s *Server) readReply(r *http.Request, p *Post) *refusal {
	var reply models.ReplyParameters
	switch value := r.FormValue("reply_parameters"); {
	case value == "":
	case json.Unmarshal([]byte(value), &reply) != nil:
		return badRequest("can't parse reply parameters JSON object")
	case s.has(p.Chat, reply.MessageID):
		p.ReplyTo = strconv.Itoa(reply.MessageID)
	case !reply.AllowSendingWithoutReply:
		return badRequest("message to be replied not found")
	}
	return nil
}

func (s *Server) readText(r *http.Request, p *Post) *refusal {
	sent := r.FormValue("text")
	p.Text, p.Pings = sent, hasMention(sent)
	if r.FormValue("parse_mode") != "" {
		var err error
		p.HTML = sent
		if p.Text, p.Pings, err = ReadHTML(sent); err != nil {
			return badRequest("can't parse entities: " + err.Error())
		}
	}
	var preview models.LinkPreviewOptions
	_ = json.Unmarshal([]byte(r.FormValue("link_preview_options")), &preview) // optional
	p.Previews = (preview.IsDisabled == nil || !*preview.IsDisabled) && strings.Contains(sent, "://")
	switch {
	case p.HTML != "" && s.rules.RefuseMarkup:
		return badRequest("ENTITIES_TOO_LONG")
	case !utf8.ValidString(sent):
		return badRequest("text must be encoded in UTF-8")
	case strings.TrimSpace(p.Text) == "":
		return badRequest("message text is empty")
	case units(p.Text) > maxText:
		return badRequest("message is too long")
	}
	return nil
}

func readDocument(r *http.Request, p *Post) *refusal { return readUpload(r, p, "document", maxUpload) }

func readPhoto(r *http.Request, p *Post) *refusal {
	if refused := readUpload(r, p, "photo", maxPhoto); refused != nil {
		return refused
	}
	size, _, err := image.DecodeConfig(strings.NewReader(p.FileData))
	if err != nil {
		return badRequest("IMAGE_PROCESS_FAILED")
	}
	if size.Width+size.Height > 10000 || max(size.Width, size.Height) > 20*min(size.Width, size.Height) {
		return badRequest("PHOTO_INVALID_DIMENSIONS")
	}
	p.Photo = true
	return nil
}

func readUpload(r *http.Request, p *Post, field string, limit int64) *refusal {
	file, header, err := r.FormFile(field)
	if err != nil {
		return badRequest("there is no " + field + " in the request")
	}
	defer file.Close()
	if header.Size > limit {
		return refuse(http.StatusRequestEntityTooLarge, "")
	}
	data, err := io.ReadAll(file)
	if err != nil || len(data) == 0 {
		return badRequest("file must be non-empty")
	}
	p.FileName, p.FileData = header.Filename, string(data)
	return nil
}

func (s *Server) sendChatAction(r *http.Request) *refusal {
	chat := r.FormValue("chat_id")
	if refused := s.checkChat(chat); refused != nil {
		return refused
	}
	if r.FormValue("action") != "typing" {
		return badRequest("wrong parameter action in request")
	}
	s.log.Typing = append(s.log.Typing, chat+"/"+r.FormValue("message_thread_id"))
	return nil
}

func (s *Server) setMessageReaction(r *http.Request) *refusal {
	chat, id := r.FormValue("chat_id"), r.FormValue("message_id")
	if !s.has(chat, int(number(id))) {
		return badRequest("message to react not found")
	}
	var given []models.ReactionTypeEmoji
	err := json.Unmarshal([]byte(r.FormValue("reaction")), &given)
	if err != nil || len(given) != 1 || given[0].Type != "emoji" || !slices.Contains(strings.Fields(reactions), given[0].Emoji) {
		return badRequest("REACTION_INVALID")
	}
	s.log.Reactions = append(s.log.Reactions, chat+"/"+id+"/"+given[0].Emoji)
	return nil
}
