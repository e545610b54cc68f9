package httpapi

import (
	"context"
	"net/http"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/guard/approval"
)

// These are for the command line and the page, and change with the binary.
const (
	turnPath     = "/chela/turn"
	approvalPath = "/chela/approval"
)

type turnRequest struct {
	Address agent.Address `json:"address"`
	Message agent.Message `json:"message"`
	// Approves says that a person is there to approve commands.
	Approves bool `json:"approves"`
}

// A frame is one event of a turn's stream. The last has the Answer, and any Error.
type frame struct {
	Event    *agent.TaggedEvent `json:"event,omitempty"`
	Question *question          `json:"question,omitempty"`
	Closed   string             `json:"closed,omitempty"` // the id of a question that needs no answer any more
	Answer   *gateway.Answer    `json:"answer,omitempty"`
	Error    *problem           `json:"error,omitempty"`
}

type question struct {
	ID      string           `json:"id"`
	Request approval.Request `json:"request"`
	Shown   string           `json:"shown"` // the request, in the only form that is safe to read
}

type verdict struct {
	ID     string          `json:"id"`
	Answer approval.Answer `json:"answer"`
}

func (s *server) turn(w http.ResponseWriter, r *http.Request) error {
	var t turnRequest
	if err := readJSON(w, r, &t); err != nil {
		return err
	}
	out := newStream(w)
	defer out.close()
	request := gateway.Request{Address: t.Address, Message: t.Message, Emit: func(e agent.Event) { out.send(frame{Event: &agent.TaggedEvent{Event: e}}) }}
	if t.Approves {
		request.Asker = s.askOver(out)
	}
	answer, err := s.Ask(r.Context(), request)
	last := frame{Answer: &answer}
	if err != nil {
		last.Error = s.problemOf(err)
	}
	out.send(last)
	return nil
}

func (s *server) askOver(out *stream) approval.Asker {
	return func(ctx context.Context, request approval.Request) (approval.Answer, error) {
		var asked string
		defer func() { out.send(frame{Closed: asked}) }()
		return s.Asker(func(_ context.Context, id string, request approval.Request) error {
			asked = id
			out.send(frame{Question: &question{id, request, request.String()}})
			return nil
		})(ctx, request)
	}
}

func (s *server) approve(w http.ResponseWriter, r *http.Request) error {
	var v verdict
	if err := readJSON(w, r, &v); err != nil {
		return err
	}
	if !s.Approve(v.ID, v.Answer) {
		return refuse(http.StatusNotFound, "not_open", "no request with that id is open; it may have timed out")
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
