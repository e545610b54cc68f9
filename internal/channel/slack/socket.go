package slack

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// slashHint is shown only to whoever used a slash command that the app still has.
const slashHint = "I take commands as messages: put a space, or a mention of me, before the slash."

// An envelope is anything that Slack sends on the socket.
type envelope struct {
	Type    string          `json:"type"`
	ID      string          `json:"envelope_id"`
	Reason  string          `json:"reason"` // of a disconnect
	Payload json.RawMessage `json:"payload"`
}

type acknowledgement struct {
	ID      string `json:"envelope_id"`
	Payload struct {
		Text string `json:"text"`
	} `json:"payload,omitzero"`
}

// A socket is one connection to Slack.
type socket struct {
	conn       *websocket.Conn
	self       string // the bot's user id
	maxSilence time.Duration
	writing    sync.Mutex
}

// An arrival is an envelope that needs work or, with err, the end of its socket.
type arrival struct {
	envelope
	from *socket
	err  error
}

// read passes on what needs work, until the socket fails or ctx ends. It answers pings, and acknowledges at once what
// holds nothing to store, so that neither waits for the look-ups of an earlier message.
func (s *socket) read(ctx context.Context, arrivals chan<- arrival) {
	defer s.conn.Close()
	defer context.AfterFunc(ctx, func() { _ = s.conn.Close() })()
	pong := s.conn.PingHandler()
	s.conn.SetPingHandler(func(data string) error { return errors.Join(s.extendDeadline(), pong(data)) })
	for {
		a := arrival{from: s}
		a.envelope, a.err = s.next()
		select {
		case arrivals <- a:
		case <-ctx.Done():
			return
		}
		if a.err != nil {
			return
		}
	}
}

func (s *socket) extendDeadline() error { return s.conn.SetReadDeadline(time.Now().Add(s.maxSilence)) }

// next returns the next envelope that needs work.
func (s *socket) next() (envelope, error) {
	for {
		if err := s.extendDeadline(); err != nil {
			return envelope{}, err
		}
		var e envelope
		err := s.conn.ReadJSON(&e)
		if err != nil || s.needsWork(e) {
			return e, err
		}
		if err := s.acknowledge(e); err != nil {
			return e, err
		}
	}
}

func (s *socket) needsWork(e envelope) bool {
	switch e.Type {
	case "hello", "disconnect", "interactive":
		return true
	case "events_api":
		event, _ := readEvent(e.Payload)
		return event.isWanted(s.self)
	}
	return false
}

func (s *socket) acknowledge(e envelope) error {
	if e.ID == "" {
		return nil
	}
	ack := acknowledgement{ID: e.ID}
	if e.Type == "slash_commands" {
		ack.Payload.Text = slashHint
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.conn.WriteJSON(ack)
}
