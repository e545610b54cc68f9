// Package telegramtest is a Telegram Bot API on loopback, with one bot, two groups
// and a few people. It refuses what Telegram's documentation says that Telegram refuses.
package telegramtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/chela-agent/chela/internal/channel/channeltest"
)

// What exists on every server. A person's id is also that of their direct chat.
const (
	Token   = "100:telegram-token-for-tests"
	Bot     = "100"
	BotName = "chela_bot"
	Ann     = "201" // "Ann Lee", @ann_lee
	Bob     = "202"
	Recluse = "203"     // has blocked the bot
	Group   = "-300"    // "Family"
	Forum   = "-100400" // "Projects"
	Topic   = "7"       // a topic in Forum
	// Supergroup is the id of Group after [Server.Migrate].
	Supergroup = "-100300"
)

// A Server is a fake Telegram. It is safe for concurrent use.
type Server struct {
	APIRoot string // for channels.telegram.apiRoot

	http *httptest.Server

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced at each change
	rules    Rules
	log      Log
	faults   []*refusal
	chats    map[string]*models.Chat
	messages map[int]*models.Message
	files    map[string]File
	sentAt   map[string][]time.Time
	updates  []update
	lastID   int64
	endPoll  func()

	keyboards map[string][]Button // by the id of their message
	queries   map[string]bool     // the presses that are yet to be answered
	allowed   string              // the latest allowed_updates, which Telegram remembers
}

// Rules are the parts of a server's behaviour that a test may change.
type Rules struct {
	Token          string // the only one accepted
	Webhook        bool   // one is set
	RefuseMarkup   bool   // even if it is sound
	NoDrafts       bool   // as on a Bot API server from before 2026
	MessagesAreOld bool   // and so cannot be deleted
	// Burst messages may be sent to a chat in each Window.
	Burst  int
	Window time.Duration
}

// A Log is what the bot has done.
type Log struct {
	Posts        []Post
	Menus        []Menu
	Edits        []Post // as each edit left its message
	Previews     []Post // each state of a draft or a preview, which are in neither of the lists above
	Unfinished   channeltest.Unfinished
	PressReplies []string // what each press was answered with, which may be ""
	Typing       []string // "chat/topic"
	Reactions    []string // "chat/message/emoji"
	// Unconfirmed counts the updates that a poll would get, Polls all polls,
	// Waiting those that wait for an update, and Limited the 429s.
	Unconfirmed, Polls, Waiting, Limited int
}

// New starts a server, which the caller must close.
func New() *Server {
	s := &Server{
		changed:   make(chan struct{}),
		rules:     Rules{Token: Token, Burst: 20, Window: time.Minute},
		chats:     newChats(),
		messages:  map[int]*models.Message{},
		files:     map[string]File{},
		sentAt:    map[string][]time.Time{},
		keyboards: map[string][]Button{},
		queries:   map[string]bool{},
		lastID:    5000,
		endPoll:   func() {},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{bot}/{method}", s.serveMethod)
	mux.HandleFunc("GET /file/{bot}/files/{id}", s.serveFile)
	s.http = httptest.NewServer(mux)
	s.APIRoot = s.http.URL
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.Set(func(r *Rules) { r.Token = "" }) // ends the polls
	s.http.Close()
}

// Drop cuts every connection without a word.
func (s *Server) Drop() { s.http.CloseClientConnections() }

// Set changes the rules.
func (s *Server) Set(change func(*Rules)) { s.change(func() { change(&s.rules) }) }

// Fail makes the next request fail with an HTTP status.
func (s *Server) Fail(status int) {
	s.change(func() { s.faults = append(s.faults, refuse(status, "as the test asked")) })
}

// RateLimit makes the next request fail with 429.
func (s *Server) RateLimit(retryAfter time.Duration) {
	s.change(func() { s.faults = append(s.faults, s.tooMany(retryAfter)) })
}

// Log returns what the bot has done so far.
func (s *Server) Log() Log {
	log, _ := s.snapshot()
	return log
}

// Wait returns the log once done accepts it, or as it is when ctx ends.
func (s *Server) Wait(ctx context.Context, done func(Log) bool) Log {
	for {
		log, changed := s.snapshot()
		if done(log) {
			return log
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return log
		}
	}
}

func (s *Server) snapshot() (Log, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.log
	log.Posts, log.Typing, log.Reactions = slices.Clone(log.Posts), slices.Clone(log.Typing), slices.Clone(log.Reactions)
	log.Unconfirmed = len(s.updates)
	return log, s.changed
}

// change runs edit under the lock, and wakes whoever waits.
func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.announce()
}

func (s *Server) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

type answer struct {
	OK     bool `json:"ok"`
	Result any  `json:"result"`
}

type refusal struct {
	OK          bool   `json:"ok"`
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after,omitempty"`
		MigratedTo int64 `json:"migrate_to_chat_id,omitempty"`
	} `json:"parameters,omitzero"`
}

func refuse(status int, why string) *refusal {
	return &refusal{Code: status, Description: strings.TrimSuffix(http.StatusText(status)+": "+why, ": ")}
}

func badRequest(why string) *refusal { return refuse(http.StatusBadRequest, why) }

func (s *Server) tooMany(retryAfter time.Duration) *refusal {
	s.log.Limited++
	seconds := int((retryAfter + time.Second - 1) / time.Second)
	r := refuse(http.StatusTooManyRequests, fmt.Sprint("retry after ", seconds))
	r.Parameters.RetryAfter = seconds
	return r
}

func (s *Server) serveMethod(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseMultipartForm(2 * maxUpload) // it parses the other forms too
	var result any
	var refused *refusal
	s.change(func() { result, refused = s.call(r) })
	w.Header().Set("Content-Type", "application/json")
	if refused != nil {
		w.WriteHeader(refused.Code)
		_ = json.NewEncoder(w).Encode(refused)
		return
	}
	_ = json.NewEncoder(w).Encode(answer{OK: true, Result: result})
}

func (s *Server) call(r *http.Request) (result any, refused *refusal) {
	if refused := s.authorize(r); refused != nil {
		return nil, refused
	}
	if r.PathValue("method") == "setMyCommands" {
		return true, s.setMyCommands(r)
	}
	if len(s.faults) > 0 {
		refused, s.faults = s.faults[0], s.faults[1:]
		return nil, refused
	}
	switch r.PathValue("method") {
	case "getMe":
		return person(Bot), nil
	case "getWebhookInfo":
		return map[string]string{"url": map[bool]string{true: "https://hooks.example/bot"}[s.rules.Webhook]}, nil
	case "getUpdates":
		return s.getUpdates(r)
	case "getFile":
		return s.getFile(r.FormValue("file_id"))
	case "sendMessage":
		return s.post(r, s.readText)
	case "sendPhoto":
		return s.post(r, readPhoto)
	case "sendDocument":
		return s.post(r, readDocument)
	case "sendMessageDraft":
		return true, s.sendMessageDraft(r)
	case "deleteMessage":
		return true, s.deleteMessage(r)
	case "editMessageText":
		return s.editMessageText(r)
	case "answerCallbackQuery":
		return true, s.answerCallbackQuery(r)
	case "sendChatAction":
		return true, s.sendChatAction(r)
	case "setMessageReaction":
		return true, s.setMessageReaction(r)
	}
	return nil, refuse(http.StatusNotFound, "")
}

func (s *Server) authorize(r *http.Request) *refusal {
	if r.PathValue("bot") != "bot"+s.rules.Token {
		return refuse(http.StatusUnauthorized, "")
	}
	return nil
}
