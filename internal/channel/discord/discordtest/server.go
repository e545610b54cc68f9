// Package discordtest is a Discord on loopback, with one bot, one guild and a few
// people. It refuses what Discord's documentation says that Discord refuses.
package discordtest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/channel/channeltest"
)

// What exists on every server.
const (
	Token   = "discord-bot-token-for-tests"
	Bot     = "100" // the bot's user id
	BotRole = "101" // the role that Discord made for the bot
	Ann     = "201" // has the role Staff, and the nickname "Annie" in the guild
	Bob     = "202"
	Recluse = "203" // accepts no DMs
	Guild   = "300" // "Home"
	Staff   = "301"
	General = "401" // a channel, "general"
	Thread  = "402" // a thread in General
	Locked  = "403" // a channel in which the bot may not write
)

// DM returns the id of the bot's direct chat with a person.
func DM(person string) string { return "5" + person }

// A Post is a message that the bot sent.
type Post struct {
	Channel, Text, ReplyTo string
	FileName, FileData     string
	Pings                  bool // its mentions would notify people
	Embeds                 bool // Discord would fetch its links
	Silent                 bool // it notifies nobody
}

// A Log is what the bot has done.
type Log struct {
	Posts        []Post
	Edits        []Post   // as each edit left its message
	Commands     []string // the slash commands that are registered
	Previews     []Post   // each state of a preview, which are in neither of the lists above
	Unfinished   channeltest.Unfinished
	PressReplies []string // what each press was answered with, for that person alone; it may be ""
	Typing       []string // channel ids
	Reactions    []string // "channel/message/emoji"
	// Identifies and Resumes count the sessions begun and resumed, and Limited the 429s.
	Identifies, Resumes, Limited int
	Online                       bool
}

// A Server is a fake Discord. It is safe for concurrent use.
type Server struct {
	APIRoot string // for channels.discord.apiRoot
	http    *httptest.Server

	mu      sync.Mutex
	changed sync.Cond
	log     Log
	rules   Rules
	lastID  int
	said    map[string]*message // by id
	files   map[string]string   // by path
	buckets map[string]*bucket  // by channel
	faults  []fault
	session *session

	withButtons  *message               // the latest that was sent with any
	interactions map[string]interaction // by id
}

// Rules are the parts of a server's behaviour that a test may change.
type Rules struct {
	Token          string // the only one accepted
	ContentAllowed bool   // the Message Content intent is on in the developer portal
	MayReadHistory bool   // which a reply needs
	Heartbeat      time.Duration
	// Burst messages may be sent to a channel in each Window.
	Burst  int
	Window time.Duration
}

// New starts a server, which the caller must close.
func New() *Server {
	s := &Server{
		rules: Rules{
			Token: Token, ContentAllowed: true, MayReadHistory: true,
			Heartbeat: 41250 * time.Millisecond, Burst: 5, Window: 5 * time.Second,
		},
		lastID: 1000, said: map[string]*message{}, files: map[string]string{}, buckets: map[string]*bucket{},
		interactions: map[string]interaction{},
	}
	s.changed.L = &s.mu
	mux := http.NewServeMux()
	s.routeMenu(mux)
	mux.HandleFunc("GET /gateway/", s.serveSocket)
	mux.HandleFunc("GET /resume/", s.serveSocket)
	mux.HandleFunc("GET /attachments/", s.serveAttachment)
	s.routeAPI(mux)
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
		s.changed.Broadcast()
		s.mu.Unlock()
	}
}

func (s *Server) newID() string {
	s.lastID++
	return strconv.Itoa(s.lastID)
}

func isPerson(id string) bool { return slices.Contains([]string{Ann, Bob, Recluse}, id) }
