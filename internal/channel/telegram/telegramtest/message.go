package telegramtest

import (
	"cmp"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

const maxDownload = 20 << 20

// A Message is something that a person writes. The bot gets all of them, as it
// does with privacy mode off.
type Message struct {
	From    string // Ann if empty
	Chat    string // their direct chat if empty
	Topic   string
	Text    string // the caption, if there is a file; mentions and commands in it are marked
	ReplyTo string // a message's id
	File    *File
	Album   string    // the same for all messages of one
	At      time.Time // when it was written; now if zero
}

// A File is an attachment. One without a name is a photo.
type File struct{ Name, Type, Data string }

// Say delivers a message, and returns its id. It is delivered again until the bot confirms it.
func (s *Server) Say(said Message) (id string) {
	s.change(func() {
		from := cmp.Or(said.From, Ann)
		m := s.newMessage(from, cmp.Or(said.Chat, from))
		m.MediaGroupID = said.Album
		if !said.At.IsZero() {
			m.Date = int(said.At.Unix())
		}
		if said.Topic != "" {
			m.IsTopicMessage, m.MessageThreadID = true, int(number(said.Topic))
			m.ReplyToMessage = &models.Message{
				ID: m.MessageThreadID, From: person(Bot), Chat: m.Chat, ForumTopicCreated: &models.ForumTopicCreated{Name: "Plans"},
			}
		}
		if to := s.messages[int(number(said.ReplyTo))]; to != nil {
			m.ReplyToMessage = to
			if m.Chat.Type == models.ChatTypeSupergroup && !m.IsTopicMessage {
				m.MessageThreadID = to.ID
			}
		}
		if said.File == nil {
			m.Text, m.Entities = said.Text, findEntities(said.Text)
		} else {
			m.Caption, m.CaptionEntities = said.Text, findEntities(said.Text)
			s.attach(m, *said.File)
		}
		s.enqueue(update{Message: encode(m)})
		id = strconv.Itoa(m.ID)
	})
	return id
}

// Migrate turns Group into Supergroup.
func (s *Server) Migrate() {
	s.change(func() {
		s.chats[Supergroup] = &models.Chat{ID: number(Supergroup), Type: models.ChatTypeSupergroup, Title: s.chats[Group].Title}
		m := s.newMessage(Ann, Group)
		m.MigrateToChatID = number(Supergroup)
		s.enqueue(update{Message: encode(m)})
	})
}

func (s *Server) newMessage(from, chat string) *models.Message {
	m := &models.Message{ID: 11 + len(s.messages), Date: int(time.Now().Unix()), From: person(from), Chat: *s.chats[chat]}
	s.messages[m.ID] = m
	return m
}

func (s *Server) attach(m *models.Message, file File) {
	id := "file" + strconv.Itoa(m.ID)
	s.files[id] = file
	if file.Name != "" {
		m.Document = &models.Document{FileID: id, FileName: file.Name, MimeType: file.Type, FileSize: int64(len(file.Data))}
		return
	}
	s.files["small"+id] = File{Data: "a thumbnail"}
	m.Photo = []models.PhotoSize{{FileID: "small" + id, Width: 90, Height: 60}, {FileID: id, Width: 1280, Height: 853}}
}

func (s *Server) getFile(id string) (*models.File, *refusal) {
	file, ok := s.files[id]
	switch {
	case !ok:
		return nil, badRequest("invalid file_id")
	case len(file.Data) > maxDownload:
		return nil, badRequest("file is too big")
	}
	return &models.File{FileID: id, FileSize: int64(len(file.Data)), FilePath: "files/" + id}, nil
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	file, ok := s.files[r.PathValue("id")]
	refused := s.authorize(r)
	s.mu.Unlock()
	if !ok || refused != nil {
		http.NotFound(w, r)
		return
	}
	_, _ = io.WriteString(w, file.Data)
}

func newChats() map[string]*models.Chat {
	chats := map[string]*models.Chat{
		Group: {ID: number(Group), Type: models.ChatTypeGroup, Title: "Family"},
		Forum: {ID: number(Forum), Type: models.ChatTypeSupergroup, Title: "Projects", IsForum: true},
	}
	for _, id := range []string{Ann, Bob, Recluse} {
		chats[id] = &models.Chat{ID: number(id), Type: models.ChatTypePrivate, FirstName: person(id).FirstName}
	}
	return chats
}

func person(id string) *models.User {
	switch id {
	case Bot:
		return &models.User{ID: number(id), IsBot: true, FirstName: "Chela", Username: BotName}
	case Ann:
		return &models.User{ID: number(id), FirstName: "Ann", LastName: "Lee", Username: "ann_lee"}
	case Bob:
		return &models.User{ID: number(id), FirstName: "Bob"}
	}
	return &models.User{ID: number(id), FirstName: "Someone"}
}

var mentionOrCommand = regexp.MustCompile(`(?:^|[^\pL\pN_/])(@\w+|/\w+(?:@\w+)?)`)

func findEntities(text string) (entities []models.MessageEntity) {
	for _, at := range mentionOrCommand.FindAllStringSubmatchIndex(text, -1) {
		e := models.MessageEntity{Type: models.MessageEntityTypeMention, Offset: units(text[:at[2]]), Length: at[3] - at[2]}
		if text[at[2]] == '/' {
			e.Type = models.MessageEntityTypeBotCommand
		}
		if !strings.HasPrefix(text[at[3]:], "/") { // as in a path
			entities = append(entities, e)
		}
	}
	return entities
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

// number returns 0 for what is no number.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
