package cron

import (
	"cmp"
	"errors"
	"reflect"
	"strings"
	"time"
)

// A Patch is what someone writes of a job. What it leaves out stays as it is.
type Patch struct {
	Name           string   `json:"name,omitempty" max:"80"`
	Description    string   `json:"description,omitempty"`
	Enabled        *bool    `json:"enabled,omitempty"`
	DeleteAfterRun *bool    `json:"deleteAfterRun,omitempty"`
	Schedule       Schedule `json:"schedule,omitzero"`
	SessionTarget  string   `json:"sessionTarget,omitempty" jsonschema:"follows from the payload"`
	Payload        Payload  `json:"payload,omitzero"`
	Delivery       Delivery `json:"delivery,omitzero" jsonschema:"of an agentTurn's reply"`
}

// New returns the job that a patch describes, for someone in a zone.
func New(p Patch, now time.Time, zone *time.Location) (Job, error) {
	j := Job{Enabled: true, Schedule: p.Schedule}
	if err := p.Schedule.checkFields(); err != nil {
		return j, err
	}
	j.overlay(p)
	if err := j.Prepare(now, zone); err != nil {
		return j, err
	}
	return j, p.checkUsedBy(j)
}

// Edit applies a patch. The next run moves only if the schedule changes, or the job is switched.
// A patch that asks for what the job has already leaves it as it was.
func (j *Job) Edit(p Patch, now time.Time, zone *time.Location) (err error) {
	was := *j
	if nameFrom(j.Name) == nameFrom(j.Payload.Prompt()) { // A name that was made of the task follows it.
		j.Name = ""
	}
	j.overlay(p)
	if p.Schedule != (Schedule{}) {
		s := p.Schedule.over(was.Schedule)
		if err := s.checkFields(); err != nil {
			return err
		}
		j.Schedule, err = s.Settle(now, zone)
		if err != nil {
			return err
		}
	}
	if err := j.complete(now); err != nil {
		return err
	}
	if err := p.checkUsedBy(*j); err != nil {
		return err
	}
	if j.SameAs(was) {
		*j = was
	}
	if j.Payload.Prompt() != was.Payload.Prompt() {
		j.State.Output = Output{}
	}
	if j.Schedule == was.Schedule && j.Enabled == was.Enabled {
		return nil
	}
	return j.start(now)
}

// SameAs reports whether two versions of a job say the same, whatever became of its runs in between.
func (j Job) SameAs(other Job) bool {
	settings := func(j Job) Job {
		deletes := j.Schedule.Kind == At && (j.DeleteAfterRun == nil || *j.DeleteAfterRun)
		j.UpdatedAtMs, j.State, j.DeleteAfterRun = 0, State{}, &deletes
		return j
	}
	return reflect.DeepEqual(settings(j), settings(other))
}

// over completes a schedule in a patch from the one that it replaces, if that is of the same kind.
// An expression keeps its zone and a zone its expression, and an unchanged interval keeps its times.
func (s Schedule) over(was Schedule) Schedule {
	if kind := s.kind(); kind != "" && kind != was.Kind {
		return s
	}
	switch was.Kind {
	case Cron:
		s.Expr, s.TZ = cmp.Or(s.Expr, was.Expr), cmp.Or(s.TZ, was.TZ)
	case Every:
		s.EveryMs = cmp.Or(s.EveryMs, was.EveryMs)
		if s.EveryMs == was.EveryMs {
			s.AnchorMs = cmp.Or(s.AnchorMs, was.AnchorMs)
		}
	}
	return s
}

// checkUsedBy refuses a patch of which a part has no effect on the job that results from it.
func (p Patch) checkUsedBy(j Job) error {
	text, message := strings.TrimSpace(p.Payload.Text), strings.TrimSpace(p.Payload.Message)
	switch {
	case text != "" && message != "" && text != message:
		return errors.New("payload.text and payload.message differ; give one: text for a systemEvent, message for an agentTurn")
	case p.DeleteAfterRun != nil && *p.DeleteAfterRun && j.Schedule.Kind != At:
		return errors.New("deleteAfterRun is not used by a job that repeats; to run it once, give the schedule as at")
	case p.Delivery.AccountID != "" && j.SessionTarget == Main:
		return errors.New("delivery.accountId is not used by a systemEvent, which is answered in its own conversation")
	}
	return nil
}

func (j *Job) overlay(p Patch) {
	j.Name, j.Description = cmp.Or(p.Name, j.Name), cmp.Or(p.Description, j.Description)
	j.Enabled, j.DeleteAfterRun = *cmp.Or(p.Enabled, &j.Enabled), cmp.Or(p.DeleteAfterRun, j.DeleteAfterRun)

	to, from, wasIsolated := &j.Payload, p.Payload, j.SessionTarget == Isolated
	if p.SessionTarget != "" || from.Kind != "" {
		j.SessionTarget, to.Kind = p.SessionTarget, from.Kind
	}
	if from.Prompt() != "" {
		to.Text, to.Message = from.Text, from.Message
	}
	to.Model, to.Thinking = cmp.Or(from.Model, to.Model), cmp.Or(from.Thinking, to.Thinking)
	to.TimeoutSeconds = cmp.Or(from.TimeoutSeconds, to.TimeoutSeconds)
	if from.ToolsAllow != nil {
		to.ToolsAllow = from.ToolsAllow
	}

	d := &j.Delivery
	switch {
	case wasIsolated && (to.Kind == SystemEvent || j.SessionTarget == Main):
		*d = Delivery{}
	case p.Delivery.Mode != "" && (p.Delivery.Mode == Webhook) != (d.Mode == Webhook): // A URL is no chat, and a chat no URL.
		*d = Delivery{}
	case p.Delivery.Channel != "" && p.Delivery.Channel != d.Channel: // An address means nothing on another service.
		*d = Delivery{Mode: d.Mode}
	}
	*d = Delivery{
		Mode: cmp.Or(p.Delivery.Mode, d.Mode), Channel: cmp.Or(p.Delivery.Channel, d.Channel),
		To: cmp.Or(p.Delivery.To, d.To), AccountID: cmp.Or(p.Delivery.AccountID, d.AccountID),
	}
}
