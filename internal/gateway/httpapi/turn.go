package httpapi

import (
	"context"
	"net/http"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/guard/approval"
)

// These routes are for the command line and the page, and change with the binary.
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

// A frame is one message of a turn's stream. The last has the Answer, and any Error.
type frame struct {
	Event    *agent.TaggedEvent `json:"event,omitempty"`
	Question *question          `json:"question,omitempty"`
	Closed   string             `json:"closed,omitempty"` // the id of a question that needs no answer any more
	Answer   *gateway.Answer    `json:"answer,omitempty"`
	Error    *Error             `json:"error,omitempty"`
}

type question struct {
	ID      string           `json:"id"`
	Request approval.Request `json:"request"`
	Shown   string           `json:"shown"` // the request, in the only form that is safe to read
}

type approvalAnswer struct {
	ID     string          `json:"id"`
	Answer approval.Answer `json:"answer"`
}

// turn runs a turn, and streams its frames.
func (s *server) turn(w http.ResponseWriter, r *http.Request) error {
	var t turnRequest
	if err := readJSON(w, r, &t); err != nil {
		return err
	}
	out := newEventStream(w)
	defer out.close()
	emit := func(e agent.Event) { out.send(frame{Event: &agent.TaggedEvent{Event: e}}) }
	request := gateway.Request{Address: t.Address, Message: t.Message, Emit: emit}
	if t.Approves {
		request.Asker = s.askOver(out)
	}
	answer, err := s.Gateway.Ask(r.Context(), request)
	last := frame{Answer: &answer}
	if err != nil {
		last.Error = s.describe(err)
	}
	out.send(last)
	return nil
}

// askOver returns an asker that sends its questions down a stream. The answers come to approvalPath.
func (s *server) askOver(out *eventStream) approval.Asker {
	return func(ctx context.Context, request approval.Request) (approval.Answer, error) {
		var asked string
		defer func() { out.send(frame{Closed: asked}) }()
		return s.Gateway.Asker(func(_ context.Context, id string, request approval.Request) error {
			asked = id
			out.send(frame{Question: &question{id, request, request.String()}})
			return nil
		})(ctx, request)
	}
}

func (s *server) approve(w http.ResponseWriter, r *http.Request) error {
	var a approvalAnswer
	if err := readJSON(w, r, &a); err != nil {
		return err
	}
	if !s.Gateway.Approve(a.ID, a.Answer) {
		return Refuse(http.StatusNotFound, "not_open", "no request with that id is open; it may have timed out")
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
