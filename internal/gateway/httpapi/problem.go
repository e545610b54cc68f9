package httpapi

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/command"
)

// A problem is an error in the shape of OpenAI's.
type problem struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Code    string `json:"code"`
	status  int
}

type problemBody struct {
	Error *problem `json:"error"`
}

func (p *problem) Error() string { return p.Message }

func refuse(status int, code, format string, args ...any) *problem {
	p := &problem{Message: fmt.Sprintf(format, args...), Type: "invalid_request_error", Code: code, status: status}
	switch status {
	case http.StatusTooManyRequests:
		p.Type = "rate_limit_error"
	case http.StatusFailedDependency, http.StatusServiceUnavailable:
		p.Type = "server_error"
	}
	return p
}

func invalid(format string, args ...any) *problem {
	return refuse(http.StatusBadRequest, "invalid_request", format, args...)
}

// problemOf keeps 408, 429 and 5xx, which clients retry, for messages that were
// not taken: a turn that failed may have run tools, and must not run again unasked.
func (s *server) problemOf(err error) *problem {
	p, isProblem := errors.AsType[*problem](err)
	_, isMisuse := errors.AsType[command.Misuse](err)
	switch {
	case isProblem:
	case isMisuse:
		p = invalid("%v", err)
	case errors.Is(err, store.ErrFlood):
		s.overloaded.Add(1)
		p = refuse(http.StatusTooManyRequests, "rate_limit_exceeded", "%v; try again shortly", err)
	case errors.Is(err, gateway.ErrStopping):
		p = refuse(http.StatusFailedDependency, "turn_suspended", "%v", err)
	default:
		p = refuse(http.StatusFailedDependency, "turn_failed", "%v", err)
	}
	p.Message = s.mask(p.Message)
	return p
}

func (p *problem) write(w http.ResponseWriter) {
	w.Header().Set("Connection", "close") // or net/http would first wait for the rest of the request
	switch p.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, p.status, problemBody{p})
}
