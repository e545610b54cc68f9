package sessions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool"
)

// statusInput is OpenClaw's input, where the tool also shows other sessions and switches the model.
type statusInput struct {
	SessionKey string `json:"sessionKey,omitempty"`
	Model      string `json:"model,omitempty"`
}

// Spending describes what an agent has spent.
type Spending func(context.Context, config.Agent) (string, error)

// StatusTool returns the source of session_status. Only a private run is told what was spent.
func StatusTool(spending Spending) tool.Source {
	return func(run *tool.Run) []tool.Tool { return []tool.Tool{statusTool(run, spending)} }
}

func statusTool(run *tool.Run, spending Spending) tool.Tool {
	summary := "time, model, context use and spending"
	if run.Policy.Shared {
		summary = "time, model and context use"
	}
	return tool.Define(tool.Tool{
		Name:        "session_status",
		Summary:     summary,
		Description: "This session's status card.",
		Everyday:    true,
		Unlisted:    []string{"sessionKey", "model"},
	}, func(ctx context.Context, in statusInput, _ int) (tool.Result, error) {
		s := run.Turn.Status()
		if err := in.check(s); err != nil {
			return tool.Result{}, err
		}
		if run.Policy.Shared {
			return tool.Result{Text: s.String()}, nil
		}
		spent, err := spending(ctx, run.Agent)
		if err != nil { // The model may have come for the time.
			spent = "Spent: not known, as " + err.Error()
		}
		return tool.Result{Text: s.String() + "\n" + spent}, nil
	})
}

// check accepts only the session and the model that are in use.
func (in statusInput) check(s tool.Status) error {
	_, agentAndKey, _ := strings.Cut(s.Key, ":")
	_, shortKey, _ := strings.Cut(agentAndKey, ":")
	_, modelID, _ := strings.Cut(s.Model, "/")
	switch {
	case !slices.Contains([]string{"", "current", s.Key, shortKey}, strings.ToLower(in.SessionKey)):
		return fmt.Errorf("sessionKey can only be this session's, %s; leave it out", s.Key)
	case !slices.Contains([]string{"", s.Model, modelID}, in.Model):
		return fmt.Errorf("model cannot be changed here, and is still %s; the user can change it with /model", s.Model)
	}
	return nil
}
