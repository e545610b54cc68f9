package agent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
)

func TestResets(t *testing.T) {
	const (
		group   = "telegram:group:-1"
		evening = "2027-01-11T22:00:00+01:00"
		week    = 7 * 24 * time.Hour
	)
	for _, c := range []struct {
		session, key, start string
		wait                time.Duration
		reset               bool
	}{
		{"", "", evening, week, false},
		{`reset: {}`, "", evening, 6*time.Hour - time.Second, false},
		{`reset: {}`, "", evening, 6 * time.Hour, true},
		{`reset: {mode: "daily", atHour: 0}`, "", evening, 2 * time.Hour, true},
		{`reset: {mode: "daily", idleMinutes: 30}`, "", evening, time.Hour, true},
		{`reset: {mode: "idle"}`, "", evening, time.Hour, false},
		{`reset: {mode: "idle"}`, "", evening, 61 * time.Minute, true},
		{`reset: {mode: "idle", idleMinutes: 1e12}`, "", evening, week, false},
		{`idleMinutes: 600`, "", evening, 9 * time.Hour, false},
		{`idleMinutes: 600`, "", evening, 11 * time.Hour, true},
		{`resetByType: {group: {mode: "idle"}}`, "", evening, week, false},
		{`resetByType: {group: {mode: "idle"}}`, group, evening, week, true},
		{`resetByType: {group: {mode: "idle"}}`, group + ":topic:7", evening, week, false},
		{`reset: {}, resetByType: {dm: {mode: "none"}}`, "", evening, week, false},
		{`reset: {atHour: 23}, resetByType: {thread: {idleMinutes: 600}}`, group + ":topic:7", evening, time.Hour, true},
		{`reset: {idleMinutes: 5}, resetByChannel: {telegram: {mode: "daily"}}`, group, evening, time.Hour, false},
		{`reset: {}`, "subagent:1", evening, week, false},
		{`reset: {atHour: 24}`, "", evening, week, false},
		{`reset: {atHour: 2}`, "", "2027-03-28T01:59:00+01:00", time.Minute, true}, // the hour is skipped
		{`reset: {atHour: 2}`, "", "2027-10-31T02:30:00+02:00", time.Hour, false},  // the hour is repeated
	} {
		r := newRig(t, t.TempDir())
		r.write("../chela.json", strings.Replace(strings.Replace(r.read("../chela.json"), "UTC", "Europe/Berlin", 1), "{", "{session: {"+c.session+"},", 1))
		r.address = agent.Address{Key: c.key}
		var err error
		r.now, err = time.Parse(time.RFC3339, c.start)
		r.check(err)
		r.send("First.")
		r.wait(c.wait)
		if kept := strings.Contains(transcript(r.send("Second.")), "First."); kept == c.reset {
			t.Errorf("{%s} in %q after %v: reset is %v", c.session, c.key, c.wait, !kept)
		}
		if r.warned("atHour: expected an hour from 0 to 23") != strings.Contains(c.session, "24") {
			t.Errorf("{%s}: events %v", c.session, r.events)
		}
	}
}
