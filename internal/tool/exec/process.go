package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
)

const pollWait = 10 * time.Second

type processInput struct {
	Action    string   `json:"action" oneof:"list poll log write submit paste send-keys kill remove clear" jsonschema:"list, poll, log, write, submit, send-keys, kill or remove"`
	SessionID string   `json:"sessionId,omitempty" for:"poll log write submit paste send-keys kill remove clear" jsonschema:"the job, if there are several"`
	Data      string   `json:"data,omitempty" alias:"text" for:"write submit paste"`
	EOF       bool     `json:"eof,omitempty" for:"write submit paste" jsonschema:"close the input after writing"`
	Offset    int      `json:"offset,omitempty" for:"log" jsonschema:"first line of the log, from 1"`
	Limit     int      `json:"limit,omitempty" for:"log"`
	Column    int      `json:"column,omitempty" for:"log"`
	Timeout   float64  `json:"timeout,omitempty" for:"poll" max:"86400000" jsonschema:"milliseconds that poll waits"`
	Keys      []string `json:"keys,omitempty" for:"send-keys" jsonschema:"such as Enter, Up or C-c"`
}

// processTool returns the process tool.
func processTool(j jobs) tool.Tool {
	return tool.Define(tool.Tool{
		Name:      "process",
		Summary:   "exec's background jobs",
		Signature: "{action:list|poll|log|write|kill, sessionId?, data?}",
		Description: fmt.Sprintf("poll waits up to %v for a job to end, and gives its new output; log gives all that was kept. "+
			"write sends data to a job started with background=true or pty=true, and submit adds a line end. "+
			"list and kill also cover sub-agents.", pollWait),
		Unlisted: []string{"column"},
	}, func(ctx context.Context, in processInput, maxTokens int) (tool.Result, error) {
		return in.run(ctx, j, maxTokens)
	})
}

func (in processInput) run(ctx context.Context, j jobs, maxTokens int) (tool.Result, error) {
	all := j.list()
	others, err := j.run.BackgroundWork(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	others = slices.DeleteFunc(others, func(row store.BackgroundRow) bool { return findJob(all, row.ID) != nil })
	only := onlyJob(all)
	switch {
	case in.Action == "list":
		return tool.Result{Text: listJobs(all, others)}, nil
	case in.SessionID != "":
	case only != nil && len(others) == 0:
		in.SessionID = only.ID
	case len(all)+len(others) > 1:
		return tool.Result{}, errors.New("sessionId is missing, and there are several jobs:\n" + listJobs(all, others))
	case len(others) == 1:
		in.SessionID = others[0].ID
	}
	if job := findJob(all, in.SessionID); job != nil {
		return in.apply(ctx, j, job, maxTokens)
	}
	at := slices.IndexFunc(others, func(row store.BackgroundRow) bool { return row.ID == in.SessionID || row.Label == in.SessionID })
	if at < 0 {
		return tool.Result{}, fmt.Errorf("there is no job %.40q; it has ended, and list shows those that are known", in.SessionID)
	}
	return in.applyElsewhere(ctx, j.run.Store, others[at])
}

func findJob(all []*process.Job, id string) *process.Job {
	for _, job := range all {
		if job.ID == id {
			return job
		}
	}
	return nil
}

// onlyJob returns the one job that there is, or else the one that still runs, or nil.
func onlyJob(all []*process.Job) *process.Job {
	if len(all) > 1 {
		all = slices.DeleteFunc(slices.Clone(all), func(job *process.Job) bool { return !job.Alive() })
	}
	if len(all) != 1 {
		return nil
	}
	return all[0]
}

func (in processInput) apply(ctx context.Context, j jobs, job *process.Job, maxTokens int) (tool.Result, error) {
	switch in.Action {
	case "poll":
		takeBack := j.run.State.Loan.Lend(ctx)
		job.Watch(ctx, tool.Duration(in.Timeout, time.Millisecond, pollWait))
		takeBack()
		return j.result(ctx, job, maxTokens)
	case "log":
		result, err := in.log(job.Output(), maxTokens)
		result.Outside = tool.JobSource(job)
		return result, err
	case "write", "paste", "submit", "send-keys":
		return tool.Result{Text: "Sent."}, in.write(j.run.Env.AsWriter(ctx), job)
	case "kill":
		job.Kill()
		return j.result(ctx, job, maxTokens)
	default: // remove or clear
		j.remove(job)
		return tool.Result{Text: "Removed."}, nil
	}
}

// applyElsewhere acts on a sub-agent, or on a command that another process runs. Those can only be stopped.
func (in processInput) applyElsewhere(ctx context.Context, db *store.Store, row store.BackgroundRow) (tool.Result, error) {
	switch {
	case in.Action == "kill" || in.Action == "remove" || in.Action == "clear":
		return tool.Result{Text: "It is being stopped."}, db.Apply(ctx, store.StopBackground(store.StopAndNote, row))
	case row.IsSubagent():
		return tool.Result{}, errors.New("that is a sub-agent, whose result will come by itself; sessions_history shows its work so far")
	}
	return tool.Result{}, errors.New("that job runs in another process than this turn, so it can only be killed from here")
}

// log gives a page of what was kept of a job's output. Every page says how much was not.
func (in processInput) log(output process.Output, maxTokens int) (tool.Result, error) {
	p, err := tool.PageOf(output.String(), tool.Range{Offset: in.Offset, Limit: in.Limit, Column: in.Column}, maxTokens)
	if err != nil || output.Dropped == 0 {
		return tool.Result{Text: p.String()}, err
	}
	notice := fmt.Sprintf("[this log lacks %d bytes, which came before its last %d]\n", output.Dropped, len(output.End))
	return tool.Result{Text: notice + p.String()}, nil
}

func (in processInput) write(ctx context.Context, job *process.Job) error {
	data, err := in.input(job)
	if err != nil {
		return err
	}
	if err := job.Write(ctx, data); err != nil {
		return err
	}
	if in.EOF {
		job.CloseStdin()
	}
	return nil
}

// input returns the text that the call sends to a job.
func (in processInput) input(job *process.Job) (string, error) {
	switch {
	case in.Action == "send-keys" && !job.Terminal:
		return "", errors.New("keys need a job that was started with pty=true; send text with write or submit, or end it with kill")
	case in.Action == "send-keys" && len(in.Keys) == 0:
		return "", errors.New("keys is missing")
	case in.Action == "send-keys":
		return keystrokes(in.Keys)
	case in.Action == "submit" && job.Terminal:
		return in.Data + "\r", nil
	case in.Action == "submit":
		return in.Data + "\n", nil
	case in.Data == "" && !in.EOF:
		return "", errors.New("data is missing")
	}
	return in.Data, nil
}

func listJobs(all []*process.Job, others []store.BackgroundRow) string {
	var lines []string
	for _, job := range all {
		lines = append(lines, fmt.Sprintf("%s (%s): %.100q", job.ID, job.FinalStatus(), job.Label))
	}
	for _, row := range others {
		state := "running in another process"
		if row.IsSubagent() {
			state = "sub-agent at work"
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %.100q", row.ID, state, row.Label))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No jobs.")
}
