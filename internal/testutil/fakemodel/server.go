// Package fakemodel is a scripted model service for tests. It serves Anthropic's Messages,
// OpenAI's Chat Completions and Responses, and the APIs of Gemini, Ollama and Bedrock on
// loopback, and rejects what those services reject. It shares no code with the clients that it checks.
package fakemodel

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Key is the only key that a [Server] accepts.
const Key = "fake-model-key-0123456789"

// A Move is the answer to one request: an HTTP error if Status is set, else a stream.
type Move struct {
	// When reserves the move for a request whose [Request.Latest] items hold this
	// text, and that request takes it ahead of any unreserved move.
	When string

	Thinking string
	// Update is what Claude 5.5 and later say before a call. Only Messages sends it, and only when asked to.
	Update string
	Text   []string // an event for each chunk
	Calls  []Call
	Usage  *Usage // nil counts a token for every four bytes
	End    End

	Status  int
	Message string // of the error, or of a stream that ends in [Fail]; empty gives the status's name
	Header  http.Header
}

// A Call asks for a tool. The server numbers calls as it sends them: call_1, call_2 and so on.
type Call struct {
	Name, Arguments string

	id string
}

// parsed returns the arguments as a service that parses them sends them: it never passes on broken ones.
func (c Call) parsed() json.RawMessage {
	if !json.Valid([]byte(c.Arguments)) {
		return json.RawMessage("{}")
	}
	return json.RawMessage(c.Arguments)
}

// Usage counts tokens. The three kinds of input do not overlap.
type Usage struct{ Input, CacheRead, CacheWrite, Output int }

func (u *Usage) input() int { return u.Input + u.CacheRead + u.CacheWrite }

// End says how a stream ends, once a move's content is sent.
type End int

// The ways to end.
const (
	Finish   End = iota
	Limit        // properly, at the output limit
	Refuse       // properly, as the model declines
	Pause        // properly, asking to be continued; only Messages can
	Fail         // with an error event
	Truncate     // the body ends without the closing events
	Cut          // the connection drops
	Hang         // not until the client leaves
)

// A Server answers each valid request with its next move. It is safe for concurrent use.
type Server struct {
	URL string

	http *httptest.Server

	mu       sync.Mutex
	moves    []Move
	requests []Request
	arrived  chan struct{} // closed and replaced at each request
	faults   []string
	window   int
	calls    int
	paused   bool // the latest answer asked to be continued
	fallback func(Request) Move
	loaded   []object // Ollama's models that are in memory
}

// Start returns a running server, which the caller must close.
func Start() *Server {
	s := &Server{arrived: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(messagesFormat{}))
	mux.Handle("POST /v1/chat/completions", s.handler(chatFormat{}))
	mux.Handle("POST /v1/responses", s.handler(responsesFormat{}))
	mux.Handle("POST /v1beta/models/{model}", s.handler(geminiFormat{}))
	mux.Handle("POST /model/{model}/converse-stream", s.handler(bedrockFormat{}))
	mux.Handle("POST /api/chat", s.handler(ollamaFormat{}))
	mux.HandleFunc("POST /api/show", s.showOllamaModel)
	mux.HandleFunc("GET /api/ps", s.listLoadedModels)
	mux.Handle("POST /openai/v1/responses", s.handler(azureFormat{}))
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the server, and ends any stream that hangs.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Queue adds moves.
func (s *Server) Queue(moves ...Move) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moves = append(s.moves, moves...)
}

// Improvise answers each request for which no move is queued. No two calls of choose overlap.
func (s *Server) Improvise(choose func(Request) Move) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fallback = choose
}

// SetWindow makes the server reject a request of more tokens. Zero is no limit.
func (s *Server) SetWindow(tokens int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.window = tokens
}

// Requests returns those received so far, rejected ones included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await returns once n requests have been received in all.
func (s *Server) Await(ctx context.Context, n int) error {
	for {
		s.mu.Lock()
		got, arrived := len(s.requests), s.arrived
		s.mu.Unlock()
		if got >= n {
			return nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return fmt.Errorf("%d of %d requests arrived: %w", got, n, ctx.Err())
		}
	}
}

// Err reports what a client may have recovered from, but a test must not miss:
// a malformed request, a request with no move, and a move that is still unused.
func (s *Server) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	faults := slices.Clone(s.faults)
	for _, m := range s.moves {
		faults = append(faults, fmt.Sprintf("unused move: %+v", m))
	}
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("fake model: %s", strings.Join(faults, "\n"))
}

// A format is one wire format.
type format interface {
	// authorize returns the refusal for a request without the right key, or nil.
	authorize(h http.Header) *refusal
	// read fills in r from its body. An error is the service's wording for a 400.
	read(r *Request) error
	overflow(tokens, window int) *refusal
	errorBody(r refusal) object
	// begin streams a move's content, and end what follows it.
	begin(e events, r Request, m Move)
	end(e events, r Request, m Move)
	fail(e events, message string)
}

// A refusal is an HTTP error.
type refusal struct {
	status        int
	message, code string
}

func (s *Server) handler(f format) http.HandlerFunc {
	return func(w http.ResponseWriter, hr *http.Request) {
		body, err := io.ReadAll(hr.Body)
		if err != nil {
			return // the client left
		}
		r := Request{Header: hr.Header, Body: body, Model: hr.PathValue("model"), query: hr.URL.Query()}
		m, refused := s.answer(f, &r)
		for name, values := range m.Header {
			w.Header()[http.CanonicalHeaderKey(name)] = values
		}
		if refused != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(refused.status)
			_, _ = w.Write(encode(f.errorBody(*refused)))
			return
		}
		if r.Renewal {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(encode(wholeMessage(r, m)))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		f.begin(events{w}, r, m)
		switch m.End {
		case Fail:
			f.fail(events{w}, m.Message)
		case Truncate:
		case Cut:
			panic(http.ErrAbortHandler)
		case Hang:
			<-hr.Context().Done()
		default:
			f.end(events{w}, r, m)
		}
	}
}

// answer records r, and decides what it gets.
func (s *Server) answer(f format, r *Request) (Move, *refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.resumes = s.paused
	invalid := f.read(r)
	s.requests = append(s.requests, *r)
	close(s.arrived)
	s.arrived = make(chan struct{})

	if refused := f.authorize(r.Header); refused != nil {
		return Move{}, refused
	}
	if invalid != nil {
		return Move{}, s.fault(invalid.Error())
	}
	if s.window > 0 && r.Tokens() > s.window {
		return Move{}, f.overflow(r.Tokens(), s.window)
	}
	m, found := s.take(r.Latest())
	if !found && s.fallback != nil {
		m, found = s.fallback(*r), true
	}
	switch {
	case !found:
		return m, s.fault("no move is queued for this request")
	case m.Status != 0:
		return m, &refusal{status: m.Status, message: cmp.Or(m.Message, http.StatusText(m.Status), "Overloaded")}
	}
	s.paused = m.End == Pause
	return s.complete(m, r), nil
}

func (s *Server) fault(message string) *refusal {
	s.faults = append(s.faults, fmt.Sprintf("request %d: %s", len(s.requests), message))
	return &refusal{status: http.StatusBadRequest, message: message}
}

func (s *Server) take(latest Items) (Move, bool) {
	text := latest.String()
	i := slices.IndexFunc(s.moves, func(m Move) bool { return m.When != "" && strings.Contains(text, m.When) })
	if i < 0 {
		i = slices.IndexFunc(s.moves, func(m Move) bool { return m.When == "" })
	}
	if i < 0 {
		return Move{}, false
	}
	m := s.moves[i]
	s.moves = slices.Delete(s.moves, i, i+1)
	return m, true
}

// complete numbers a move's calls, and gives it a usage.
func (s *Server) complete(m Move, r *Request) Move {
	size := len(m.Thinking) + len(m.text())
	m.Calls = slices.Clone(m.Calls)
	for i, c := range m.Calls {
		s.calls++
		m.Calls[i].id = fmt.Sprint("call_", s.calls)
		size += len(c.Name) + len(c.Arguments)
	}
	m.Usage = cmp.Or(m.Usage, &Usage{Input: r.Tokens(), Output: tokens(size)})
	return m
}

func (m Move) text() string { return strings.Join(m.Text, "") }

// stop picks a format's word for why m ended.
func (m Move) stop(called string, words map[End]string) string {
	if m.End == Finish && len(m.Calls) > 0 {
		return called
	}
	return words[m.End]
}
