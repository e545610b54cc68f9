package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/tool"
)

// A jobManager manages the jobs that a run may see.
type jobManager interface {
	List(ctx context.Context) ([]cron.Job, error)
	Find(ctx context.Context, id string) (cron.Job, error)
	Add(ctx context.Context, p cron.Patch) (cron.Job, error)
	Edit(ctx context.Context, id string, p cron.Patch) (cron.Job, error)
	Remove(ctx context.Context, id string) error
	Run(ctx context.Context, id string) error
	Runs(ctx context.Context, id string, limit int) ([]cron.Run, error)
	Zone() *time.Location
	// CheckRunnable returns what keeps jobs from running, if anything does.
	CheckRunnable(context.Context) error
}

type cronInput struct {
	Action string    `json:"action" oneof:"add list get update remove run runs status" jsonschema:"add, list, get, update, remove, run or runs"`
	JobID  string    `json:"jobId,omitempty" alias:"id" for:"get update remove run runs"`
	Job    *jobInput `json:"job,omitempty" alias:"patch" for:"add update" jsonschema:"to add; for update, only what changes"`

	IncludeDisabled *bool  `json:"includeDisabled,omitempty" for:"list status"` // It defaults to true.
	Limit           int    `json:"limit,omitempty" for:"runs" max:"200"`
	RunMode         string `json:"runMode,omitempty" for:"run" oneof:"force" unsupported:"a job that is due runs by itself"`
	// These are for OpenClaw's action wake.
	Text string `json:"text,omitempty" unsupported:"add a job with it in job.payload.text; job.schedule.at can be as soon as 1s"`
	Mode string `json:"mode,omitempty" unsupported:"a job runs at the time that its schedule gives"`
}

// A jobInput is a patch, with the parts of OpenClaw's jobs that chela does not store.
type jobInput struct {
	Schedule struct {
		cron.Schedule
		StaggerMs int `json:"staggerMs,omitempty" unsupported:"a job starts on time; leave it out"`
	} `json:"schedule,omitzero"`
	cron.Patch
	Delivery struct {
		cron.Delivery
		BestEffort bool `json:"bestEffort,omitempty" unsupported:"a reply that cannot be delivered fails the run; leave it out"`
	} `json:"delivery,omitzero" jsonschema:"of an agentTurn's reply"`
	WakeMode string `json:"wakeMode,omitempty" oneof:"now" unsupported:"a job runs at its time, and waits for no heartbeat"`
}

// patch returns an empty patch for a job that was left out.
func (j *jobInput) patch() cron.Patch {
	if j == nil {
		return cron.Patch{}
	}
	p := j.Patch
	p.Schedule, p.Delivery = j.Schedule.Schedule, j.Delivery.Delivery
	return p
}

func cronTool(s jobManager) tool.Tool {
	return tool.Define(tool.Tool{
		Name:    "cron",
		Summary: "reminders and jobs",
		Signature: `{action:add|list|update|remove, jobId?, ` +
			`job?:{schedule:{at:"20m"|local ISO time}|{everyMs}|{expr:cron}, payload:{text:reminder}|{message:task}, enabled?}}`,
		Description: `A reminder: {"action":"add","job":{"schedule":{"at":"20m"},"payload":{"text":"Remind the user to call Sam."}}}`,
		Unlisted:    []string{"includeDisabled", "limit"},
	}, func(ctx context.Context, in cronInput, room int) (tool.Result, error) {
		if in.Action == "runs" && in.JobID != "" {
			return in.runs(ctx, s, room)
		}
		result, err := in.do(ctx, s)
		result.Text = tool.Clip(result.Text, room)
		if obstacle := s.CheckRunnable(ctx); obstacle != nil && slices.Contains([]string{"add", "update", "run"}, in.Action) {
			result.Warning = obstacle.Error()
			result.Text += "\nIt is stored, but will not run yet: " + result.Warning + ". Tell the user."
		}
		return result, err
	})
}

func (in cronInput) do(ctx context.Context, s jobManager) (tool.Result, error) {
	switch {
	case in.Action == "list" || in.Action == "status":
		return in.list(ctx, s)
	case in.Action == "add" && in.Job == nil:
		return tool.Result{}, errors.New("job is missing; give it a schedule and a payload")
	case in.Action == "add":
		job, err := s.Add(ctx, in.Job.patch())
		return tool.Result{Text: "Added " + job.Line(s.Zone()), Value: public(job)}, err
	case in.JobID == "":
		return tool.Result{}, errors.New("jobId is missing; action list shows each job's")
	case in.Action == "update":
		return in.update(ctx, s)
	case in.Action == "get":
		job, err := s.Find(ctx, in.JobID)
		if err != nil {
			return tool.Result{}, err
		}
		data, err := json.Marshal(public(job))
		return tool.Result{Text: string(data), Value: public(job)}, err
	case in.Action == "remove":
		return tool.Result{Text: "Removed."}, s.Remove(ctx, in.JobID)
	default: // The action is run.
		return tool.Result{Text: "Queued; its reply is delivered as usual."}, s.Run(ctx, in.JobID)
	}
}

// public returns a job without what only chela is to know of it.
func public(job cron.Job) cron.Job {
	job.Creator, job.Outside = cron.Creator{}, nil
	return job
}

// runs lists a job's latest runs, whose replies may retell outsiders' text.
func (in cronInput) runs(ctx context.Context, s jobManager, room int) (tool.Result, error) {
	runs, err := s.Runs(ctx, in.JobID, cmp.Or(in.Limit, 10))
	result := tool.Result{Text: tool.Clip(cmp.Or(cron.Lines(runs, s.Zone()), "It has not run."), room), Value: runs}
	for _, run := range runs {
		result.Outside = cmp.Or(result.Outside, run.Outside)
	}
	return result, err
}

func (in cronInput) list(ctx context.Context, s jobManager) (tool.Result, error) {
	jobs, err := s.List(ctx)
	none := "There are no jobs."
	if in.IncludeDisabled != nil && !*in.IncludeDisabled {
		jobs = slices.DeleteFunc(jobs, func(job cron.Job) bool { return !job.Enabled })
		none = "There are no enabled jobs."
	}
	var text strings.Builder
	for i, job := range jobs {
		jobs[i] = public(job)
		text.WriteString(job.LineWithTask(s.Zone()) + "\n")
	}
	return tool.Result{Text: cmp.Or(text.String(), none), Value: jobs}, err
}

func (in cronInput) update(ctx context.Context, s jobManager) (tool.Result, error) {
	before, err := s.Find(ctx, in.JobID)
	if err != nil {
		return tool.Result{}, err
	}
	job, err := s.Edit(ctx, in.JobID, in.Job.patch())
	outcome := "Updated "
	if job.SameAs(before) {
		outcome = "Nothing changed, as the call asks for nothing new: "
	}
	return tool.Result{Text: outcome + job.Line(s.Zone()), Value: public(job)}, err
}
