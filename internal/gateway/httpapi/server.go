// Package httpapi is the gateway's HTTP interface, and the command line's client for it.
package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/gateway"
)

const (
	maxBodyBytes = 32 << 20
	// maxInFlight bounds the requests for a turn that are being read, waiting or answered.
	maxInFlight = 1024

	headerPatience = 5 * time.Second
	// patience is for a client to send a whole request, or to take one write.
	patience = 30 * time.Second
	// farewell is how long the last answers have to leave once the gateway has stopped.
	farewell = 2 * time.Second
)

type server struct {
	*gateway.Gateway
	mask     func(string) string
	door     doorkeeper
	stopping <-chan struct{}

	inFlight, unauthorized, overloaded atomic.Int64
}

// Serve runs a gateway, with its HTTP interface on l, until ctx ends. Errors reach callers through mask.
func Serve(ctx context.Context, l net.Listener, g *gateway.Gateway, mask func(string) string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{Gateway: g, mask: mask, door: doorkeeper{config: g.Config, log: g.Log}, stopping: ctx.Done()}
	web := &http.Server{
		Handler: s.routes(), ErrorLog: slog.NewLogLogger(g.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerPatience, ReadTimeout: patience, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes,
	}
	warnOfMode(g.Config(), g.Log)

	// It serves until the gateway has stopped, since a turn that is ending may yet need an approval.
	failure := make(chan error, 1)
	err := g.Run(ctx, func() {
		go func() {
			failure <- web.Serve(l)
			stop()
		}()
		g.Log.Info("listening", "url", URL(l), "bound", l.Addr())
	})
	select {
	case serveErr := <-failure:
		err = errors.Join(err, serveErr)
	default:
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = web.Shutdown(last) // Close ends what is left
	return errors.Join(err, web.Close())
}

func (s *server) routes() http.Handler {
	private := http.NewServeMux()
	private.Handle("GET /metrics", s.handle(s.metrics))
	private.Handle("GET /v1/models", s.handle(s.ifEnabled(s.listModels)))
	private.Handle("GET /v1/models/{name...}", s.handle(s.ifEnabled(s.showModel)))
	private.Handle("POST /v1/chat/completions", s.handle(s.ifEnabled(s.bounded(s.complete))))
	private.Handle("/", s.handle(notFound))

	public := http.NewServeMux()
	s.mountPage(public)
	public.Handle("GET /healthz", http.HandlerFunc(s.healthz))
	public.Handle("/", s.only(s.door.admits, private))
	return public
}

// healthz needs no token, and so gives no cause.
func (s *server) healthz(w http.ResponseWriter, _ *http.Request) {
	status := http.StatusOK
	if s.Problem() != "" {
		status = http.StatusServiceUnavailable
	}
	writeJSON(w, status, struct {
		OK bool `json:"ok"`
	}{status == http.StatusOK})
}

// only lets in the requests whose Authorization header admits accepts.
func (s *server) only(admits func(authorization string) bool, next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if !admits(r.Header.Get("Authorization")) {
			s.unauthorized.Add(1)
			return refuse(http.StatusUnauthorized, "invalid_api_key", "send the gateway's token or password as `Authorization: Bearer TOKEN`")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func notFound(_ http.ResponseWriter, r *http.Request) error {
	return refuse(http.StatusNotFound, "unknown_url", "there is no %s %.80q here", r.Method, r.URL.Path)
}

func page(contentType, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, text)
	}
}

// A handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (s *server) handle(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := h(w, r); err != nil {
			p := s.problemOf(err)
			s.Log.Debug("request refused", "from", r.RemoteAddr, "status", p.status, "reason", p.Message)
			p.write(w)
		}
	}
}

// bounded refuses a turn before reading it if the gateway cannot take one now.
func (s *server) bounded(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		defer s.inFlight.Add(-1)
		if s.inFlight.Add(1) > maxInFlight {
			s.overloaded.Add(1)
			return refuse(http.StatusTooManyRequests, "rate_limit_exceeded", "%d requests are under way already; try again shortly", maxInFlight)
		}
		select {
		case <-s.stopping:
			return refuse(http.StatusServiceUnavailable, "stopping", "the gateway is stopping, so the message was not taken")
		default:
			return h(w, r)
		}
	}
}

func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "request_too_large", "the request is over the limit of %d MiB", maxBodyBytes>>20)
	if r.ContentLength > maxBodyBytes {
		return tooLarge
	}
	// Only once the body is read to its end does net/http notice a caller that leaves.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "request_timeout", "the request did not arrive within %v", patience)
	} else if err != nil {
		return invalid("the request broke off: %v", err)
	}
	err = json.Unmarshal(body, into)
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return invalid("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "the request"), mismatch.Value)
	} else if err != nil {
		return invalid("the request is not JSON: %v", err)
	}
	return nil
}

// writeJSON ignores a failure, which means that the caller has left.
func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	w.WriteHeader(status)
	_, _ = w.Write(append(encode(value), '\n'))
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // this package's types all have a JSON form
	return data
}
