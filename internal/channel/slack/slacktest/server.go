// Package slacktest is a Slack on loopback, with one app, one workspace and a few
// people. It refuses what Slack's documentation says that Slack refuses.
package slacktest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/chela-agent/chela/internal/channel/channeltest"
)

// What exists on every server.
const (
	BotToken = "xoxb-for-tests"
	AppToken = "xapp-for-tests"
	Bot      = "U100" // the bot's user id
	Ann      = "U201" // "Ann Lee", shown as "Annie"
	Bob      = "U202"
	Team     = "T300"
	General  = "C401" // a channel, "general"
	Locked   = "C403" // a channel that the bot is not in
	Trio     = "C404" // a group DM of Ann, Bob and the bot
)

// DM returns the id of the bot's direct chat with a person.
func DM(person string) string { return "D" + person[1:] }

// A Post is a message that the bot sent.
type Post struct {
	Channel, Thread    string
	Text               string // as mrkdwn
	FileName, FileData string
	Pings              bool // it would notify someone whom it mentions
	Unfurls            bool // Slack would fetch its links
}

// A Log is what the bot has done.
type Log struct {
	Posts        []Post
	Edits        []Post // as each edit left its message
	Previews     []Post // each state of a preview, which are in neither of the lists above
	Unfinished   channeltest.Unfinished
	PressReplies []string // the messages that only one person saw
	Statuses     []string // "channel/thread/status"
	Reactions    []string // "channel/message/name"
	Hints        []string // the answers to slash commands
	// Connections counts all sockets so far, and Unacknowledged the events that would be sent again.
	Connections, Pongs, Unacknowledged int
}

// Rules are the parts of a server's behaviour that a test may change.
type Rules struct {
	BotToken, AppToken string // the only ones accepted
	MissingScope       string // one that the app was not given
	Agent              bool   // the app is set up as one
	// Ping is the time between pings, and Retry that after which an event is sent again.
	Ping, Retry time.Duration
	// Burst messages may be sent to a channel in each Window.
	Burst  int
	Window time.Duration
}

// A Server is a fake Slack. It is safe for concurrent use.
type Server struct {
	APIRoot string // for channels.slack.apiRoot
	http    *httptest.Server

	mu      sync.Mutex
	changed sync.Cond
	log     Log
	rules   Rules
	lastID  int
	faults  []http.HandlerFunc
	said    []*message
	files   map[string]*upload // by id
	sentAt  map[string][]time.Time
	tickets map[string]bool
	conn    *websocket.Conn
	pending []*envelope

	withButtons *message // the latest that was sent with any
}

type object = map[string]any

// New starts a server, which the caller must close.
func New() *Server {
	s := &Server{
		rules: Rules{BotToken: BotToken, AppToken: AppToken, Ping: 10 * time.Second, Retry: 3 * time.Second, Burst: 5, Window: 5 * time.Second},
		files: map[string]*upload{}, sentAt: map[string][]time.Time{}, tickets: map[string]bool{},
	}
	s.changed.L = &s.mu
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/{method}", s.serveMethod)
	mux.HandleFunc("GET /link/", s.serveSocket)
	mux.HandleFunc("GET /files-pri/{id}", s.serveFile)
	mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	s.http = httptest.NewServer(mux)
	s.APIRoot = s.http.URL + "/api"
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.Drop()
	s.http.Close()
}

// Set changes the rules.
func (s *Server) Set(change func(*Rules)) {
	defer s.lock()()
	change(&s.rules)
}

// Log returns what the bot has done so far.
func (s *Server) Log() Log {
	return s.Wait(context.Background(), func(Log) bool { return true })
}

// Wait returns the log once done accepts it, or as it stands when ctx ends.
func (s *Server) Wait(ctx context.Context, done func(Log) bool) Log {
	return channeltest.Await(ctx, &s.changed, &s.log, done)
}

// lock takes the lock, and returns what releases it and wakes those who wait.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		s.log.Unacknowledged = len(s.pending)
		s.changed.Broadcast()
		s.mu.Unlock()
	}
}

func (s *Server) newID() int {
	s.lastID++
	return s.lastID
}
