package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// maxInFlight bounds the requests for a turn that are being read, waiting or answered. It bounds the event streams too.
const maxInFlight = 1024

// A Handler answers a request. It returns an error only if it has written nothing, and the server then answers with that.
type Handler func(http.ResponseWriter, *http.Request) error

// JSON returns a handler that answers a request in JSON with what a function makes of it.
func JSON[Request, Response any](answer func(context.Context, Request) (Response, error)) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var request Request
		if err := readJSON(w, r, &request); err != nil {
			return err
		}
		response, err := answer(r.Context(), request)
		if err != nil {
			return err
		}
		writeJSON(w, http.StatusOK, response)
		return nil
	}
}

func (s *server) handle(h Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			refusal := s.describe(err)
			s.Log.Debug("request refused", "from", r.RemoteAddr, "status", refusal.status, "reason", refusal.Message)
			refusal.write(w)
		}
	}
}

// require refuses each request whose Authorization header is not accepted.
func (s *server) require(accepts func(authorization string) bool, next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if !accepts(r.Header.Get("Authorization")) {
			s.unauthorized.Add(1)
			return Refuse(http.StatusUnauthorized, "invalid_api_key", "send the gateway's token or password as `Authorization: Bearer TOKEN`")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// limit refuses a request, before reading it, if too many of its kind are under way or the gateway is stopping.
func (s *server) limit(inFlight *atomic.Int64, h Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		count := inFlight.Add(1)
		defer inFlight.Add(-1)
		switch {
		case count > maxInFlight:
			s.overloaded.Add(1)
			return Refuse(http.StatusTooManyRequests, "rate_limit_exceeded", "%d requests are under way already; try again shortly", maxInFlight)
		case s.stopping.Err() != nil:
			return Refuse(http.StatusServiceUnavailable, "stopping", "the gateway is stopping, so the message was not taken")
		}
		return h(w, r)
	}
}

func notFound(_ http.ResponseWriter, r *http.Request) error {
	return Refuse(http.StatusNotFound, "unknown_url", "there is no %s %.80q here", r.Method, r.URL.Path)
}

func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	tooLarge := Refuse(http.StatusRequestEntityTooLarge, "request_too_large", "the request is over the limit of %d MiB", maxBodyBytes>>20)
	if r.ContentLength > maxBodyBytes {
		return tooLarge
	}
	// Only once the body is read to its end does net/http notice a caller that leaves.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	_, overLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case overLimit:
		return tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Refuse(http.StatusRequestTimeout, "request_timeout", "the request did not arrive within %v", clientTimeout)
	case err != nil:
		return invalid("the request broke off: %v", err)
	}
	err = json.Unmarshal(body, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "the request"), mismatch.Value)
	}
	if err != nil {
		return invalid("the request is not JSON: %v", err)
	}
	return nil
}

// writeJSON ignores a failure, which means that the caller has left.
func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(clientTimeout))
	w.WriteHeader(status)
	_, _ = w.Write(append(encode(value), '\n'))
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // Every type that is served has a JSON form.
	return data
}
