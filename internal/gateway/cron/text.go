package cron

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// Line describes a job, to a person or a model.
func (j Job) Line(zone *time.Location) string {
	line := fmt.Sprintf("%s %q: %s, %s; next: %s", j.ID, j.Name, j.Schedule, j.SessionTarget, j.Outlook(zone))
	if j.State.LastStatus == Failed {
		line += fmt.Sprintf("; the last run failed: %.200q", j.State.LastError)
	}
	return line
}

// LineWithTask adds the start of the task to [Job.Line], unless the name is all of it.
// A model that takes a name for the task would lose the rest when it edits the job.
func (j Job) LineWithTask(zone *time.Location) string {
	const maxRunes = 200
	switch task := whitespace.Collapse(j.Payload.Prompt()); {
	case task == j.Name:
		return j.Line(zone)
	case utf8.RuneCountInString(task) > maxRunes:
		return fmt.Sprintf("%s\n  task starts: %.*q; action get shows all of it", j.Line(zone), maxRunes, task)
	default:
		return fmt.Sprintf("%s\n  task: %q", j.Line(zone), j.Payload.Prompt())
	}
}

// Outlook says when the job runs next.
func (j Job) Outlook(zone *time.Location) string {
	switch {
	case j.State.RunningAtMs != 0 && j.State.LastStatus == Waiting:
		return "waiting for your answer"
	case j.State.RunningAtMs != 0:
		return "running"
	case j.State.NextRunAtMs == 0 && j.State.LastStatus == Sending:
		return Sending
	case j.State.NextRunAtMs == 0:
		return "disabled"
	}
	return FormatTime(j.State.NextRunAtMs, zone)
}

// Line describes a run.
func (r Run) Line(zone *time.Location) string {
	return fmt.Sprintf("%s %s %s: %.200q", FormatTime(r.RunAtMs, zone), r.JobID, r.Status, cmp.Or(r.Error, r.Summary))
}

// Lines describes jobs or runs, one to a line.
func Lines[T interface{ Line(*time.Location) string }](all []T, zone *time.Location) string {
	var text strings.Builder
	for _, one := range all {
		fmt.Fprintln(&text, one.Line(zone))
	}
	return text.String()
}

// FormatTime writes Unix milliseconds as a zone's clocks show them.
func FormatTime(ms int64, zone *time.Location) string {
	return time.UnixMilli(ms).In(zone).Format("Mon 2006-01-02 15:04:05 MST")
}
