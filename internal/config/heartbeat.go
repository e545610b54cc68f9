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

// Heartbeat is an agent's heartbeat over agents.defaults.heartbeat.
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

// Contain goes by the wall clock. The end is not included.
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

// Heartbeat reads an agent's settings. The agents with a heartbeat block of
// their own have heartbeats or, if there are none, the default agent.
func (c *Config) Heartbeat(a Agent) (Heartbeat, error) {
	if !c.beats(a) {
		return Heartbeat{}, nil
	}
	var s heartbeatSettings
	if err := c.AgentSection(a, "heartbeat", &s); err != nil {
		return Heartbeat{}, err
	}
	r := resolver{config: c}
	h := Heartbeat{
		Every: r.interval(s.Every), Hours: r.activeHours(s, a), AckMaxChars: s.AckMaxChars, Asked: s.Every.IsSet() || s.Prompt.IsSet(),
		Target: strings.ToLower(r.text(s.Target)), To: r.text(s.To), Account: r.text(s.Account),
		Prompt: cmp.Or(strings.TrimSpace(r.text(s.Prompt)), defaultHeartbeatPrompt),
	}
	if h.Target == "" || h.Target == "owner" {
		h.Target = "last"
	}
	if s.Model.IsSet() {
		h.Model = r.model(s.Model).String()
	}
	if r.err != nil {
		return Heartbeat{}, r.err
	}
	return h, nil
}

func (s agentSettings) hasHeartbeat() bool { return s.entry != nil && s.entry.find("heartbeat") != nil }

func (c *Config) beats(a Agent) bool {
	if c.someBeat {
		s, err := c.findAgent(a.ID)
		return err == nil && s.hasHeartbeat()
	}
	s, err := c.defaultAgent()
	return err == nil && s.ID == a.ID
}

// interval takes a bare number for minutes.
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
		r.err = cmp.Or(r.err, t.at.errorf(`expected a second or more, such as "45s", "30m" or "2h", or "0m" for never; found %.40q`, text))
	}
	return every
}

func (r *resolver) activeHours(s heartbeatSettings, a Agent) ActiveHours {
	h := ActiveHours{r.minuteOfDay(s.Start, "00:00"), r.minuteOfDay(s.End, "24:00"), a.Zone}
	if h.start == h.end {
		at := s.End.or(s.Start).at
		r.err = cmp.Or(r.err, at.errorf(`the hours start and end at the same time; all day is "00:00" to "24:00"`))
	}
	switch name := r.text(s.Zone); name {
	case "", "user":
	case "local":
		h.zone, _ = hostZone(r.config.env.get("TZ"))
	default:
		if h.zone = loadZone(name); h.zone == nil {
			r.err = cmp.Or(r.err, s.Zone.at.errorf(`expected "user", "local" or an IANA zone such as Europe/Berlin, found %.40q`, name))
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
		r.err = cmp.Or(r.err, t.at.errorf(`expected a time of day such as "08:30", found %.40q`, text))
	}
	return 60*clock.Hour() + clock.Minute()
}

// CronEnabled reads cron.enabled, which is true unless set.
func (c *Config) CronEnabled() (bool, error) {
	enabled := true
	err := c.Section("cron.enabled", &enabled)
	return enabled && err == nil, err
}
