package dashboard

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/ui/advice"
)

// An adviceView is `chela context advise --json`, with the words of the text form.
type adviceView struct {
	Findings []adviceFinding `json:"findings"`
	Saving   advice.Saving   `json:"saving"`
	Basis    string          `json:"basis"`
}

// An adviceFinding is one thing to mend.
type adviceFinding struct {
	advice.Finding
	Heading string `json:"heading"` // the same for all of its kind
	Spans   string `json:"spans"`   // its lines, as in "3-5,9"
}

// showAdvice examines the files and skills of an agent's main conversation.
func showAdvice(ctx context.Context, rt *agent.Runtime, addr agent.Address) (adviceView, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return adviceView{}, err
	}
	found, err := advice.New(ctx, s)
	shown := adviceView{Findings: []adviceFinding{}, Saving: found.Saving, Basis: found.Basis.String()}
	for _, f := range found.Findings {
		shown.Findings = append(shown.Findings, adviceFinding{f, f.Kind.Heading(), f.LineSpans()})
	}
	return shown, err
}
