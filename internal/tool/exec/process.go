package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/tool"
)

const pollWait = 10 * time.Second

type processInput struct {
	Action    string   `json:"action" oneof:"list poll log write submit paste kill remove clear" jsonschema:"list, poll, log, write, submit, kill or remove"`
	SessionID string   `json:"sessionId,omitempty" for:"poll log write submit paste kill remove clear" jsonschema:"the job, if there are several"`
	Data      string   `json:"data,omitempty" alias:"text" for:"write submit paste"`
	EOF       bool     `json:"eof,omitempty" for:"write submit paste" jsonschema:"close the input after writing"`
	Offset    int      `json:"offset,omitempty" for:"log" jsonschema:"first line of the log, from 1"`
	Limit     int      `json:"limit,omitempty" for:"log"`
	Column    int      `json:"column,omitempty" for:"log"`
	Timeout   float64  `json:"timeout,omitempty" for:"poll" max:"86400000" jsonschema:"milliseconds that poll waits"`
	Keys      []string `json:"keys,omitempty" unsupported:"a job has no terminal; send text with write or submit, or end it with kill"`
}

// processTool returns the process tool.
func processTool(sh shell) tool.Tool {
	return tool.Define(tool.Tool{
		Name:      "process",
		Summary:   "exec's background jobs",
		Signature: "{action:list|poll|log|write|kill, sessionId?, data?}",
		Description: fmt.Sprintf("poll waits up to %v for a job to end, and gives its new output; log gives all that was kept. "+
			"write sends data to a job started with background=true, and submit adds a line end.", pollWait),
		Unlisted: []string{"column"},
	}, func(ctx context.Context, in processInput, maxTokens int) (tool.Result, error) {
		if in.Action == "list" {
			return tool.Result{Text: listJobs(sh.Jobs)}, nil
		}
		job := sh.Jobs.Get(in.SessionID)
		all := sh.Jobs.List()
		switch {
		case in.SessionID == "" && len(all) == 1:
			job = all[0]
		case in.SessionID == "" && len(all) > 1:
			return tool.Result{}, errors.New("sessionId is missing, and there are several jobs:\n" + listJobs(sh.Jobs))
		}
		if job == nil {
			const advice = "jobs last until the end of their turn, and list shows this turn's"
			return tool.Result{}, fmt.Errorf("there is no job %.40q; %s", in.SessionID, advice)
		}
		return in.apply(ctx, sh.Jobs, job, maxTokens)
	})
}

func (in processInput) apply(ctx context.Context, jobs *process.Table, job *process.Job, maxTokens int) (tool.Result, error) {
	switch in.Action {
	case "poll":
		return jobResult(ctx, job, job.Watch(ctx, tool.Duration(in.Timeout, time.Millisecond, pollWait)), maxTokens)
	case "log":
		result, err := in.log(job.Output(), maxTokens)
		result.Outside = outsideSource(job)
		return result, err
	case "write", "paste", "submit":
		return tool.Result{Text: "Sent."}, in.write(ctx, job)
	case "kill":
		job.Kill()
		return jobResult(ctx, job, job.Status(), maxTokens)
	default: // remove or clear
		jobs.Remove(job)
		return tool.Result{Text: "Removed."}, nil
	}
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
	data := in.Data
	if in.Action == "submit" {
		data += "\n"
	}
	if data == "" && !in.EOF {
		return errors.New("data is missing")
	}
	if err := job.Write(ctx, data); err != nil {
		return err
	}
	if in.EOF {
		job.CloseStdin()
	}
	return nil
}

func listJobs(jobs *process.Table) string {
	var lines []string
	for _, job := range jobs.List() {
		lines = append(lines, fmt.Sprintf("%s (%s): %.100q", job.ID, job.Status(), job.Label))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No jobs.")
}
