// Package httpapi is the gateway's HTTP interface, and the command line's client for it. It serves the OpenAI-style API,
// turns, webhooks, events and metrics, and decides who may reach a [Page]. It knows nothing of what that page shows.
package httpapi

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/gateway/webhook"
	"github.com/chela-agent/chela/internal/store"
)

const (
	maxBodyBytes   = 32 << 20
	maxHeaderBytes = 64 << 10

	headerTimeout = 5 * time.Second
	// clientTimeout is how long a client has to send a whole request, or to take one write.
	clientTimeout = 30 * time.Second
	// shutdownGrace is how long the last answers have to leave once the gateway has stopped.
	shutdownGrace = 2 * time.Second
)

// A Gateway is what the server needs of [gateway.Gateway], which documents the methods.
type Gateway interface {
	Run(ctx context.Context, ready func()) error
	Config() *config.Config
	Ask(context.Context, gateway.Request) (gateway.Answer, error)
	Questions() question.Board
	Channels() []account.Status
	Problem() string
}

// Options are what a server is made of. All must be set.
type Options struct {
	Gateway  Gateway
	Events   *events.Hub
	Stats    *gateway.Stats
	Page     Page
	Webhooks *webhook.Intake
	// Store keeps sign-in links, and the conversations that API clients can continue.
	Store *store.Store
	Now   func() time.Time
	Log   *slog.Logger
	// Mask hides secrets in the errors that reach callers.
	Mask func(string) string
	// IsMisuse reports whether an error says only that a chat command was mistyped, which is the caller's fault.
	IsMisuse func(error) bool
}

// A Page is an interface for browsers. Its routes answer only to the gateway's own origin, and to those that the config lists.
type Page struct {
	// Files are public. The keys are patterns of an [http.ServeMux].
	Files map[string]http.Handler
	// Queries need the token or a pass. Each is served at POST /chela/KEY.
	Queries map[string]Handler
	// Feed sends the page its events, until ctx ends or send reports false. It is served at GET /chela/feed.
	Feed func(ctx context.Context, send func(event any) bool)
	// Protect sets the headers of each answer that the page can get.
	Protect func(http.Header)
	// Warm is called when a visit is likely, as a sign-in link is being made. It returns at once.
	Warm func()
}

type server struct {
	Options
	auth authenticator
	// stopping ends when the gateway begins to stop, and stopped when its last turn has ended.
	stopping, stopped context.Context

	turnsInFlight, subscribers atomic.Int64
	unauthorized, overloaded   atomic.Int64
	// faultyOrigins is the last config whose allowed origins were logged as faulty. Requests need no token to meet that fault.
	faultyOrigins atomic.Pointer[config.Config]
}

// Serve runs a gateway, with its HTTP interface on l, until ctx ends.
func Serve(ctx context.Context, l net.Listener, opts Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stopped, markStopped := context.WithCancel(context.WithoutCancel(ctx))
	s := &server{Options: opts, auth: authenticator{config: opts.Gateway.Config, log: opts.Log}, stopping: ctx, stopped: stopped}
	web := &http.Server{
		Handler: s.routes(), ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: clientTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes,
	}
	warnOfMode(s.Gateway.Config().Gateway, s.Log)

	// It serves until the gateway has stopped, since a turn that is ending may yet need an approval.
	failure := make(chan error, 1)
	err := s.Gateway.Run(ctx, func() {
		go func() {
			failure <- web.Serve(l)
			stop()
		}()
		s.Log.Info("listening", "url", URL(l), "bound", l.Addr())
	})
	markStopped()
	select {
	case serveErr := <-failure:
		err = errors.Join(err, serveErr)
	default:
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = web.Shutdown(grace) // Close ends the connections that are left.
	return errors.Join(err, web.Close())
}

func (s *server) routes() http.Handler {
	openai := openAI{gateway: s.Gateway, store: s.Store, now: s.Now, log: s.Log, describe: s.describe}
	withToken := http.NewServeMux()
	withToken.Handle("GET /metrics", s.handle(s.metrics))
	withToken.Handle("GET /v1/models", s.handle(openai.ifEnabled(openai.listModels)))
	withToken.Handle("GET /v1/models/{name...}", s.handle(openai.ifEnabled(openai.showModel)))
	withToken.Handle("POST /v1/chat/completions", s.handle(openai.ifEnabled(s.limit(&s.turnsInFlight, openai.complete))))
	withToken.Handle("/", s.handle(notFound))

	withPass := http.NewServeMux()
	withPass.Handle("POST "+turnPath, s.handle(s.limit(&s.turnsInFlight, s.turn)))
	withPass.Handle("POST "+approvalPath, s.handle(s.approve))
	withPass.Handle("POST "+questionsPath, s.handle(JSON(s.listQuestions)))
	withPass.Handle("GET "+eventsPath, s.handle(s.limit(&s.subscribers, s.streamEvents)))
	withPass.Handle("GET "+feedPath, s.handle(s.limit(&s.subscribers, s.streamFeed)))
	for name, query := range s.Page.Queries {
		withPass.Handle("POST /chela/"+name, s.handle(query))
	}
	withPass.Handle("/", s.handle(notFound))

	all := http.NewServeMux()
	for pattern, files := range s.Page.Files {
		all.Handle(pattern, s.sameOrigin(files))
	}
	all.Handle("POST "+linkPath, s.sameOrigin(s.require(s.auth.hasToken, s.handle(s.makeLink))))
	all.Handle("POST "+signInPath, s.sameOrigin(s.require(s.maySignIn, s.handle(s.signIn))))
	all.Handle("/chela/", s.sameOrigin(s.require(s.auth.hasTokenOrPass, withPass)))
	all.HandleFunc("GET /healthz", s.healthz)
	all.Handle("/", s.require(s.auth.hasToken, withToken))
	return &webhooks{server: s, next: all}
}

// healthz needs no token, and so gives no cause.
func (s *server) healthz(w http.ResponseWriter, _ *http.Request) {
	status := http.StatusOK
	if s.Gateway.Problem() != "" {
		status = http.StatusServiceUnavailable
	}
	writeJSON(w, status, struct {
		OK bool `json:"ok"`
	}{status == http.StatusOK})
}
