package httpapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/guard/approval"
)

// These routes are for the command line and the page, and change with the binary.
const (
	turnPath      = "/chela/turn"
	approvalPath  = "/chela/approval"
	questionsPath = "/chela/questions"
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
	Question *questionView      `json:"question,omitempty"`
	Closed   string             `json:"closed,omitempty"` // the id of a question that needs no answer any more
	Answer   *gateway.Answer    `json:"answer,omitempty"`
	Error    *Error             `json:"error,omitempty"`
	Stopped  bool               `json:"stopped,omitempty"` // Error is [gateway.ErrStopped].
}

type questionView struct {
	ID      string            `json:"id"`
	Request approval.Request  `json:"request"`
	Shown   string            `json:"shown"` // the request, in the only form that is safe to read
	Asker   string            `json:"asker"`
	Choices []question.Choice `json:"choices"`
	Key     string            `json:"key"` // of the conversation that asks
}

func viewOf(q question.Question) questionView {
	return questionView{q.ID, q.Request, q.Request.String(), q.Asker(), q.Choices(), q.Run.Work.Address.Key}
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
		request.Show = showOver(out)
	}
	answer, err := s.Gateway.Ask(r.Context(), request)
	last := frame{Answer: &answer, Stopped: errors.Is(err, gateway.ErrStopped)}
	if err != nil {
		last.Error = s.describe(err)
	}
	out.send(last)
	return nil
}

// showOver returns what sends a turn's questions down its stream. The answers come to approvalPath.
func showOver(out *eventStream) func(question.Question) (hide func()) {
	return func(q question.Question) func() {
		out.send(frame{Question: new(viewOf(q))})
		return func() { out.send(frame{Closed: q.ID}) }
	}
}

// listQuestions gives every open question, so that the page can show those that it did not see asked.
func (s *server) listQuestions(ctx context.Context, _ struct{}) ([]questionView, error) {
	open, err := question.ListOpen(ctx, s.Store)
	views := make([]questionView, len(open))
	for i, q := range open {
		views[i] = viewOf(q)
	}
	return views, err
}

func (s *server) approve(w http.ResponseWriter, r *http.Request) error {
	var a approvalAnswer
	if err := readJSON(w, r, &a); err != nil {
		return err
	}
	_, err := s.Gateway.Questions().Answer(r.Context(), a.ID, a.Answer)
	switch {
	case errors.Is(err, question.ErrNotOpen):
		return Refuse(http.StatusNotFound, "not_open", "%v", err)
	case err != nil:
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
