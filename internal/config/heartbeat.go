package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
)

const (
	defaultHeartbeatEvery  = 30 * time.Minute
	defaultHeartbeatPrompt = "Do the tasks in HEARTBEAT.md that are due now. Invent none."
)

// Heartbeat is an agent's heartbeat over agents.defaults.heartbeat. The agents with a heartbeat
// block of their own have heartbeats or, if there are none, the default agent has.
type Heartbeat struct {
	Every time.Duration // zero if the agent has no heartbeats
	Hours ActiveHours
	// Target is "last", "none" or a chat service, on which To and Account name a chat.
	Target, To, Account string
	Model               string // "provider/id", or "" for the agent's
	Prompt              string
	AckMaxChars         int // of a remark beside HEARTBEAT_OK that is dropped with it; zero unless set
	// Asked says that the config sets an interval or a prompt.
	Asked bool
}

// ActiveHours is a stretch of each day, which may span midnight. The zero value is all day.
type ActiveHours struct {
	start, end int // minutes
	zone       *time.Location
}

// setDefaultZone gives hours that name no zone the user's.
func (h *ActiveHours) setDefaultZone(zone *time.Location) {
	if h.zone == nil && h.start != h.end {
		h.zone = zone
	}
}

// Contain reports whether t is within the hours, by the wall clock. The end is not included.
func (h ActiveHours) Contain(t time.Time) bool {
	if h.zone == nil {
		return true
	}
	hour, minute, _ := t.In(h.zone).Clock()
	minute += 60 * hour
	if h.start < h.end {
		return h.start <= minute && minute < h.end
	}
	return h.start <= minute || minute < h.end
}

type heartbeatSettings struct {
	Every       Text `key:"every,scalar"`
	Start       Text `key:"activeHours.start"`
	End         Text `key:"activeHours.end"`
	Zone        Text `key:"activeHours.timezone"`
	Target      Text `key:"target"`
	To          Text `key:"to,scalar"`
	Account     Text `key:"accountId,scalar"`
	Model       Text `key:"model"`
	Prompt      Text `key:"prompt"`
	AckMaxChars int  `key:"ackMaxChars,zero"`
}

// heartbeat resolves the settings of an agent that has heartbeats. With a fault it has none.
func (r *resolver) heartbeat(written Part[heartbeatSettings]) Part[Heartbeat] {
	s, err := written.Get()
	if err != nil {
		return Part[Heartbeat]{Err: err}
	}
	h := Heartbeat{
		Every: r.interval(s.Every), Hours: r.activeHours(s), AckMaxChars: s.AckMaxChars, Asked: s.Every.IsSet() || s.Prompt.IsSet(),
		Target: strings.ToLower(r.text(s.Target)), To: r.text(s.To), Account: r.text(s.Account),
		Prompt: cmp.Or(strings.TrimSpace(r.text(s.Prompt)), defaultHeartbeatPrompt),
	}
	if h.Target == "" || h.Target == "owner" {
		h.Target = "last"
	}
	if s.Model.IsSet() {
		h.Model = r.model(s.Model).String()
	}
	if err := r.finishPart(); err != nil {
		return Part[Heartbeat]{Err: err}
	}
	return Part[Heartbeat]{Value: h}
}

// interval reads a length of time, in which a bare number means minutes.
func (r *resolver) interval(t Text) time.Duration {
	text := r.text(t)
	if text == "" {
		return defaultHeartbeatEvery
	}
	if strings.Trim(text, "0123456789.") == "" {
		text += "m"
	}
	every, err := timespan.Parse(text)
	if err != nil || every > 0 && every < time.Second {
		r.reject(t, `expected a second or more, such as "45s", "30m" or "2h", or "0m" for never; found %.40q`, text)
	}
	return every
}

func (r *resolver) activeHours(s heartbeatSettings) ActiveHours {
	h := ActiveHours{start: r.minuteOfDay(s.Start, "00:00"), end: r.minuteOfDay(s.End, "24:00")}
	if h.start == h.end {
		r.reject(s.End.Or(s.Start), `the hours start and end at the same time; all day is "00:00" to "24:00"`)
	}
	name := r.text(s.Zone)
	switch name {
	case "", "user":
	case "local":
		h.zone, _ = r.zones.host(r.source.Env.Get("TZ"))
	default:
		h.zone = r.zones.named(name)
		if h.zone == nil {
			r.reject(s.Zone, `expected "user", "local" or an IANA zone such as Europe/Berlin, found %.40q`, name)
		}
	}
	return h
}

func (r *resolver) minuteOfDay(t Text, otherwise string) int {
	text := cmp.Or(r.text(t), otherwise)
	if text == "24:00" {
		return 24 * 60
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		r.reject(t, `expected a time of day such as "08:30", found %.40q`, text)
	}
	return 60*clock.Hour() + clock.Minute()
}
