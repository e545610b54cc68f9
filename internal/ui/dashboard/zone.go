package dashboard

import (
	"time"

	"github.com/chela-agent/chela/internal/agent"
)

// zoneName names the agent's zone. The routes give every time in that zone, and the page shows it as it is given.
func zoneName(s *agent.Session) string {
	if s.Agent.Zone == time.Local { // The host's zone has no name that chela could find.
		return s.Runtime.Now().In(time.Local).Format("UTC-07:00")
	}
	return s.Agent.Zone.String()
}

// inZone returns Unix milliseconds as a time in a zone. Zero stays the zero time.
func inZone(ms int64, zone *time.Location) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).In(zone)
}

// zoneOf returns the zone in which the page shows an agent's times.
func zoneOf(rt *agent.Runtime, agentID string) *time.Location {
	a, err := rt.Config.Agents.Get(agentID)
	if err != nil { // The agent has been removed from the config.
		return time.Local
	}
	return a.Zone
}
