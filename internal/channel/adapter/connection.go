// Package adapter holds what the adapters of the chat services have in common:
// reconnecting, classifying failures, caching lookups, and moving attachments.
package adapter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/gorilla/websocket"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
)

const (
	firstPause = 250 * time.Millisecond
	// longestPause is also how long a connection must last to count as stable. That
	// keeps a day's attempts under a thousand, beyond which a service may revoke a token.
	longestPause = 3 * time.Minute
	maxFrame     = 32 << 20
)

// A Connect function serves one connection, and returns why that ended. It calls ready once it is connected.
type Connect func(ctx context.Context, ready func()) error

// KeepConnected calls connect again each time that it returns: at once after a stable connection, and otherwise with
// exponential backoff. It returns nil when ctx ends, or the first permanent [*channel.Error].
// report is that of [channel.Channel.Listen].
func KeepConnected(ctx context.Context, log *slog.Logger, report func(error), connect Connect) error {
	state := &reporter{report: report}
	defer state.stop()
	var pause time.Duration
	for {
		began := time.Now()
		err := connect(ctx, state.connected)
		if ctx.Err() != nil {
			return nil
		}
		failure := Failure(err)
		if failure.Permanent {
			return failure
		}
		state.failed(failure)
		level := slog.LevelWarn
		if time.Since(began) >= longestPause {
			pause, level = 0, slog.LevelInfo
		}
		wait := max(pause, failure.RetryAfter)
		log.Log(ctx, level, "reconnecting", "cause", failure.Message, "in", wait)
		if !timespan.Wait(ctx, wait) {
			return nil
		}
		pause = min(max(2*pause, firstPause), longestPause)
	}
}

// Failure returns err if it is classified, and otherwise a transient failure. It leaves
// out a request's URL, which may be signed.
func Failure(err error) *channel.Error {
	if classified, ok := errors.AsType[*channel.Error](err); ok {
		return classified
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return &channel.Error{Message: err.Error()}
}

// Permanent returns a failure that trying again will not cure.
func Permanent(message string) *channel.Error {
	return &channel.Error{Message: message, Permanent: true}
}

// Unauthorized returns the failure of an account whose token the service refused.
func Unauthorized(message string) *channel.Error {
	return &channel.Error{Message: message, Permanent: true, Unauthorized: true}
}

// StatusFailure classifies an answer that is not in the service's own format. It comes
// from a proxy or a firewall, whose refusal may be gone at the next attempt, so it
// is permanent only if it objects to the request itself.
func StatusFailure(service string, status int) *channel.Error {
	message := fmt.Sprintf("%s answered %d: %s", service, status, http.StatusText(status))
	switch {
	case status == http.StatusRequestEntityTooLarge:
		return Permanent(message + " (the file is too large; send a smaller one, or a link to it)")
	case status == http.StatusBadRequest:
		return Permanent(message)
	case IsPermanentStatus(status):
		message += " (check apiRoot and any proxy)"
	}
	return &channel.Error{Message: message}
}

// IsPermanentStatus reports whether an HTTP status will be the same on another attempt.
func IsPermanentStatus(status int) bool {
	return status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
}

// Dial opens a WebSocket, through the environment's proxy if there is one.
func Dial(ctx context.Context, address string) (*websocket.Conn, error) {
	conn, _, err := websocket.DefaultDialer.DialContext(ctx, address, nil) //nolint:bodyclose // the dialer closes it
	if err == nil {
		conn.SetReadLimit(maxFrame)
	}
	return conn, err
}
