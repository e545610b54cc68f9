package discord

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/chela-agent/chela/internal/base/timespan"
)

// The gateway's opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

// ioTimeout is how long a greeting or a write may take.
const ioTimeout = 30 * time.Second

var errNoHeartbeatAck = errors.New("a heartbeat went unanswered")

// A frame is one message from the gateway.
type frame struct {
	Op   int             `json:"op"`
	Seq  int64           `json:"s"`
	Type string          `json:"t"`
	Data json.RawMessage `json:"d"`
}

// A socket is one connection to the gateway.
type socket struct {
	conn    *websocket.Conn
	seq     *atomic.Int64 // of the last event that was dealt with
	writing sync.Mutex
	unacked atomic.Bool
}

// hello waits for the gateway's greeting, and returns the time between heartbeats.
func (s *socket) hello() (time.Duration, error) {
	var f struct {
		Op   int `json:"op"`
		Data struct {
			Milliseconds int32 `json:"heartbeat_interval"`
		} `json:"d"`
	}
	_ = s.conn.SetReadDeadline(time.Now().Add(ioTimeout))
	if err := s.conn.ReadJSON(&f); err != nil {
		return 0, err
	}
	if f.Op != opHello || f.Data.Milliseconds <= 0 {
		return 0, errors.New("the gateway did not begin with Hello")
	}
	return time.Duration(f.Data.Milliseconds) * time.Millisecond, s.conn.SetReadDeadline(time.Time{})
}

// next returns the next frame that is not about heartbeats.
func (s *socket) next() (frame, error) {
	for {
		var f frame
		err := s.conn.ReadJSON(&f)
		switch {
		case err != nil:
		case f.Op == opHeartbeatAck:
			s.unacked.Store(false)
		case f.Op == opHeartbeat:
			err = s.sendHeartbeat()
		default:
			return f, nil
		}
		if err != nil {
			return f, err
		}
	}
}

// keepAlive sends heartbeats until ctx ends or one is not acknowledged.
func (s *socket) keepAlive(ctx context.Context, interval time.Duration) error {
	for wait := rand.N(interval); ; wait = interval {
		if !timespan.Wait(ctx, wait) {
			return nil
		}
		if s.unacked.Swap(true) {
			return errNoHeartbeatAck
		}
		if err := s.sendHeartbeat(); err != nil {
			return err
		}
	}
}

func (s *socket) sendHeartbeat() error {
	if seq := s.seq.Load(); seq > 0 {
		return s.send(opHeartbeat, seq)
	}
	return s.send(opHeartbeat, nil)
}

func (s *socket) send(op int, data any) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(ioTimeout))
	return s.conn.WriteJSON(struct {
		Op   int `json:"op"`
		Data any `json:"d"`
	}{op, data})
}

// close closes the connection. With endSession the bot shows as offline at once; without it the session can be resumed.
func (s *socket) close(endSession bool) {
	if endSession {
		message := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
		_ = s.conn.WriteControl(websocket.CloseMessage, message, time.Now().Add(time.Second))
	}
	_ = s.conn.Close()
}
