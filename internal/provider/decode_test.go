package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/llm"
)

// oddStreams returns streams that are unusual or wrong. Each is named "api: what it shows", and has an event a line.
func oddStreams(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile("testdata/streams.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

// A parrot answers with the events that it is handed, and checks nothing.
type parrot struct {
	url     string
	replies chan string
	bodies  chan []byte
}

func newParrot(t testing.TB) *parrot {
	p := &parrot{replies: make(chan string, 1), bodies: make(chan []byte, 1)}
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.bodies <- body
		for line := range strings.Lines(<-p.replies) {
			if r.URL.Path != "/api/chat" { // Ollama sends bare lines.
				line = "data: " + line + "\n"
			}
			fmt.Fprint(w, line)
		}
	}))
	t.Cleanup(s.Close)
	p.url = s.URL
	return p
}

// exchange returns the answer that events make, and the messages in which it is then sent back.
func (p *parrot) exchange(t *testing.T, api, events string) (res llm.Response, sentBack []json.RawMessage, err error) {
	client, err := Open(Describe("local", "m"), Endpoint{BaseURL: p.url, API: api, Options: Options{OwnContextSize: true}})
	if err != nil {
		t.Skip(err)
	}
	req := hello()
	p.replies <- events
	res, err = client.Stream(t.Context(), req, nil)
	<-p.bodies
	if err != nil {
		return res, nil, err
	}
	req.Messages = append(req.Messages, res.Message)
	p.replies <- events
	if _, err := client.Stream(t.Context(), req, nil); err != nil {
		t.Fatalf("the answer cannot be sent back: %v", err)
	}
	var body struct{ Messages, Input, Contents []json.RawMessage }
	if err := json.Unmarshal(<-p.bodies, &body); err != nil {
		t.Fatal(err)
	}
	return res, slices.Concat(body.Messages, body.Input, body.Contents)[1:], nil
}

func TestOddStreams(t *testing.T) {
	var got strings.Builder
	p := newParrot(t)
	for _, stream := range oddStreams(t) {
		api, _, _ := strings.Cut(stream.Name, ":")
		res, sentBack, err := p.exchange(t, api, string(stream.Data))
		fmt.Fprintf(&got, "%s\n\t%q, stop %d, usage %v\n", stream.Name, res.Message.Text, res.Stop, res.Usage)
		for _, call := range res.Message.Calls {
			fmt.Fprintf(&got, "\tcall %s %s %s\n", call.ID, call.Name, call.Arguments)
		}
		if e, ok := errors.AsType[*llm.Error](err); ok {
			fmt.Fprintf(&got, "\ttransient %t: %s\n", e.Kind == llm.Transient, strings.ReplaceAll(e.Message, p.url, "URL"))
		}
		if replay := res.Message.Replay; replay != nil {
			fmt.Fprintf(&got, "\tstored %s\n\tsent back %s\n", replay.Data, sentBack)
		}
	}
	golden.Check(t, "streams.txt", regexp.MustCompile(`\b[A-Z2-7]{9}\b`).ReplaceAllString(got.String(), "RANDOM"))
}

// Run it with -fuzzminimizetime 1x: coverage varies with the connection, so minimising never settles.
func FuzzStream(f *testing.F) {
	for _, stream := range oddStreams(f) {
		api, _, _ := strings.Cut(stream.Name, ":")
		f.Add(api, string(stream.Data))
	}
	p := newParrot(f)
	f.Fuzz(func(t *testing.T, api, events string) {
		res, _, err := p.exchange(t, api, events)
		if _, classified := errors.AsType[*llm.Error](err); err != nil && (!classified || res.Message.Calls != nil) {
			t.Fatalf("got %+v, %v", res, err)
		}
		for _, call := range res.Message.Calls {
			if call.ID == "" {
				t.Fatalf("a call has no id: %+v", call)
			}
		}
	})
}

// BenchmarkStream times a call over loopback, at the sizes of a first request, a late one and ten times that.
func BenchmarkStream(b *testing.B) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		// Each format skips the others' events.
		fmt.Fprint(w, "data: {\"type\":\"message_stop\"}\n\ndata: {\"type\":\"response.completed\"}\n\n"+
			"data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n")
	}))
	defer s.Close()
	kilobyte := strings.Repeat("A line of \"text\" to send.\n", 38)
	for _, ref := range everyFormat[:3] {
		for _, size := range []int{40, 400, 4000} {
			req := llm.Request{System: strings.Repeat(kilobyte, 25), Tools: []llm.Tool{readTool}}
			for i := range (size - 25) / 3 {
				call := llm.ToolCall{ID: fmt.Sprint("call_", i), Name: "read", Arguments: `{"path":"a"}`}
				req.Messages = append(req.Messages, user(kilobyte),
					llm.Message{Role: llm.Assistant, Text: kilobyte, Calls: []llm.ToolCall{call}},
					llm.Message{Role: llm.ToolResult, Text: kilobyte, CallID: call.ID})
			}
			b.Run(fmt.Sprintf("%s/%dKB", describe(ref).API, size), func(b *testing.B) {
				client := open(b, ref, s.URL)
				b.ReportAllocs()
				for b.Loop() {
					if _, err := client.Stream(b.Context(), req, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
