package discordtest

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	intentGuilds          = 1 << 0
	intentGuildMessages   = 1 << 9
	intentDirectMessages  = 1 << 12
	intentGuildReactions  = 1 << 10
	intentDirectReactions = 1 << 13
	intentContent         = 1 << 15
)

// A session outlives its connections, and keeps its events for replay.
type session struct {
	id      string
	intents int
	events  []object // event n has the sequence number n+1
	conn    *websocket.Conn
	silent  bool
}

// login is the data of Identify or Resume.
type login struct {
	Token     string `json:"token"`
	Intents   int    `json:"intents"`
	SessionID string `json:"session_id"`
	Seq       int    `json:"seq"`
}

// Drop cuts the connection without a word.
func (s *Server) Drop() { s.interrupt(func(c *websocket.Conn) { _ = c.Close() }) }

// CloseWith closes the connection with one of Discord's close codes.
func (s *Server) CloseWith(code int) {
	s.interrupt(func(c *websocket.Conn) {
		if code == 4007 || code == 4009 {
			s.session = nil
		}
		closeWith(c, code)
	})
}

// AskToReconnect sends Reconnect, and then nothing more on this connection.
func (s *Server) AskToReconnect() {
	s.interrupt(func(c *websocket.Conn) { _ = c.WriteJSON(object{"op": 7}) })
}

// Invalidate sends Invalid Session.
func (s *Server) Invalidate(resumable bool) {
	s.interrupt(func(c *websocket.Conn) {
		if !resumable {
			s.session = nil
		}
		_ = c.WriteJSON(object{"op": 9, "d": resumable})
	})
}

// Hang leaves the connection open, but sends nothing more on it, not even a heartbeat's ACK.
func (s *Server) Hang() { s.interrupt(func(*websocket.Conn) {}) }

// interrupt gives up the session's connection, if it has one, in the way that how does.
func (s *Server) interrupt(how func(*websocket.Conn)) {
	defer s.lock()()
	if s.log.Online {
		s.log.Online, s.session.silent = false, true
		how(s.session.conn)
	}
}

func closeWith(c *websocket.Conn, code int) {
	_ = c.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""), time.Time{})
}

func (s *Server) dispatch(kind string, data object) {
	if s.session == nil {
		return
	}
	event := object{"op": 0, "t": kind, "s": len(s.session.events) + 1, "d": data}
	s.session.events = append(s.session.events, event)
	if s.log.Online {
		_ = s.session.conn.WriteJSON(event)
	}
}

func (s *Server) socketURL(path string) string {
	return "ws" + strings.TrimPrefix(s.http.URL, "http") + path
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	c, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer c.Close()
	c.SetReadLimit(4096)
	if v := r.FormValue("v"); v != "9" && v != "10" {
		closeWith(c, 4012)
		return
	}
	unlock := s.lock()
	err = c.WriteJSON(object{"op": 10, "d": object{"heartbeat_interval": s.rules.Heartbeat.Milliseconds()}})
	unlock()
	for err == nil {
		var frame struct {
			Op int             `json:"op"`
			D  json.RawMessage `json:"d"`
		}
		if err = c.ReadJSON(&frame); err == nil {
			s.handle(c, r.URL.Path, frame.Op, frame.D)
		}
	}
	defer s.lock()()
	if s.session != nil && s.session.conn == c {
		s.log.Online = false
		if websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway) {
			s.session = nil
		}
	}
}

func (s *Server) handle(c *websocket.Conn, path string, op int, data json.RawMessage) {
	defer s.lock()()
	current := s.session != nil && s.session.conn == c
	var l login
	switch {
	case current && s.session.silent:
	case op == 1:
		_ = c.WriteJSON(object{"op": 11})
	case op != 2 && op != 6:
		closeWith(c, 4001)
	case json.Unmarshal(data, &l) != nil:
		closeWith(c, 4002)
	case current:
		closeWith(c, 4005)
	case strings.TrimPrefix(l.Token, "Bot ") != s.rules.Token:
		closeWith(c, 4004)
	case op == 2:
		s.identify(c, l)
	default:
		s.resume(c, path, l)
	}
}

func (s *Server) identify(c *websocket.Conn, l login) {
	if l.Intents&intentContent != 0 && !s.rules.ContentAllowed {
		closeWith(c, 4014)
		return
	}
	s.session = &session{id: s.newID(), intents: l.Intents, conn: c}
	s.log.Identifies++
	s.log.Online = true
	s.dispatch("READY", object{"session_id": s.session.id, "resume_gateway_url": s.socketURL("/resume"), "user": user(Bot, true)})
	if l.Intents&intentGuilds != 0 {
		s.dispatch("GUILD_CREATE", object{"id": Guild, "name": "Home", "roles": []object{
			{"id": Staff, "name": "staff"},
			{"id": BotRole, "name": "Chela", "tags": object{"bot_id": Bot}},
		}, "channels": s.roomStates(General, Locked), "threads": s.roomStates(Thread)})
	}
}

func (s *Server) resume(c *websocket.Conn, path string, l login) {
	switch {
	case s.session == nil || l.SessionID != s.session.id || path != "/resume/":
		_ = c.WriteJSON(object{"op": 9, "d": false})
	case l.Seq > len(s.session.events):
		closeWith(c, 4007)
	default:
		s.session.conn, s.session.silent = c, false
		s.log.Resumes++
		s.log.Online = true
		for _, event := range s.session.events[l.Seq:] {
			_ = c.WriteJSON(event)
		}
		s.dispatch("RESUMED", object{})
	}
}
