package tool

import (
	"fmt"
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
