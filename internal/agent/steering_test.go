package agent_test

import (
	"context"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/llm"
)

// oneSteer has a message, once its text is set, until that is taken.
type oneSteer struct{ text string }

func (o *oneSteer) Next(context.Context) (agent.Steer, bool, error) {
	return agent.Steer{Message: agent.Message{Text: o.text}, Taken: func() { o.text = "" }}, o.text != "", nil
}

// steer runs a turn during whose first request a message arrives, and returns what is left of that.
func (r *rig) steer(text string) (left string) {
	var steering oneSteer
	r.script = []move{func(ctx context.Context, request llm.Request) (llm.Response, error) {
		steering.text = text
		return reads("AGENTS.md")(ctx, request)
	}}
	r.check(r.with(r.t.Context(), func(s *agent.Session) error {
		_, err := s.Turn(r.t.Context(), agent.Message{Text: "Begin.", Steering: &steering}, r.emit)
		return err
	}))
	return steering.text
}

func TestSteeringKeepsThePrefixAndTheThinking(t *testing.T) {
	r := newRig(t, t.TempDir())
	left := r.steer("In blue.")
	got := transcript(r.last())
	if left != "" || !extends(r.last(), r.requests[0]) || !strings.Contains(got, "+thinking") || !strings.HasSuffix(got, "07:00] In blue.\n") {
		t.Errorf("left %q, history:\n%s", left, got)
	}
}

func TestAMessageThatIsTooLargeToSteerWaitsAndHoldsUpNoCall(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(16_000, "")
	if left := r.steer(prose(2000)); left == "" || !strings.Contains(transcript(r.last()), "Be kind.") || !r.warned("wait for the next turn") {
		t.Errorf("history:\n%.1000s", transcript(r.last()))
	}
}
