package httpapi

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/store"
)

// An Error is an answer that is no success, in the shape of OpenAI's errors.
type Error struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Code    string `json:"code"`
	status  int
}

type errorBody struct {
	Error *Error `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Refuse returns the error for a [Handler] to answer with an HTTP status, a code for programs, and a message for people.
func Refuse(status int, code, format string, args ...any) *Error {
	e := &Error{Message: fmt.Sprintf(format, args...), Type: "invalid_request_error", Code: code, status: status}
	switch status {
	case http.StatusTooManyRequests:
		e.Type = "rate_limit_error"
	case http.StatusFailedDependency, http.StatusServiceUnavailable:
		e.Type = "server_error"
	}
	return e
}

func invalid(format string, args ...any) *Error {
	return Refuse(http.StatusBadRequest, "invalid_request", format, args...)
}

// describe returns an error as a caller is to get it. It keeps 408, 429 and 5xx, which clients retry, for
// messages that were not taken: a turn that failed may have run tools, and must not run again unasked.
func (s *server) describe(err error) *Error {
	e, described := errors.AsType[*Error](err)
	switch {
	case described:
	case s.IsMisuse(err):
		e = invalid("%v", err)
	case errors.Is(err, store.ErrFlood):
		s.overloaded.Add(1)
		e = Refuse(http.StatusTooManyRequests, "rate_limit_exceeded", "%v; try again shortly", err)
	case errors.Is(err, gateway.ErrStopping):
		e = Refuse(http.StatusFailedDependency, "turn_suspended", "%v", err)
	default:
		e = Refuse(http.StatusFailedDependency, "turn_failed", "%v", err)
	}
	e.Message = s.Mask(e.Message)
	return e
}

func (e *Error) write(w http.ResponseWriter) {
	w.Header().Set("Connection", "close") // Otherwise net/http would first wait for the rest of the request.
	switch e.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, e.status, errorBody{e})
}
