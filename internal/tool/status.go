package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Status is what the session_status card shows.
type Status struct {
	Now        time.Time // in the user's zone
	Zone       string    // its IANA name, if known
	TwelveHour bool

	Key                 string
	Model               string
	Thinking, Reasoning string
	ContextUsed, Window int // in tokens
}

func (s Status) String() string {
	clock, zone := "15:04", s.Now.Format("UTC-07:00")
	if s.TwelveHour {
		clock = "3:04 PM"
	}
	if s.Zone != "" {
		zone = s.Zone + ", " + zone
	}
	return fmt.Sprintf("Time: %s (%s)\nModel: %s\nContext: %d of %d tokens\nThinking: %s; reasoning: %s\nSession: %s",
		s.Now.Format("Monday 2006-01-02 "+clock), zone, s.Model, s.ContextUsed, s.Window, s.Thinking, s.Reasoning, s.Key)
}

// statusInput is OpenClaw's, where the tool also shows other sessions and switches the model.
type statusInput struct {
	SessionKey string `json:"sessionKey,omitempty"`
	Model      string `json:"model,omitempty"`
}

// SessionStatus returns the session_status tool.
func SessionStatus(status func() Status) Tool {
	return define(Tool{
		Name:        "session_status",
		Summary:     "time, model and context use",
		Description: "This session's status card.",
		Everyday:    true,
		unlisted:    []string{"sessionKey", "model"},
	}, func(_ context.Context, in statusInput, _ int) (Result, error) {
		s := status()
		if err := in.check(s); err != nil {
			return Result{}, err
		}
		return Result{Text: s.String()}, nil
	})
}

// check accepts only the session and the model that are in use.
func (in statusInput) check(s Status) error {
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
