package slacktest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const maxRetries = 3

// An envelope waits to be acknowledged.
type envelope struct {
	id, kind string
	payload  any
	sends    int
}

// Drop cuts the connection without a word.
func (s *Server) Drop() { s.interrupt(func(c *websocket.Conn) { _ = c.Close() }) }

// Disconnect gives one of Slack's reasons for ending a connection, and then sends nothing more on it.
func (s *Server) Disconnect(reason string) {
	s.interrupt(func(c *websocket.Conn) { _ = c.WriteJSON(object{"type": "disconnect", "reason": reason}) })
}

// FallSilent leaves the connection open, but sends nothing more on it, not even pings.
func (s *Server) FallSilent() { s.interrupt(func(*websocket.Conn) {}) }

func (s *Server) interrupt(how func(*websocket.Conn)) {
	defer s.lock()()
	if s.conn != nil {
		how(s.conn)
		s.conn = nil
	}
}

func (s *Server) openConnection(*http.Request) object {
	ticket := fmt.Sprint(s.newID())
	s.tickets[ticket] = true
	return object{"url": "ws" + strings.TrimPrefix(s.http.URL, "http") + "/link/?ticket=" + ticket}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn := s.greet(w, r)
	if conn == nil {
		return
	}
	defer conn.Close()
	conn.SetPongHandler(func(string) error {
		defer s.lock()()
		s.log.Pongs++
		return nil
	})
	for {
		var ack struct {
			ID      string `json:"envelope_id"`
			Payload struct{ Text string }
		}
		err := conn.ReadJSON(&ack)
		unlock := s.lock()
		s.pending = slices.DeleteFunc(s.pending, func(e *envelope) bool { return e.id == ack.ID })
		if ack.Payload.Text != "" {
			s.log.Hints = append(s.log.Hints, ack.Payload.Text)
		}
		if err != nil && s.conn == conn {
			s.conn = nil
		}
		if unlock(); err != nil {
			return
		}
	}
}

// greet admits a ticket once. What waits is sent at once, where Slack would take up to minutes.
func (s *Server) greet(w http.ResponseWriter, r *http.Request) *websocket.Conn {
	defer s.lock()()
	ticket := r.FormValue("ticket")
	if !s.tickets[ticket] {
		http.Error(w, "invalid ticket", http.StatusUnauthorized)
		return nil
	}
	delete(s.tickets, ticket)
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return nil
	}
	takesOver := s.conn != nil // What was sent on the earlier socket may still be acknowledged there.
	s.conn = conn
	s.log.Connections++
	_ = conn.WriteJSON(object{"type": "hello", "num_connections": 1})
	s.ping(conn)
	for _, e := range s.pending {
		if !takesOver {
			s.send(e)
		}
	}
	return conn
}

func (s *Server) ping(conn *websocket.Conn) {
	if s.conn == conn {
		_ = conn.WriteMessage(websocket.PingMessage, nil)
		s.later(s.rules.Ping, func() { s.ping(conn) })
	}
}

func (s *Server) enqueue(kind string, payload any) {
	e := &envelope{id: fmt.Sprint("envelope-", s.newID()), kind: kind, payload: payload}
	s.pending = append(s.pending, e)
	s.send(e)
}

func (s *Server) send(e *envelope) {
	if s.conn == nil || e.sends > maxRetries {
		return
	}
	_ = s.conn.WriteJSON(object{"type": e.kind, "envelope_id": e.id, "payload": e.payload, "retry_attempt": e.sends})
	e.sends++
	s.later(s.rules.Retry, func() {
		if slices.Contains(s.pending, e) {
			s.send(e)
		}
	})
}

func (s *Server) later(wait time.Duration, do func()) {
	time.AfterFunc(wait, func() {
		defer s.lock()()
		do()
	})
}
