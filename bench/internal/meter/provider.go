package meter

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A provider plays the model's side of the script in both wire formats, and answers at once.
type provider struct {
	keep func(id string, body []byte) error // nil keeps nothing

	mu       sync.Mutex
	biller   biller
	requests int
	turn     turn
	traffic  traffic
}

// traffic is what the provider saw during one turn.
type traffic struct {
	steps   []request // those with tools; one without, such as for a summary, is only billed
	charges []usage   // of every request
	bytes   int
	serving time.Duration // the provider's own time, which is not the runtime's
}

// An answer is the scripted model's move: a call of tool where that is set, else text.
type answer struct {
	id     string
	text   string
	tool   string
	input  readInput
	usage  usage
	output int // tokens
}

type readInput struct {
	Path string `json:"path"`
}

func newProvider(api API) *provider { return &provider{biller: newBiller(api)} }

func (p *provider) begin(t turn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turn, p.traffic = t, traffic{}
}

func (p *provider) end() traffic {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.traffic
}

func (p *provider) ServeHTTP(w http.ResponseWriter, hr *http.Request) {
	var write func(w io.Writer, a answer, stream bool)
	switch {
	case strings.HasSuffix(hr.URL.Path, "/messages"):
		write = writeAnthropic
	case strings.HasSuffix(hr.URL.Path, "/chat/completions"):
		write = writeOpenAI
	default:
		http.NotFound(w, hr)
		return
	}
	body, err := io.ReadAll(hr.Body)
	if err != nil {
		return // The client has gone.
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer func(start time.Time) { p.traffic.serving += time.Since(start) }(time.Now())
	r, err := parseRequest(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	a := p.respond(r)
	p.traffic.bytes += len(body)
	if p.keep != nil {
		if err := p.keep(a.id, body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if r.stream {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	write(w, a, r.stream)
}

func (p *provider) respond(r request) answer {
	a := answer{id: fmt.Sprintf("call%04d", p.requests), usage: p.biller.charge(r, p.turn.at)}
	p.requests++
	p.traffic.charges = append(p.traffic.charges, a.usage)
	isStep := len(r.tools) > 0
	if isStep {
		p.traffic.steps = append(p.traffic.steps, r)
	}
	if isStep && len(p.traffic.steps) == 1 && p.turn.read != "" {
		a.tool, a.input = "read", readInput{p.turn.read}
		if slices.Contains(r.tools, "read_file") { // PicoClaw's name for it
			a.tool = "read_file"
		}
		return a
	}
	a.text, a.output = p.turn.reply, p.biller.count(p.turn.reply)
	return a
}
