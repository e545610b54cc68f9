package cron

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	robfig "github.com/robfig/cron/v3"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/base/whitespace"
)

// The kinds of [Schedule].
const (
	At    = "at"
	Every = "every"
	Cron  = "cron"
)

// A Schedule says when a job runs. Only the fields of its kind are set.
type Schedule struct {
	Kind     string `json:"kind,omitempty" oneof:"at every cron" jsonschema:"at, every or cron"`
	At       string `json:"at,omitempty" jsonschema:"2027-01-11T09:00 in the user's zone, or a wait such as 20m"`
	EveryMs  int64  `json:"everyMs,omitempty"`
	AnchorMs int64  `json:"anchorMs,omitempty"`
	Expr     string `json:"expr,omitempty" alias:"cron" jsonschema:"such as 0 9 * * 1-5"`
	TZ       string `json:"tz,omitempty" alias:"timezone" jsonschema:"IANA; the user's unless given"`
}

// Next returns the first time after an instant, or the zero time if there is none.
func (s Schedule) Next(after time.Time) (time.Time, error) {
	switch s.Kind {
	case At:
		at, err := time.Parse(time.RFC3339, s.At)
		if err != nil || !at.After(after) {
			return time.Time{}, err
		}
		return at, nil
	case Every:
		if s.EveryMs < 1000 || s.EveryMs > timespan.Max.Milliseconds() {
			return time.Time{}, errors.New("the interval must be from one second to a hundred years")
		}
		passed := max(0, after.UnixMilli()-s.AnchorMs+s.EveryMs) / s.EveryMs
		return time.UnixMilli(s.AnchorMs + passed*s.EveryMs), nil
	case Cron:
		spec, err := parseExpr(s.Expr)
		if err != nil {
			return time.Time{}, fmt.Errorf("%.80q is not a cron expression such as \"0 9 * * 1-5\": %w", s.Expr, err)
		}
		zone, err := loadZone(s.TZ, time.Local)
		if err != nil {
			return time.Time{}, err
		}
		return nextMatch(spec, after.In(zone)), nil
	}
	return time.Time{}, fmt.Errorf("the schedule's kind is %.40q; expected at, every or cron", s.Kind)
}

// checkFields refuses a schedule, as someone wrote it, with a field that its kind would drop.
// [Schedule.Settle] does not, since a job that OpenClaw ran without that field must run here too.
func (s Schedule) checkFields() error {
	fields := []struct {
		name  string
		given bool
		kinds []string
	}{
		{"at", s.At != "", []string{At}},
		{"everyMs", s.EveryMs != 0, []string{Every}},
		{"expr", s.Expr != "", []string{Cron}},
		{"anchorMs", s.AnchorMs != 0, []string{Every}},
		{"tz", s.TZ != "", []string{At, Cron}},
	}
	const forms = "a schedule is at (once, with an optional tz), everyMs (an interval, with an optional anchorMs) " +
		"or expr (with an optional tz)"
	kind := s.kind()
	switch {
	case kind == "":
		return errors.New("schedule.at, everyMs or expr is missing; " + forms)
	case kind != At && kind != Every && kind != Cron:
		return fmt.Errorf("schedule.kind is %.40q; expected at, every or cron", kind)
	}
	for _, f := range fields {
		if f.given && !slices.Contains(f.kinds, kind) {
			return fmt.Errorf("schedule.%s is not used by a schedule of kind %s; %s", f.name, kind, forms)
		}
	}
	return nil
}

// kind returns Kind, or else the kind that the other fields imply, or "".
func (s Schedule) kind() string {
	switch {
	case s.Kind != "":
		return s.Kind
	case s.At != "":
		return At
	case s.EveryMs != 0:
		return Every
	case s.Expr != "":
		return Cron
	}
	return ""
}

// Settle fixes what a schedule, as someone wrote it, leaves to the moment and to their zone.
func (s Schedule) Settle(now time.Time, zone *time.Location) (Schedule, error) {
	zone, err := loadZone(s.TZ, zone)
	switch {
	case err != nil:
		return s, err
	case s.kind() == At:
		at, err := parseTime(s.At, now, zone)
		return Schedule{Kind: At, At: at.In(zone).Format(time.RFC3339)}, err
	case s.kind() == Every:
		if s.AnchorMs <= 0 {
			s.AnchorMs = now.UnixMilli()
		}
		return Schedule{Kind: Every, EveryMs: s.EveryMs, AnchorMs: s.AnchorMs}, nil
	case s.kind() == Cron:
		if zone != time.Local {
			s.TZ = zone.String()
		}
		return Schedule{Kind: Cron, Expr: whitespace.Collapse(s.Expr), TZ: s.TZ}, nil
	}
	return s, nil
}

func (s Schedule) String() string {
	switch s.Kind {
	case At:
		return "at " + s.At
	case Every:
		return "every " + timespan.Format(time.Duration(s.EveryMs)*time.Millisecond)
	}
	return strings.TrimSpace(s.Expr + " " + s.TZ)
}

func loadZone(name string, otherwise *time.Location) (*time.Location, error) {
	if name == "" {
		return otherwise, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%.80q is not an IANA zone such as Europe/Berlin", name)
	}
	return zone, nil
}

func parseTime(text string, now time.Time, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	if wait, err := timespan.Parse(strings.TrimPrefix(text, "+")); err == nil {
		return now.Add(wait + time.Second - 1).Truncate(time.Second), nil
	}
	if clock, err := time.Parse("15:04", text); err == nil {
		return nextTimeOfDay(clock, now, zone), nil
	}
	iso := strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout+"Z07:00", iso); err == nil {
			return at, nil
		}
		if wall, err := time.Parse(layout, iso); err == nil {
			return reaches(wall, zone), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.80q is neither a time such as 2027-01-11T09:00 nor a wait such as 20m", text)
}

// nextTimeOfDay returns the first moment after now at which a zone's clocks reach a time of day.
func nextTimeOfDay(clock, now time.Time, zone *time.Location) time.Time {
	year, month, day := now.In(zone).Date()
	wall := time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, time.UTC)
	if today := reaches(wall, zone); today.After(now) {
		return today
	}
	return reaches(wall.AddDate(0, 0, 1), zone)
}

func parseExpr(expr string) (*robfig.SpecSchedule, error) {
	if strings.Contains(expr, "=") || strings.Contains(expr, "@every") {
		return nil, errors.New("a zone and an interval have settings of their own")
	}
	fields := strings.Fields(expr)
	if last := len(fields) - 1; last > 0 { // Crontabs also call Sunday 7, which the parser does not.
		fields[last] = regexp.MustCompile(`-7(,|$)`).ReplaceAllString(fields[last], "-6,0$1")
		fields[last] = regexp.MustCompile(`(^|,)7(,|$)`).ReplaceAllString(fields[last], "${1}0$2")
	}
	const syntax = robfig.SecondOptional | robfig.Minute | robfig.Hour | robfig.Dom | robfig.Month | robfig.Dow | robfig.Descriptor
	parser := robfig.NewParser(syntax)
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	spec := parsed.(*robfig.SpecSchedule)
	if spec.Second == 0 || spec.Minute == 0 || spec.Hour == 0 { // A lone comma gives an empty field.
		return nil, errors.New("a field is empty")
	}
	return spec, nil
}

// nextMatch goes by the wall clock of after's zone, so that a time which a
// change of daylight saving skips or repeats comes once. A schedule for every
// hour of the day is a rhythm, not an appointment, and keeps to real time.
func nextMatch(spec *robfig.SpecSchedule, after time.Time) time.Time {
	const allHours = 1<<24 - 1
	if spec.Hour&allHours == allHours {
		return spec.Next(after)
	}
	for wall := spec.Next(after.UTC().Add(offset(after))); !wall.IsZero(); wall = spec.Next(wall) {
		if at := reaches(wall, after.Location()); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// reaches returns the first instant at which a zone's clocks show wall, a reading given as UTC, or have jumped past it.
func reaches(wall time.Time, zone *time.Location) time.Time {
	before := offset(wall.Add(-24 * time.Hour).In(zone))
	at := wall.Add(-before).In(zone)
	if offset(at) == before {
		return at
	}
	change, _ := at.ZoneBounds()
	at = wall.Add(-offset(at)).In(zone)
	if at.Before(change) {
		return change
	}
	return at
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
