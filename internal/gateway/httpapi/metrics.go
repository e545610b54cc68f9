package httpapi

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"

	"github.com/chela-agent/chela/internal/gateway/account"
)

// An exposition is Prometheus's text format. Its client library would slow every start of the binary.
type exposition struct {
	strings.Builder
	name string
}

func (e *exposition) family(name, kind, help string) *exposition {
	e.name = "chela_" + name
	fmt.Fprintf(e, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", e.name, help, kind)
	return e
}

// sample adds a value to the latest family. Labels are names and values in turn.
func (e *exposition) sample(value any, labels ...string) *exposition {
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(labels[i+1])
		pairs = append(pairs, labels[i]+`="`+escaped+`"`)
	}
	e.WriteString(e.name)
	if len(pairs) > 0 {
		e.WriteString("{" + strings.Join(pairs, ",") + "}")
	}
	fmt.Fprintln(e, "", value)
	return e
}

func (s *server) metrics(w http.ResponseWriter, _ *http.Request) error {
	var e exposition
	stats := s.Stats
	e.family("turns_total", "counter", "Turns that ended.").sample(stats.Turns.Load())
	e.family("turns_failed_total", "counter", "Turns that ended in an error, or with no answer.").sample(stats.FailedTurns.Load())
	e.family("turn_seconds_total", "counter", "Time spent in turns.").sample(float64(stats.TurnMillis.Load()) / 1000)
	e.family("tokens_total", "counter", "Tokens as providers billed them.").
		sample(stats.Fresh.Load(), "kind", "input").sample(stats.CacheRead.Load(), "kind", "cache_read").
		sample(stats.CacheWrite.Load(), "kind", "cache_write").sample(stats.Wrote.Load(), "kind", "output")
	e.family("messages_received_total", "counter", "Messages from chats.").sample(stats.Received.Load())
	e.family("messages_ignored_total", "counter", "Messages from chats that got no turn.").
		sample(stats.Dropped.Load(), "reason", "dropped").sample(stats.Duplicates.Load(), "reason", "duplicate")
	e.family("deliveries_total", "counter", "Attempts to send to a chat.").sample(stats.Delivered.Load(), "outcome", "delivered").
		sample(stats.Retried.Load(), "outcome", "retried").sample(stats.Undelivered.Load(), "outcome", "undelivered")
	e.family("channel_connected", "gauge", "Whether a chat account is connected.")
	for _, c := range s.Gateway.Channels() {
		connected := 0
		if c.State == account.Connected {
			connected = 1
		}
		e.sample(connected, "service", c.Service, "account", c.Account)
	}
	writable := 1
	if s.Gateway.Problem() != "" {
		writable = 0
	}
	e.family("database_writable", "gauge", "Whether the database takes writes.").sample(writable)
	e.family("http_turns_in_flight", "gauge", "HTTP requests that wait for a turn's end.").sample(s.turnsInFlight.Load())
	e.family("event_streams", "gauge", "HTTP requests that follow the events of turns.").sample(s.subscribers.Load())
	e.family("http_refused_total", "counter", "HTTP requests that were turned away.").
		sample(s.unauthorized.Load(), "reason", "token").sample(s.overloaded.Load(), "reason", "flood")
	e.family("goroutines", "gauge", "Goroutines in the process.").sample(runtime.NumGoroutine())
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, e.String()) // A failure means that the caller has left.
	return nil
}
