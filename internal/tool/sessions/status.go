package sessions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/tool"
)

// statusInput is OpenClaw's input, where the tool also shows other sessions and switches the model.
type statusInput struct {
	SessionKey string `json:"sessionKey,omitempty"`
	Model      string `json:"model,omitempty"`
}

// StatusTool is the [tool.Source] of session_status.
func StatusTool(run *tool.Run) []tool.Tool { return []tool.Tool{statusTool(run.Turn.Status)} }

func statusTool(status func() tool.Status) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "session_status",
		Summary:     "time, model and context use",
		Description: "This session's status card.",
		Everyday:    true,
		Unlisted:    []string{"sessionKey", "model"},
	}, func(_ context.Context, in statusInput, _ int) (tool.Result, error) {
		s := status()
		if err := in.check(s); err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: s.String()}, nil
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
